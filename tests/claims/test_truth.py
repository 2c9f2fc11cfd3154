"""Claims against the truth of the traffic, on labels and files that are built to mislead them."""

import itertools
import json

import numpy as np
import pytest

import ulam
from tests.claims.test_audit import finish, resealed
from tests.search.best_pools import families, with_errors
from tests.search.pools import classifiers, engine_of
from tests.search.test_metrics import truly
from ulam import verify
from ulam.claims.traffic import Rows
from ulam.search import gating


def sampled(seed, items, errors=(0.17, 0.15)):
    """A pool from traffic on which the candidate, column 0, is 2 points behind."""
    return classifiers(errors, items, seed=seed)


def passes(search, margin=0.01, seed="a"):
    """Whether the gate would have passed at any look, had the labels come in its order."""
    engine = engine_of(search)
    gate = gating.gate_of(engine, gating.Pair(0, 1, margin), engine.new_shuffle(seed, 1))
    return gate.evidence().outcome == "passed"


def tell_all(search, labels, name, **marks):
    for item, label in enumerate(labels):
        search.tell(item, label, name, **marks)


def saved(search, tmp_path):
    search.save_certificate(tmp_path / "certificate.json")
    return json.loads((tmp_path / "certificate.json").read_text())


@pytest.mark.parametrize("shuffled", [True, False])
def test_over_every_sample_a_fair_bet_is_won_at_most_at_the_risk(shuffled):
    rows = Rows(np.arange(10), np.arange(10), np.ones(10, int), shuffled)
    for risk in (0.05, 0.3):
        won = [rows.wins(np.array(each), risk) for each in itertools.product((-1.0, 1), repeat=10)]
        assert 0 < np.mean(won) <= risk


@pytest.mark.slow
@pytest.mark.parametrize("items", [50, 300])
def test_perfect_labels_on_a_small_pool_seldom_pass_a_worse_candidate(items):
    pools = [sampled(seed, items) for seed in range(60)]
    on_pool, on_traffic = (
        sum(passes(ulam.Search(votes, gold=truth, scope=scope)) for votes, truth in pools)
        for scope in ("pool", "traffic")
    )
    assert on_traffic <= 3 and on_pool > 12


def test_no_interval_closes_to_a_point_though_every_label_is_known():
    votes, truth = sampled(0, 50, (0, 0.2))
    search = ulam.Search(votes, gold=truth, precision=0.2)
    gate, score, table = search.gate(0, 1), search.measured, search.ranking()
    assert gate.low < gate.difference < gate.high and score.low < 0.95 < score.high
    assert (table.estimated_score_low < table.estimated_score_high).all()
    assert table.gap_low[1] < table.gap_high[1]


@pytest.mark.slow
@pytest.mark.parametrize("error", [0.3, 0.5], ids=["noisy", "clicking"])
@pytest.mark.parametrize("people", [1, 2])
def test_noise_does_not_shrink_a_gap_into_the_margin(error, people):
    passed = believed = 0
    for seed in range(12):
        (votes, truth), rng = sampled(seed, 2000, (0.2, 0.1)), np.random.default_rng([seed, 1])
        search = ulam.Search(votes)
        for person in range(people):
            said = with_errors(truth, error, rng)
            engine_of(search).tell((item, said[item], str(person)) for item in range(2000))
        passed += passes(search, 0.08)
        believed += passes(ulam.Search(votes, gold=said), 0.08)
    assert passed <= 1 and believed >= 5


@pytest.mark.parametrize("how", ["corrected", "outvoted"])
def test_second_looks_at_the_losses_alone_earn_no_pass(how):
    votes, truth = sampled(0, 1500, (0.2, 0.15))
    said = with_errors(truth, 0.25, np.random.default_rng(5))
    search, lost = ulam.Search(votes), np.flatnonzero((votes[:, 0] != said) & (votes[:, 1] == said))
    tell_all(search, said, "a", expert=True)
    for item in lost:
        if how == "corrected":
            search.retract(item, said[item], "a")
        for name in "a" if how == "corrected" else "bc":
            search.tell(item, truth[item], name, expert=True)
    said[lost] = truth[lost]
    assert passes(ulam.Search(votes, gold=said)) and not passes(search)
    assert "Second looks" in search.gate(0, 1).text


