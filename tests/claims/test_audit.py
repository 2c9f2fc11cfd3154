"""The certificate: its risk, what it rests on, and the file that a stranger checks."""

import hashlib
import itertools
import json
import subprocess
import sys
from dataclasses import replace
from functools import partial

import numpy as np
import pytest

import ulam
from tests.search.best_pools import accuracies, families, with_errors
from tests.search.pools import engine_of, unmet
from ulam import verify
from ulam.claims import duels, traffic
from ulam.claims.scoring import Names
from ulam.claims.shuffle import Shuffle
from ulam.kinds.classify.scoring import Agreement
from ulam.kinds.classify.traffic import SCORE_STEPS
from ulam.search import certifying
from ulam.search.options import Goal
from ulam.search.pool import Pool

GOAL = Goal(certify=True)


def finish(search, said):
    asked = []
    while (item := search.ask()) is not None:
        search.tell(item, said[item])
        asked.append(item)
    return asked


def shuffled(predictions, said, n_classes=2, seed="a", known=20, **settings):
    """A search with some answers and then a shuffle, and that shuffle."""
    search = ulam.Search(predictions, n_classes, **settings)
    for item in range(known):
        search.tell(item, said[item], "a")
    engine = engine_of(search)
    engine.aim(GOAL, shuffle := engine.new_shuffle(seed, 1))
    return search, shuffle


def file_of(search, predictions, n_classes=2):
    items, columns = predictions.shape
    names = [list(map(str, range(count))) for count in (items, columns, n_classes)]
    return json.loads(b"".join(certifying.certificate(engine_of(search), Names("job", *names))))


def resealed(file):
    """As a forger would write it, with the commitment and the digest mended."""
    file = file | {"commitment": verify.commitment(file)}
    fields = {name: value for name, value in file.items() if name not in ("hypotheses", "digest")}
    parts = map(verify.canonical, [fields, *file["hypotheses"]])
    return json.dumps(file | {"digest": hashlib.sha256(b"".join(parts)).hexdigest()}).encode()


def wins(orders, labels, guesses, trust, room, risk):
    """Per order of the draws: whether a leader that always says 0 beats a rival that says 1."""
    pool, rival = Pool(np.tile(np.array([0, 1], np.int8), (len(labels), 1)), 2), np.array([1])
    duel = duels.Duels(
        Agreement(pool.votes, pool.cell_of), *[np.arange(len(labels))] * 2, guesses, trust
    )
    starts, *by_unit = duel.draws(0, rival, labels)
    in_order = (duels.Draws(starts, *(each[order] for each in by_unit)) for order in orders)
    stakes = partial(duel.stakes, 0, rival, np.array([room], float))
    return [duels.bet(one, stakes(), 0 * rival, 1 / risk)[0] >= 0 for one in in_order]


@pytest.mark.parametrize(
    "guesses", [[0] * 7, [1] * 7, [0, 0, 0, 1, 1, 1, 1], [1, 1, 1, 0, 0, 2, 0]]
)
def test_over_every_order_a_rival_that_is_ahead_is_beaten_at_most_at_the_risk(guesses):
    labels, trust = np.array([0, 0, 0, 1, 1, 1, 1]), np.array([70, 70, 0, 70, 35, 70, 70])
    orders = [np.array(order) for order in itertools.permutations(range(7))]
    for risk in (0.3, 0.6):
        won = wins(orders, labels, np.array(guesses), trust, 1, risk)
        assert np.mean(won) <= risk
    assert any(won)


@pytest.mark.parametrize("guess", ["the leader", "the truth", "its opposite"])
def test_the_risk_is_held_and_mostly_spent_whatever_was_guessed(guess):
    rng, labels = np.random.default_rng(0), (np.arange(401) < 206).astype(np.intp)
    guesses = {"the leader": 0 * labels, "the truth": labels, "its opposite": 1 - labels}[guess]
    orders = [rng.permutation(401) for _ in range(3000)]
    share = np.mean(wins(orders, labels, guesses, np.full(401, 70), 11, 0.05))
    assert (0 if guess == "the truth" else 0.01) <= share <= 0.05


