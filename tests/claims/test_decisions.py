"""The audit by class, the gate, the cheapest hypothesis, and searches on the side."""

import numpy as np
import pytest

import ulam
from tests.claims.test_audit import GOAL, file_of, finish, resealed, shuffled
from tests.search.best_pools import answer
from tests.search.pools import classifiers, engine_of, fraud, unmet
from tests.search.test_metrics import truly
from ulam import verify
from ulam.claims.shuffle import Shuffle
from ulam.search import gating, slices
from ulam.search.gating import Pair
from ulam.search.requirements import ByDraws

AUDITABLE = ["accuracy", "f1:1", "precision:1", "recall:1"]


def play_gate(search, pair, truth, shuffle, at_once=1):
    """Its outcome, polled as an expert's answers come."""
    engine = engine_of(search)
    gate = gating.gate_of(engine, pair, shuffle)
    while not gate.met(0):
        queue = np.concatenate([*gate.queue(engine.ledger.consensus().current)])
        if not len(queue):
            break
        for item in queue[:at_once]:
            search.tell(item, truth[item], expert=True)
    return gate.evidence().outcome


@pytest.mark.slow
@pytest.mark.parametrize("name", AUDITABLE)
def test_with_every_label_a_gate_on_the_pool_is_exact_at_any_margin(name):
    for seed in range(12):
        predictions, truth = classifiers([0.1, 0.4], 12, seed=seed, abstain=0.2)
        predictions[:, 1] *= seed % 4 > 0  # it never predicts the class
        search = ulam.Search(predictions, gold=truth * (seed != 5), metric=name, scope="pool")
        scores = truly(name, predictions, truth * (seed != 5))
        for candidate, baseline in ((0, 1), (1, 0), (0, 0)):
            gap = scores[baseline] - scores[candidate]
            for margin in {0, 0.1, abs(gap), max(abs(gap) - 1e-4, 0)}:
                gate = gating.gate_of(engine_of(search), Pair(candidate, baseline, margin), None)
                assert gate.evidence().outcome == ("passed" if gap <= margin + 1e-12 else "failed")


@pytest.mark.slow
@pytest.mark.parametrize("name", AUDITABLE)
def test_a_gate_that_is_polled_seldom_passes_a_candidate_just_past_the_margin(name):
    """The labels known beforehand all flatter the candidate."""
    predictions, truth = fraud(300, share=0.3)
    scores = truly(name, predictions, truth)[:2]
    pair, passes = Pair(scores.argmin(), scores.argmax(), np.ptp(scores) - 1e-4), 0
    flattering = np.flatnonzero(
        (predictions[:, pair.candidate] == truth) & (predictions[:, pair.baseline] != truth)
    )[:8]
    for seed in range(25):
        search = ulam.Search(predictions, metric=name, scope="pool")
        for item in flattering:
            search.tell(item, truth[item], expert=True)
        shuffle = engine_of(search).new_shuffle(str(seed), 1)
        passes += play_gate(search, pair, truth, shuffle, 12) == "passed"
    assert passes <= 3


@pytest.mark.slow
@pytest.mark.parametrize("scope", ["pool", "traffic"])
@pytest.mark.parametrize("name", AUDITABLE)
def test_a_gate_decides_a_clear_case_either_way_long_before_the_pool_runs_out(name, scope):
    predictions, truth = classifiers([0.05, 0.3], 3000)
    for pair, outcome in ((Pair(0, 1, 0.01), "passed"), (Pair(1, 0, 0.01), "failed")):
        search = ulam.Search(predictions, metric=name, scope=scope)
        shuffle = engine_of(search).new_shuffle("a", 1)
        assert search.gate(*pair[:3]).answers_needed > 0
        assert play_gate(search, pair, truth, shuffle, 5) == outcome
        assert len(engine_of(search).ledger) < 250