def test_second_looks_at_the_mistakes_alone_do_not_raise_the_scores_lower_end():
    votes, truth = classifiers([0.3], 600)
    search = ulam.Search(votes, precision=0.1)
    tell_all(search, truth, "a")
    before = search.measured
    for item in np.flatnonzero(votes[:, 0] != truth)[:90]:
        search.retract(item, truth[item], "a"), search.tell(item, votes[item, 0], "a")
    assert search.measured.value > 0.8 > search.measured.low == pytest.approx(before.low, abs=0.01)


def test_a_slip_leaves_no_trace_but_undoing_further_back_does():
    search = ulam.Search(np.tile([0, 1], (9, 1)))
    tell_all(search, [1] * 9, "a")
    for item in reversed(range(9)):
        search.retract(item, 1, "a")
    restored = ulam.Search(np.tile([0, 1], (9, 1)))
    restored.restore(search.to_bytes())
    assert engine_of(restored).ledger.consensus().first.tolist() == [1] * 6 + [-1] * 3


def test_the_order_of_the_answers_changes_no_label_and_no_winner():
    (votes, truth), rng, found = families(3, 200), np.random.default_rng(0), set()
    answers = [(*one, name) for name in "abcd" for one in enumerate(with_errors(truth, 0.3, rng))]
    for _ in range(6):
        search = ulam.Search(votes, certify=True, tolerance=0)
        engine_of(search).tell(answers[place] for place in rng.permutation(len(answers)))
        labels = engine_of(search).ledger.consensus()
        found.add((search.leader, labels.current.tobytes(), labels.opinions.tobytes()))
    assert len(found) == 1


@pytest.mark.slow
def test_a_crowd_that_copies_a_rival_does_not_mislead_a_search_with_an_expert():
    votes, truth = classifiers([0.1, 0.18, 0.3], 600)
    search = ulam.Search(votes, certify=True)
    for name in "abc":
        tell_all(search, votes[:, 1], name)
    assert search.certified == 1
    while (item := search.ask("expert", expert=True)) is not None:
        assert search.confidence < 0.95 or search.leader == 0
        search.tell(item, truth[item], "expert")
    assert search.certified == 0 and len(engine_of(search).ledger) - 1800 < 200


