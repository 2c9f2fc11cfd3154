"""Programs as annotators: evidence for the label model, and never a person's word."""

import numpy as np
import pytest
from scipy.stats import binomtest

import ulam
from tests.search.best_pools import accuracies, answer, families, with_errors
from tests.search.pools import engine_of
from ulam.search.agreement import agreements
from ulam.search.machines import machine_question
from ulam.search.options import Goal


def tell_as_machine(search, labels, name="judge"):
    for item, label in enumerate(labels):
        search.tell(item, label, name, machine=True)


@pytest.mark.parametrize("seed", range(3))
def test_a_candidate_that_annotates_cannot_elect_itself(seed):
    rng = np.random.default_rng(seed)
    predictions, truth = families(seed, sizes=(2, 1))
    predictions = np.column_stack([predictions, with_errors(truth, 0.6, rng)])
    plain, search = (ulam.Search(predictions, seed=seed, certify=True) for _ in range(2))
    tell_as_machine(search, predictions[:, 3])
    assert search.p_best == pytest.approx(plain.p_best, abs=0.03)
    assert search.confidence < 0.7 and search.certified is None and search.annotators() == []
    answer(search, truth, 25)
    assert search.p_best[3] < 0.01


def test_a_machine_alone_ends_nothing_and_spends_no_budget():
    predictions, truth = families(0)
    search = ulam.Search(np.column_stack([predictions, truth]), budget=5)
    tell_as_machine(search, truth)
    engine = engine_of(search)
    assert engine.converged is None and search.confidence < 0.6 and search.halted is None
    assert not engine.ledger.labelled.any() and search.open_items("judge").all()


@pytest.mark.parametrize("n_classes", [2, 5])
def test_a_good_machine_sharpens_the_accuracies(n_classes):
    errors = {True: [], False: []}
    for seed, helped in np.ndindex(6, 2):
        rng = np.random.default_rng(seed)
        predictions, truth = families(seed, 400, n_classes)
        search = ulam.Search(predictions, n_classes, seed=seed)
        tell_as_machine(search, with_errors(truth, 0.1, rng, n_classes)[: 400 * helped])
        answer(search, truth, 25)
        errors[helped].append(np.std(search.accuracy().mean - accuracies(predictions, truth)))
    assert np.mean(errors[True]) < 0.7 * np.mean(errors[False])


def test_its_answers_are_saved_and_can_be_taken_back():
    predictions, truth = families(1)
    search, restored, plain = (ulam.Search(predictions) for _ in range(3))
    tell_as_machine(search, truth[:100])
    restored.restore(search.to_bytes())
    assert restored.ask() == search.ask() and restored.p_best != pytest.approx(plain.p_best)
    with pytest.raises(ValueError, match="no standing answer"):
        restored.retract(0, truth[0], "judge")
    for item in range(100):
        restored.retract(item, truth[item], "judge", machine=True)
    assert restored.p_best == pytest.approx(plain.p_best)


def test_agreement_with_people_is_on_the_fair_sample_once_there_is_one():
    predictions, truth = families(2)
    said, search = with_errors(truth, 0.2, np.random.default_rng(0)), ulam.Search(predictions)
    tell_as_machine(search, said)
    engine = engine_of(search)
    assert agreements(engine) == {}
    answer(search, truth, 10)
    assert agreements(engine)["judge"].overall.items == 10 and not agreements(engine)["judge"].fair
    engine.aim(Goal(), engine.new_shuffle("seed", 1))
    for _ in range(50):
        search.tell(item := engine.fair_draw("a", []), truth[item], "a")
    report = agreements(engine)["judge"]
    drawn = engine.shuffle.whole_order[: report.overall.items]
    oracle = binomtest(int((said == truth)[drawn].sum()), len(drawn))
    assert len(drawn) >= 50 and report.fair
    assert report.overall[1:] == pytest.approx((oracle.statistic, *oracle.proportion_ci()))


def test_a_machine_is_given_disputed_items_first_and_each_once():
    search, asked = ulam.Search([[0, 0], [0, 1], [1, 1], [1, 0]]), []
    while (item := machine_question(engine_of(search), "judge")) is not None:
        search.tell(item, 0, "judge", machine=True)
        asked.append(item)
    assert sorted(asked[:2]) == [1, 3] and sorted(asked[2:]) == [0, 2]


def test_an_unmarked_annotator_who_copies_a_hypothesis_is_named():
    predictions, truth = families(3)
    search = ulam.Search(predictions)
    for item in range(100):
        search.tell(item, predictions[item, 4], "llm"), search.tell(item, truth[item], "person")
    assert [warning for warning in search.warnings() if "copy" in warning and "'llm'" in warning]
    assert not [warning for warning in search.warnings() if "'person'" in warning]