@pytest.mark.parametrize("name", AUDITABLE[1:])
def test_a_certificate_by_class_names_the_winner_and_its_file_holds_only_with_its_labels(name):
    predictions, truth = fraud(600, share=0.2)
    search, _ = shuffled(predictions[::-1], truth[::-1], metric=name, tolerance=0.02)
    asked = finish(search, truth[::-1])
    assert search.certified == truly(name, predictions, truth).argmax() and len(asked) < 500
    file = file_of(search, predictions)
    assert name in verify.statement(verify.check(resealed(file)))
    for item in asked[len(asked) // 3 :]:
        file["labels"][item] = None
    with pytest.raises(verify.NotCertified, match="do not rule out"):
        verify.check(resealed(file))


def test_a_gate_that_skips_hold_up_brings_no_idle_questions():
    predictions, truth = classifiers([0, 0.3, 0.35])
    search = ulam.Search(predictions)
    answer(search, truth, 60, until=0.95)
    for item in np.flatnonzero(predictions[:, 1] != predictions[:, 2]):
        search.skip(item, "shy")
    engine = engine_of(search)
    gate = gating.gate_of(engine, Pair(1, 2, 0), engine.new_shuffle("a", 1))
    engine.request([ByDraws("audit", gate)])
    assert engine.question("shy") is None and engine.question("bold").purpose == "audit"


def test_a_pairs_risk_is_shared_among_the_shuffles_that_held_both():
    two, three = (
        engine_of(ulam.Search(np.eye(3, n, dtype=int))).new_shuffle("a", 1) for n in (2, 3)
    )
    shuffles = [two]
    for _ in range(20):
        shuffles.append(Shuffle.from_json(three.following(shuffles[-1]).to_json()))
    assert 0.98 < sum(shuffle.of_pair(0, 1, traffic=False)[1] for shuffle in shuffles) <= 1
    assert 0.98 < sum(shuffle.of_pair(2, 0, traffic=False)[1] for shuffle in shuffles[1:]) <= 1


@pytest.mark.parametrize("traffic", [True, False])
def test_a_new_shuffle_is_no_free_try_for_a_candidate_from_a_file(traffic):
    engine = engine_of(ulam.Search(np.eye(3, 2, dtype=int)))
    second = engine.new_shuffle("b", 1).following(engine.new_shuffle("a", 1))
    assert second.of_pair(2, 0, traffic) == second.of_pair(1, 0, traffic) != ("b", 0.95)


def test_a_certified_hypothesis_that_is_retired_is_certified_no_more():
    predictions, truth = classifiers([0.1, 0.2, 0.4])
    engine = engine_of(ulam.Search(predictions, gold=truth, prior=[0, 1, 1]))
    engine.aim(GOAL, engine.new_shuffle("a", 2), certified=0)
    assert engine.certified == 1


def test_a_certificate_leaves_out_the_hypotheses_that_are_ruled_out():
    predictions, truth = classifiers([0, 0.1, 0.4])
    predictions = predictions[:, [0, 1, 1, 2]]
    search, _ = shuffled(predictions, truth, prior=[0, 0, 1, 1])
    finish(search, truth)
    file = verify.check(resealed(file_of(search, predictions)))
    assert [file["leader"], *(h["name"] for h in file["hypotheses"])] == ["2", "2", "3"]


@pytest.mark.parametrize(("behind", "cheapest"), [(10, 1), (45, 0)])
def test_the_search_goes_on_until_it_knows_whether_the_cheap_one_is_close_enough(behind, cheapest):
    truth, rows = np.arange(1000) % 2, np.arange(1000)
    wrong = [rows < 30, (rows >= 30) & (rows < 60 + behind), rows % 3 == 0]
    search = ulam.Search(
        truth[:, None] ^ np.array(wrong).T, tolerance=0.025, costs=[9, 2, 1], noise=0.02
    )
    engine = engine_of(search)
    while unmet(engine):
        search.tell(item := engine.question("").unit, truth[item])
    assert search.cheapest.hypothesis == cheapest and search.cheapest.probability >= 0.95
    assert len(engine_of(search).ledger) < 150


def test_a_focus_finds_the_slice_in_which_the_leader_is_poor():
    truth, rows = np.arange(600) % 2, np.arange(600)
    wrong = [(rows < 100) & (rows % 5 < 2), (rows >= 100) & (rows % 3 == 0)]
    search = ulam.Search(truth[:, None] ^ np.array(wrong).T)
    for item in range(102, 192, 3):
        search.tell(item, truth[item])
    engine = engine_of(search)
    engine.request([slices.SliceFocus(engine, rows[:100], 20)])
    while engine.requirements.open_requests():
        search.tell(item := engine.question("").unit, truth[item])
        assert item < 100
    side = slices.with_answers(slices.of_slice(engine, rows[:100]), engine.ledger)
    assert (search.leader, side.leader, len(side.ledger)) == (0, 1, 20)
    assert side.posterior.confidence_in(0) < 0.05 and side.gaps(np.arange(2)).high[0] >= 0.39


def test_a_slice_of_graded_outputs_is_scored_by_its_own_items():
    outputs, gold = [[1, 2], [3, 3], [4, -1], [5, 6]], [[1, 0], [1, 1], [0, -1], [0, 1]]
    engine = engine_of(ulam.GradedSearch(outputs, gold=gold))
    side = slices.of_slice(engine, np.array([1, 2, 3])).engine
    assert side.posterior.accuracy(np.arange(2)).mean == pytest.approx([1 / 3, 2 / 3], abs=0.01)


def test_known_labels_give_the_true_confusion_matrix_even_for_a_class_that_nobody_predicts():
    predictions, truth = classifiers([0.2, 0.3], n_classes=5, abstain=0.1)
    predictions[predictions == 4] = 0
    search = ulam.Search(predictions, 5, gold=truth, metric="macro-f1")
    found = engine_of(search).posterior.by_class(1, 50)
    expected = np.zeros((5, 6))
    np.add.at(expected, (truth, predictions[:, 1]), 1)
    assert found.confusion == pytest.approx(expected, abs=0.01)
    assert found.recall.mean == pytest.approx(expected.diagonal() / expected.sum(1), abs=0.01)