@pytest.mark.parametrize("metric", ["accuracy", "f1:1", "precision:1", "recall:1"])
@pytest.mark.parametrize("group", [None, np.arange(500) // 5], ids=["items", "groups"])
def test_the_file_proves_its_margin_on_traffic_and_none_narrower(metric, group, tmp_path):
    votes, truth = classifiers([0.12, 0.14, 0.3], 500, seed=4)
    search = ulam.Search(votes, gold=truth, certify=True, metric=metric, group=group)
    file = saved(search, tmp_path)
    assert verify.check(resealed(file))["traffic_margin"] == search.traffic_margin > 0.01
    with pytest.raises(verify.NotCertified, match="margin on traffic"):
        verify.check(resealed(file | {"traffic_margin": search.traffic_margin - 0.002}))


@pytest.mark.slow
@pytest.mark.parametrize("metric", ["f1:1", "precision:1", "recall:1"])
def test_a_gate_by_class_seldom_passes_a_candidate_just_past_the_margin_on_traffic(metric):
    votes, truth = classifiers([0.22, 0.15], 40_000)
    margin, passed = np.ptp(truly(metric, votes, truth)) - 0.001, 0
    for rows in np.arange(40_000).reshape(40, -1):
        passed += passes(ulam.Search(votes[rows], gold=truth[rows], metric=metric), margin)
    assert passed <= 2 and passes(ulam.Search(votes, gold=truth, metric=metric), margin + 0.03)


def test_graded_outputs_are_drawn_by_item_and_their_file_proves_a_margin(tmp_path):
    outputs, truth = classifiers([0.1, 0.3, 0.4], 600, n_classes=5)
    search = ulam.GradedSearch(outputs, certify=True)
    while question := search.ask(expert=True):
        search.tell(*question, question[1] == truth[question[0]])
    assert search.certified == 0 and search.traffic_margin < 0.15
    assert verify.check(resealed(saved(search, tmp_path)), search.commitment)["draws"]


def test_a_file_whose_own_labels_refute_it_fails_whatever_its_guesses(tmp_path):
    votes, truth = classifiers([0.1, 0.18], 2000)
    search = ulam.Search(votes, certify=True)
    finish(search, truth)
    file, drawn = saved(search, tmp_path), engine_of(search).shuffle.order[:600]
    guesses = votes[:, 1].copy()  # the loser is to be expected everywhere but on the draws
    guesses[drawn] = votes[drawn, 0]
    labels = np.array(file["labels"], object)
    labels[drawn] = truth[drawn].tolist()
    file |= {"leader": "1", "labels": labels.tolist(), "traffic_margin": 1}
    file |= {"guesses": guesses.tolist(), "trust": [70] * 2000}
    forged = json.loads(resealed(file))
    assert verify._beaten(
        forged, verify._differences(forged, range(2000), *votes.T[::-1].tolist()), 21, 1e-3
    )
    with pytest.raises(verify.NotCertified, match="do not rule out"):
        verify.check(resealed(file))
    with pytest.raises(verify.NotCertified, match="committed to"):
        verify.check(resealed(file), search.commitment)


@pytest.mark.slow
def test_the_scores_interval_holds_at_every_look_and_follows_the_confidence():
    misses, widths = 0, {}
    for seed in range(40):
        votes, truth = classifiers([0.2], 1500, seed=seed)
        search, held = ulam.Search(votes, seed=seed, precision=0.06, confidence=0.9), True
        while items := {search.ask(str(seat)) for seat in range(12)} - {None}:
            for item in items:
                search.tell(item, truth[item]), search.skip(item)
            held &= not (score := search.measured) or score.low <= 0.8 <= score.high
        misses += not held
    for confidence in (0.9, 0.999):
        score = ulam.Search(votes, gold=truth, precision=0.1, confidence=confidence).measured
        widths[confidence] = score.high - score.low
    assert misses <= 6 and widths[0.999] == pytest.approx(2 * widths[0.9], rel=0.02)


def test_no_honest_annotator_among_many_is_said_to_copy():
    (votes, truth), rng = classifiers([0.02, 0.2, 0.3, 0.3], 5000), np.random.default_rng(0)
    search, disputed = ulam.Search(votes), np.flatnonzero(np.ptp(votes, axis=1))
    for person in range(200):
        said = with_errors(truth, 0.05, rng)
        engine_of(search).tell((i, said[i], str(person)) for i in rng.choice(disputed, 25, False))
    engine_of(search).tell((item, votes[item, 1], "llm") for item in disputed[:40])
    assert [warning[:20] for warning in search.warnings()] == ["The answers of 'llm'"]


def test_votes_written_as_signs_are_refused():
    with pytest.raises(ValueError, match="only -1 and 1"):
        ulam.Search([[-1, 1], [1, 1]])


def test_an_experts_label_that_no_hypothesis_matches_ends_an_exact_search():
    search = ulam.Search([[0, 1], [1, 1]] * 30, target="exact")
    for item in range(0, 60, 2):
        search.tell(item, 1, "a", expert=True)
    assert search.confidence > 0.95
    search.tell(1, 0, "a")
    assert search.confidence == 0 and "none is exactly right" in search.halted


def test_a_gate_asks_for_more_items_only_once_labels_have_shown_that_it_is_close():
    votes, truth = sampled(0, 300, (0.15, 0.15))
    search = ulam.Search(votes)
    assert search.gate(0, 1).items_needed is None
    tell_all(search, truth, "a", expert=True)
    assert search.gate(0, 1).items_needed > 0