def test_a_missing_label_never_wins_a_duel_that_its_label_would_lose():
    rng, gained = np.random.default_rng(0), 0
    for _ in range(500):
        labels = (rng.random(60) < 0.4).astype(np.intp)
        rest = rng.integers(2, size=60), rng.integers(71, size=60), 1, 0.2
        order, partly = np.arange(60), np.where(rng.random(60) < 0.1, -1, labels)
        whole, part = (wins([order], said, *rest)[0] for said in (labels, partly))
        assert whole or not part
        gained += whole and not part
    assert gained


def test_the_risks_of_all_attempts_and_leaders_sum_to_the_risk():
    predictions, truth = families(0)
    _, shuffle = shuffled(predictions, truth)
    risks = [replace(shuffle, attempt=n).risk_of(np.ones(12, bool), 0.05) for n in range(1, 50)]
    assert 0.0499 < sum(risks) <= 0.05 and shuffle.shares.min() > 0


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_a_search_ends_certified_with_a_fraction_of_the_labels(seed):
    predictions, truth = families(seed, 1500, 2 + seed, sizes=(2, 1, 1))
    predictions = np.column_stack([predictions, with_errors(truth, 0.03, np.random.default_rng(1))])
    said = with_errors(truth, 0.1, np.random.default_rng(seed), 2 + seed)
    search = ulam.Search(predictions, 2 + seed, seed=seed, certify=True)
    assert search.certified is None
    asked, agreement = finish(search, said), accuracies(predictions, said)
    assert search.certified == search.leader and agreement.max() - agreement[search.leader] <= 0.01
    assert len(asked) == len(set(asked)) < 500


def test_a_favourite_that_the_labels_refute_gives_way_to_the_winner():
    truth = np.arange(200) % 2
    predictions = np.column_stack([truth ^ (np.arange(200) < 30), truth ^ (np.arange(200) > 174)])
    search = ulam.Search(predictions, prior=[1e12, 1], noise=0.3, certify=True)
    finish(search, truth)
    assert search.certified == search.leader == 1


def test_the_label_that_people_agree_on_counts_and_gold_comes_before_it():
    predictions = np.tile([0, 1], (40, 1))
    for gold, winner in ((None, 1), (np.zeros(40), 0)):
        search = ulam.Search(predictions, certify=True, gold=gold)
        for name, label in (("first", 0), ("second", 1), ("third", 1)):
            for item in range(40):
                search.tell(item, label, name)
        assert search.certified == winner


def test_a_certificate_falls_with_its_labels_and_returns_with_them():
    truth = np.arange(300) % 2
    search = ulam.Search(np.column_stack([truth, 1 - truth]), certify=True)
    asked = finish(search, truth)
    for item in asked:
        search.retract(item, truth[item])
    assert search.certified is None
    assert set(finish(search, truth)) == set(asked) and search.certified == 0


def test_skipped_items_count_against_the_leader_until_someone_labels_them():
    truth = np.zeros(60, int)
    search, _ = shuffled(np.tile([0, 1], (60, 1)), truth, known=0)
    engine = engine_of(search)
    while question := engine.question("shy", []):
        if question.unit % 3:
            search.skip(question.unit, "shy")
        else:
            search.tell(question.unit, 0, "shy")
    assert search.certified is None and certifying.audit_progress(engine).skipped == 40
    while unmet(engine):
        search.tell(engine.question("bold").unit, 0, "bold")
    assert search.certified == 0


@pytest.mark.slow
def test_a_restored_audit_goes_on_with_the_same_shuffle_and_a_finished_search_can_begin_one():
    predictions, truth = families(5, 500, sizes=(2, 2))
    plain = ulam.Search(predictions)
    while plain.confidence < 0.95:
        plain.tell(item := plain.ask(), truth[item])
    first, second = (ulam.Search(predictions, certify=True) for _ in range(2))
    first.restore(plain.to_bytes())
    for _ in range(3):
        first.tell(item := first.ask(), truth[item])
    second.restore(first.to_bytes())
    assert finish(first, truth) == finish(second, truth) != []
    assert first.certified == second.certified is not None


