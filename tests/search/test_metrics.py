"""What holds for every metric, and the search under those by class."""

from functools import partial

import numpy as np
import pytest
from sklearn import metrics as oracle

import ulam
from tests.search.best_pools import answer
from tests.search.pools import classifiers, fraud
from ulam.search.metrics import CLASS_METRICS, METRICS
from ulam.search.metrics.base import Counts

EVERY = METRICS | {f"{name}:1": make(1) for name, make in CLASS_METRICS.items()}
OF_ALL, OF_ONE = ({"average": "macro", "labels": it, "zero_division": 0} for it in (range(4), [1]))
ORACLES = {
    "accuracy": oracle.accuracy_score,
    "balanced-accuracy": partial(oracle.recall_score, **OF_ALL),
    "macro-f1": partial(oracle.f1_score, **OF_ALL),
    "f1:1": partial(oracle.f1_score, **OF_ONE),
    "precision:1": partial(oracle.precision_score, **OF_ONE),
    "recall:1": partial(oracle.recall_score, **OF_ONE),
}


def truly(name, predictions, truth):
    return EVERY[name].scores(Counts.of(predictions, truth, max(2, truth.max() + 1)))


@pytest.mark.parametrize("name", EVERY)
def test_a_metric_agrees_with_scikit_learn_and_spans_zero_to_one(name):
    predictions, truth = classifiers([0, 0.1, 0.4], n_classes=4, abstain=0.1)
    predictions = np.column_stack([predictions, np.full(len(truth), -1)])
    scores = EVERY[name].scores(Counts.of(predictions, truth, 5))  # one class is absent
    assert scores == pytest.approx([ORACLES[name](truth, column) for column in predictions.T])
    assert scores[0] == pytest.approx(1) and 1 > scores[1] > scores[2] > scores[3] == 0


@pytest.mark.parametrize("name", EVERY)
def test_the_slopes_say_what_changing_one_label_does(name):
    predictions, truth = classifiers([0.1, 0.4], 4000, n_classes=4, abstain=0.1)
    earned, lost = EVERY[name].slopes(Counts.of(predictions, truth, 4))
    for item in range(12):
        changed = np.where(np.arange(4000) == item, (truth + 1) % 4, truth)
        old, new = (
            (predictions[item] == c) * earned[c] - lost[c] for c in (truth[item], changed[item])
        )
        moved = truly(name, predictions, changed) - truly(name, predictions, truth)
        assert new - old == pytest.approx(moved, abs=5e-6)


@pytest.mark.parametrize("name", EVERY)
def test_with_every_label_known_the_scores_are_the_true_ones(name):
    predictions, truth = classifiers([0.1, 0.3], n_classes=4, abstain=0.1)
    scores = ulam.Search(predictions, 4, gold=truth, metric=name).scores()
    assert np.array(scores) == pytest.approx(
        np.tile(truly(name, predictions, truth), (3, 1)), abs=1e-3
    )


@pytest.mark.parametrize("name", EVERY)
def test_each_metric_finds_its_own_winner_when_one_class_is_rare(name):
    predictions, truth = fraud()
    search = ulam.Search(predictions, metric=name)
    assert answer(search, truth, 250, until=0.95) < 250
    scores = truly(name, predictions, truth)
    assert scores[search.leader] >= scores.max() - 0.01
    assert search.leader == {"accuracy": 0, "precision:1": 0, "recall:1": 1}.get(
        name, search.leader
    )
    assert any("One class has" in warning for warning in search.warnings()) == (name == "accuracy")


@pytest.mark.parametrize("answers", [40, 115, 300])
def test_many_answers_that_all_agree_settle_the_items_like_them(answers):
    predictions, _ = fraud()
    search, unflagged = ulam.Search(predictions), np.flatnonzero(~predictions.any(1))
    for item in unflagged[:answers]:
        search.tell(item, 0)
    label, chance = search.labels()
    assert label[unflagged[-1]] == 0 and chance[unflagged[-1]] > 0.95


def test_items_on_which_all_agree_are_asked_only_under_a_metric_by_class():
    asked = [ulam.Search([[0, 1], [0, 0]], metric=m) for m in ("accuracy", "f1:1")]
    for search in asked:
        search.skip(0)
    assert [search.ask() for search in asked] == [None, 1]


@pytest.mark.parametrize("name", ["f1:1", "precision:1", "recall:1", "macro-f1"])
def test_the_measured_score_is_in_the_metric(name):
    predictions, truth = fraud(share=0.2)
    search, told = ulam.Search(predictions[:, 1:2], metric=name, precision=0.07), 0
    while items := {search.ask(str(seat)) for seat in range(20)} - {None}:
        for item in items:
            search.tell(item, truth[item])
        told += len(items)
    score = search.measured
    assert score.low <= truly(name, predictions, truth)[1] <= score.high <= score.low + 0.14
    assert told < 700


def test_stated_probabilities_sharpen_the_labels():
    predictions, truth = classifiers([0.3, 0.3], seed=1)
    stated = np.where(np.eye(2)[truth], 0.95, 0.05)
    stated[:20] = np.nan
    right = [
        np.mean(ulam.Search(predictions, probabilities=p).labels()[0] == truth)
        for p in (None, stated)
    ]
    assert right[1] > right[0] + 0.1


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"metric": "f1"}, "f1:CLASS"),
        ({"metric": "f1:2"}, "from 0 to 1"),
        ({"metric": None}, "one of"),
        ({"metric": "macro-f1", "certify": True}, "no audit can prove"),
        ({"metric": "macro-f1", "precision": 0.1, "n_classes": 40}, "32 classes"),
        ({"metric": "f1:1", "target": "exact"}, "target best"),
        ({"metric": "f1:1", "strategy": "gbs"}, "counts mistakes"),
        ({"costs": [1]}, "each of 2"),
        ({"costs": [1, 2], "target": "exact"}, "target best"),
        ({"probabilities": [[0.5, 2]]}, "from 0 to 1"),
    ],
)
def test_what_cannot_be_done_is_refused(settings, reason):
    with pytest.raises(ValueError, match=reason):
        ulam.Search([[0, 1]], **settings)
