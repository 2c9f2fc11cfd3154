import numpy as np
import pytest

from ulam.learn.report import Judgement, write_report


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


def summary(only_model, only_leader, fair=100):
    """The first 100 items were drawn at random. On the other 50, only the model is right."""
    counts = [70, only_model, only_leader, 30 - only_model - only_leader, 50]
    model = np.repeat([True, True, False, False, True], counts)
    right = dict.fromkeys(["svm+", "svm", "control"], model)
    right["leader"] = np.repeat([True, False, True, False, False], counts)
    facts = {"inputs": "", "trained_on": {"notes": 0, "labelled_items": 150, "pool_labels": 0}}
    return write_report(Judgement(right, np.arange(150) < fair), "svm+", False, "gpt", facts)[
        "summary"
    ]


def test_a_better_hypothesis_opens_the_report_and_only_the_fair_sample_decides():
    assert summary(only_model=2, only_leader=20).startswith(
        "The winning hypothesis, gpt, is better than this model. On the same fair sample it "
        "agreed with 90.0 % of the labels and the model with 72.0 %, a gap of +18.0 points"
    )


def test_a_hypothesis_that_leads_within_chance_opens_it_with_the_doubt():
    said = summary(only_model=5, only_leader=7)
    assert said.startswith("The winning hypothesis, gpt, may be better than this model.")
    assert "too few labels to tell them apart" in said
    assert "use the hypothesis" not in said


@pytest.mark.parametrize(
    ("case", "words"),
    [
        ((20, 2), "the model is better"),
        ((5, 5), "too few labels to tell them apart"),
        ((2, 20, 19), "how it compares with any hypothesis"),
    ],
)
def test_otherwise_the_report_opens_with_the_model(case, words):
    assert summary(*case).startswith("This model is SVM+")
    assert words in summary(*case)
