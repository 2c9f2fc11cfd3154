import numpy as np
import pytest

from ulam.learn.report import Judgement


def judgement(both, only_plus, only_plain, neither):
    counts = [both, only_plus, only_plain, neither]
    right = {
        "svm+": np.repeat([True, True, False, False], counts),
        "svm": np.repeat([True, False, True, False], counts),
    }
    return Judgement(right, np.ones(sum(counts), bool))


@pytest.mark.parametrize("right", [0, 17, 40])
def test_a_scores_interval_is_wilsons(right):
    score = judgement(right, 0, 0, 40 - right).score("svm")
    # Its ends are the two rates from which the observed one lies 1.96 standard errors away.
    seen, k = right / 40, 1.96**2 / 40
    expected = sorted(np.roots([1 + k, -2 * seen - k, seen**2]))
    assert [score["low"], score["high"]] == pytest.approx(expected, abs=1e-4)


def test_a_gains_interval_covers_the_truth():
    draws = np.random.default_rng(0).multinomial(50, [0.75, 0.08, 0.03, 0.14], size=2000)
    gains = [judgement(*counts).gain("svm+", "svm") for counts in draws]
    assert 0.94 < np.mean([gain["low"] <= 0.05 <= gain["high"] for gain in gains]) < 0.995


@pytest.mark.parametrize(
    ("only_plus", "only_plain", "served"),
    [(0, 0, "svm+"), (9, 2, "svm+"), (5, 6, "svm+"), (2, 9, "svm"), (0, 2, "svm")],
)
def test_the_svm_is_served_only_when_it_leads_by_more_than_chance(only_plus, only_plain, served):
    assert judgement(70, only_plus, only_plain, 20).better() == served