@pytest.mark.parametrize("other", [{"target": "exact"}, {"strategy": "agnostic", "budget": 9}])
@pytest.mark.parametrize("wanted", [{"certify": True}, {"precision": 0.1}])
def test_settings_that_cannot_combine_are_refused(other, wanted):
    with pytest.raises(ValueError, match="certify and precision"):
        ulam.Search([[0, 1]], **other, **wanted)


def test_the_verifier_bets_as_the_audit_does():
    assert dict(zip(duels.BETS, duels.WEIGHTS, strict=True)) == verify.BETS
    assert tuple(traffic.STAKES) == verify.TRAFFIC_STAKES and SCORE_STEPS == verify.SCORE_STEPS
    assert duels.WEIGHTS.sum() == pytest.approx(1) and duels.MOST_TRUST == verify.MOST_TRUST


@pytest.mark.parametrize("seed", range(6))
def test_the_file_holds_from_the_very_answer_that_certified(seed):
    n_classes, rng = 2 + seed % 3, np.random.default_rng(seed)
    predictions, truth = families(seed, 400, n_classes, sizes=(2, 1))
    predictions = np.column_stack([predictions, *[with_errors(truth, 0.05, rng, n_classes)] * 2])
    predictions[::7, 0] = -1
    search, shuffle = shuffled(predictions, truth, n_classes, str(seed))
    search.retract(3, truth[3], "a")
    search.skip(3), search.skip(shuffle.order[1])
    while search.certified is None:
        search.tell(last := search.ask(), truth[last])
    file = file_of(search, predictions, n_classes)
    assert verify.check(resealed(file))["leader"] == str(search.certified)
    file["labels"][last] = None
    with pytest.raises(verify.NotCertified, match="do not rule out"):
        verify.check(resealed(file))
    assert Shuffle.from_json(shuffle.to_json()).order.tolist() == shuffle.order.tolist()


@pytest.fixture(scope="module")
def issued():
    predictions, truth = families(7, 300, sizes=(2, 1))
    search, _ = shuffled(predictions := np.column_stack([predictions, truth]), truth)
    finish(search, truth)
    return json.dumps(file_of(search, predictions))


def flip(values, place):
    values[place] = 1 - values[place]


@pytest.mark.parametrize(
    "change",
    [
        lambda file: flip(file["labels"], 0),
        lambda file: flip(file["hypotheses"][1]["predictions"], 299),
        lambda file: file.update(tolerance=0.5),
        lambda file: file["hypotheses"].pop(0),
        lambda file: file["items"].reverse(),
    ],
)
def test_any_change_to_the_file_is_noticed(issued, change):
    change(file := json.loads(issued))
    with pytest.raises(verify.NotCertified, match="changed"):
        verify.check(json.dumps(file).encode())


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda file: file.update(leader="0"), "do not rule out"),
        (lambda file: file.update(seed="another"), "do not rule out"),
        (lambda file: file.update(risk=1e-30), "do not rule out"),
        (lambda file: file["hypotheses"][3].update(share=50), "shares exceed"),
        (lambda file: file["trust"].__setitem__(0, 500), "trusted too far"),
        (lambda file: file.update(attempt=0), "count from 1"),
        (lambda file: file.update(leader="nobody"), "not a whole certificate"),
        (lambda file: file.update(version=3), "version"),
    ],
)
def test_a_mended_digest_does_not_make_a_false_claim_hold(issued, change, reason):
    change(file := json.loads(issued))
    with pytest.raises(verify.NotCertified, match=reason):
        verify.check(resealed(file))


def test_the_verifier_runs_alone_with_no_package(issued, tmp_path):
    for text, status in ((issued, 0), (issued[:-9], 1), ("[]", 1)):
        (tmp_path / "file.json").write_text(text)
        command = [sys.executable, "-I", "-S", verify.__file__, tmp_path / "file.json"]
        result = subprocess.run(command, capture_output=True, text=True)
        assert result.returncode == status and "Traceback" not in result.stderr
