"""The leader's score, measured on random draws."""

import numpy as np
import pytest

import ulam
from tests.search.best_pools import accuracies, families, with_errors


def measure(search, said, at_once=16):
    told = 0
    while items := {search.ask(str(seat)) for seat in range(at_once)} - {None}:
        for item in items:
            search.tell(item, said[item])
            search.skip(item)
        told += len(items)
    return told


@pytest.mark.slow
@pytest.mark.parametrize("wrong", [0.02, 0.35], ids=["nearly-perfect", "shared-blind-spot"])
def test_the_interval_holds_when_the_label_model_cannot_see_the_mistakes(wrong):
    """The rows are sorted by the mistakes, which both hypotheses make."""
    truth, covered = np.arange(1000) % 2, []
    good = truth ^ (np.arange(1000) < 1000 * wrong)
    predictions = np.column_stack([good, good ^ (np.arange(1000) > 800)])
    for seed in range(30):
        search = ulam.Search(predictions, seed=seed, precision=0.06, scope="pool")
        assert measure(search, truth) < 400
        score = search.measured
        assert score.hypothesis == 0 and score.high - score.low <= 0.12
        covered.append(score.low <= 1 - wrong <= score.high)
    assert np.mean(covered) >= 0.9


def test_it_is_agreement_with_people_and_exact_once_all_is_labelled():
    predictions, truth = families(0, 120)
    said = with_errors(truth, 0.2, np.random.default_rng(0))
    search = ulam.Search(predictions, precision=0.001, scope="pool")
    assert search.measured is None
    measure(search, said)
    score = search.measured
    assert score.low == score.high == pytest.approx(accuracies(predictions, said)[search.leader])


def test_a_lone_hypothesis_is_measured_though_it_has_won_nothing():
    predictions, truth = families(1, 600, sizes=(1,))
    search = ulam.Search(predictions, certify=True, precision=0.08)
    assert 30 <= measure(search, truth, 4) < 200 and search.certified is None
    assert search.measured.value == pytest.approx(accuracies(predictions, truth)[0], abs=0.08)


def test_answers_that_were_not_drawn_and_slow_answers_do_not_bias_it():
    truth = np.arange(2000) % 2
    missed = np.arange(2000) < 600
    search = ulam.Search((truth ^ missed)[:, None], precision=0.07)
    slow = [item for item in (search.ask(str(seat)) for seat in range(300)) if item is not None]
    for item in {*slow, *range(1500, 2000)} - set(range(600)):
        search.tell(item, truth[item])
    assert search.measured is None
    for item in set(slow) & set(range(600)):
        search.tell(item, truth[item])
    assert search.measured.low <= 0.7 <= search.measured.high < 0.8


def test_draws_that_nobody_would_label_are_counted():
    predictions, truth = families(2, 500, sizes=(1,))
    search, skipped = ulam.Search(predictions, precision=0.1), 0
    while (item := search.ask()) is not None:
        skipped += item % 5 == 0
        search.tell(item, truth[item]) if item % 5 else search.skip(item)
    assert search.measured.skipped == skipped > 0
