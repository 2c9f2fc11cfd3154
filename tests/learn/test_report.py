import numpy as np
import pytest

from ulam.learn.advice import advise
from ulam.learn.examples import Aim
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


def option(use, score, gain, half, calls, cost=None):
    return {
        "use": use,
        "estimate": {"mean": score, "low": score - 0.05, "high": score + 0.05},
        "over_winner": {"mean": gain, "low": gain - half, "high": gain + half},
        "calls": calls,
        "cost": cost,
    }


def advice(calls=1.0, gain=0.0, half=0.03, cost=None, labelled=150):
    """For a cascade that makes these calls, and a use of three predictions with this gain."""
    options = [
        option("winner", 0.8, 0, 0, 1),
        option("alone", 0.7 if calls else 0.8, -0.1 if calls else 0, 0.01, 0),
        option("cascade", 0.8, 0, 0.01, calls),
        option("combined", 0.8 + gain, gain, half, 3, cost),
    ]
    facts = {"winner": "gpt", "uses": ["a", "b", "c"], "options": options}
    return advise(facts | {"trained_on": {"labelled_items": labelled}}, Aim())


@pytest.mark.parametrize(
    ("case", "deploy", "words"),
    [
        ({}, "winner", "Use the winner, gpt. Its estimated accuracy is 80 %"),
        ({"calls": 0.95}, "winner", "Use the winner"),
        ({"gain": 0.02, "half": 0.08}, "winner", "Use the winner"),
        ({"gain": 0.05, "calls": 0, "labelled": 19}, "winner", "Use the winner"),
        ({"calls": 0.4}, "cascade", "It saves 60 % of the winner's calls"),
        ({"calls": 0}, "alone", "It saves all of the winner's calls"),
        ({"gain": 0.04}, "combined", "predictions of a, b and c. Its estimated accuracy is 84 %"),
        (
            {"gain": 0.04, "cost": 2.5},
            "combined",
            "3 calls an item, at 2.5 times the winner's cost",
        ),
        ({"half": 0.01, "cost": 0.3}, "combined", "saves 70 % of the winner's cost"),
        ({"half": 0.01, "cost": 0.8, "calls": 0.4}, "cascade", "ask gpt only where it is not sure"),
    ],
)
def test_the_first_line_says_what_to_deploy(case, deploy, words):
    chosen, lines = advice(**case)
    assert chosen == deploy
    assert words in lines[0]


def test_a_second_use_that_is_worth_having_gets_the_second_line():
    _, (first, second) = advice(gain=0.04, calls=0.5)
    assert "+4.0 points (+1.0 to +7.0) against the winner, gpt" in first
    assert second.startswith("To save calls, deploy the model as a cascade")
