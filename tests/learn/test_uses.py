"""A model with predictions and as a cascade, against the truth of items that it never saw."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import f1_score

import ulam
from tests.learn.pools import HELD_OUT, reviews, voters, with_voters
from ulam.learn import training
from ulam.learn.cascade import Cascade
from ulam.learn.examples import Aim, LearningError
from ulam.search.metrics.base import Counts
from ulam.search.metrics.f_measure import F1, FMeasure

LABELS = np.random.default_rng(0).integers(3, size=300 + HELD_OUT)
NUMBERED = [f"item {n}" for n in range(len(LABELS))]  # texts that say nothing of the label


def train(case):
    return training.train(case.examples, text_features="tfidf")


def combined(case, model):
    items = [item | {"predictions": v} for item, v in zip(case.items, case.votes, strict=True)]
    return model.predict(items)


def share_right(case, labels):
    return np.mean(np.array(labels) == np.array(case.truth))


def options(model):
    return {option["use"]: option for option in model.report["options"]}


@pytest.fixture(scope="module")
def jury():
    """Five equal candidates that err independently, and three that guess."""
    case = with_voters(LABELS, NUMBERED, voters(LABELS, [0.65] * 5 + [1 / 3] * 3))
    return case, train(case)


def test_candidates_that_err_differently_are_combined(jury):
    case, model = jury
    predicted = combined(case, model)
    accuracy = share_right(case, [one["label"] for one in predicted])
    assert accuracy > share_right(case, [votes["m0"] for votes in case.votes]) + 0.1
    assert set(model.uses[:5]) == {"m0", "m1", "m2", "m3", "m4"}
    assert model.report["deploy"] == "combined"
    estimate = options(model)["combined"]["estimate"]
    assert estimate["low"] < accuracy < estimate["high"]
    assert np.mean([one["score"] for one in predicted]) == pytest.approx(accuracy, abs=0.07)


def test_a_model_that_reads_nothing_in_the_text_says_so_and_is_never_sure(jury):
    case, model = jury
    predicted = model.predict(case.items)
    assert np.mean([one["score"] for one in predicted]) < 0.42
    assert not any(one["sure"] for one in predicted)


def test_its_labels_for_the_pool_are_no_better_than_for_new_items(jury):
    """The model itself has the pool by heart, from the inferred labels and the answers."""
    case, model = jury
    by_heart = [int(one["label"][-1]) for one in model.predict(case.examples.texts)]
    assert np.mean(by_heart == LABELS[:300]) > 0.7
    right = model.unseen.labels["alone"] == LABELS[model.unseen.items]
    assert sorted(model.unseen.items) == list(range(300))
    assert right[:100].mean() < 0.45 and right[100:].mean() < 0.45


@pytest.mark.parametrize("joined_by", ["group", "text"])
def test_items_that_belong_together_are_held_out_together(joined_by):
    groups = np.arange(len(LABELS)) % 60
    labels = LABELS[groups]
    texts = [f"talk{g}x" + f" turn {n}" * (joined_by == "group") for n, g in enumerate(groups)]
    case = with_voters(labels, texts, voters(labels, [0.9]), answered=30)
    if joined_by == "group":
        case.examples = replace(case.examples, groups=groups[:300])
    unseen = train(case).unseen
    assert np.mean(unseen.labels["alone"] == labels[unseen.items]) < 0.55


@pytest.mark.slow
def test_cheap_candidates_take_the_place_of_costly_ones_that_add_nothing():
    votes = voters(LABELS, [0.8, 0.8, 0.8])
    case = with_voters(LABELS, NUMBERED, np.tile(votes, 2), costs=[10, 10, np.nan, 1, 1, 1])
    model = train(case)
    assert sorted(model.uses) == ["m3", "m4", "m5"]
    assert options(model)["combined"]["cost"] == pytest.approx(0.3)
    assert "saves 70 % of the winner's cost" in model.report["advice"][0]


@pytest.mark.slow
def test_a_winner_that_knows_best_is_advised_and_not_outvoted():
    misled = np.repeat(voters(LABELS, [0.5], seed=1), 4, axis=1)
    case = with_voters(LABELS, NUMBERED, np.hstack([voters(LABELS, [0.92]), misled]))
    model = train(case)
    assert model.report["summary"].startswith("Use the winner, m0.")
    assert share_right(case, [one["label"] for one in combined(case, model)]) > 0.88


@pytest.mark.slow
def test_a_cascade_saves_the_calls_for_the_items_that_the_model_can_read():
    labels, texts, _ = reviews(900, filler=4)
    texts = [text if n % 2 else f"unreadable {n}" for n, text in enumerate(texts)]
    case = with_voters(labels, texts, voters(labels, [0.95, 0.8, 0.8]), answered=150)
    model = train(case)
    predicted, winner = model.predict(case.items), [votes["m0"] for votes in case.votes]
    said = [one["label"] if one["sure"] else w for one, w in zip(predicted, winner, strict=True)]
    saved = np.mean([one["sure"] for one in predicted])
    assert share_right(case, said) >= share_right(case, winner) - 0.01
    assert 0.4 < saved < 0.65
    assert 1 - options(model)["cascade"]["calls"] == pytest.approx(saved, abs=0.1)
    assert 1 - model.report["by_agreement"]["calls"] < saved
    assert not model.predict([" "])[0]["sure"]


def test_each_step_of_a_cascade_is_scored_by_the_jobs_metric():
    rng = np.random.default_rng(0)
    labels, said, winner = rng.integers(3, size=(3, 200)) - [[0], [0], [1]]
    scores, weights, metric = rng.random(200).round(1), rng.random(200), FMeasure(F1, 1)
    cascade = Cascade.of(said, scores, winner)
    aim = Aim("f1:1", lambda *counts: metric.scores(Counts(*counts)))
    found = cascade.scores(labels, weights, 3, aim)
    for step in range(0, 51, 10):
        mixed = np.where(scores >= cascade.thresholds[step], said, winner)
        assert found[step] == pytest.approx(
            f1_score(labels == 1, mixed == 1, sample_weight=weights)
        )


def test_agreement_alone_needs_enough_items_to_bound_the_loss():
    def step(n, in_a_group=1):
        same, groups = np.zeros(n, int), np.arange(n) // in_a_group
        cascade = Cascade.of(same, np.linspace(0, 1, n), same)
        return cascade.step_by_agreement(np.ones(n), groups, Aim())

    assert (step(298), step(299)) == (0, 50)  # 0.99 ** 299 < 0.05 < 0.99 ** 298
    assert (step(2980, in_a_group=10), step(2990, in_a_group=10)) == (0, 50)


@pytest.mark.parametrize("in_a_group", [1, 5])
def test_the_bound_by_agreement_holds_at_its_confidence(in_a_group):
    """Below a score of 0.5 the model departs on one item in five, and is then always wrong."""
    rng, aim, broken, saved = np.random.default_rng(0), Aim(), [], []
    groups = np.arange(1000).repeat(in_a_group)
    for _ in range(300):
        scores = rng.random(1000)
        said = ((scores < 0.5) & (rng.random(1000) < 0.2)).astype(int)[groups]
        cascade = Cascade.of(said, scores[groups], 0 * said)
        threshold = cascade.threshold(cascade.step_by_agreement(np.ones(len(said)), groups, aim))
        broken.append(0.2 * (0.5 - threshold) > aim.tolerance)
        saved.append(1 - threshold)
    assert np.mean(broken) <= 0.05 and np.mean(saved) > 0.45


def test_the_file_keeps_every_use(jury):
    case, model = jury
    loaded = ulam.load_model(model.to_bytes())
    assert (loaded.uses, loaded.winner) == (model.uses, "m0")
    assert combined(case, loaded) == combined(case, model)
    assert loaded.to_bytes() == model.to_bytes()


def test_predictions_are_matched_as_a_pools_are_and_others_are_ignored(jury):
    _, model = jury
    plain = dict.fromkeys(model.uses, "class 1") | {"m0": None}
    loose = {name.upper(): " Class 1" for name in plain if name != "m0"} | {"m0": "", "m9": "?"}
    first, second = model.predict({"text": "x", "predictions": v} for v in (plain, loose))
    assert first == second and first["label"] == "class 1"
    nothing = None, {}, {"m9": "class 1"}, dict.fromkeys(model.uses)
    assert model.predict({"text": "x", "predictions": v} for v in nothing) == model.predict(
        ["x"] * 4
    )


@pytest.mark.parametrize(
    ("predictions", "message"),
    [
        ({"m0": "class 1"}, r"items\[0\] lacks the prediction of 'm"),
        ({"m0": "class 7"}, "'m0' predicts 'class 7', which is not one of the model's classes"),
        (["class 1"], "must be a mapping"),
    ],
)
def test_predictions_that_cannot_be_read_are_refused(jury, predictions, message):
    with pytest.raises(LearningError, match=message):
        jury[1].predict([{"text": "x", "predictions": predictions}])


@pytest.mark.slow
def test_words_that_occur_once_do_not_make_it_surer_of_new_texts_than_of_the_pools():
    labels, texts, _ = reviews(500, filler=10)
    rare = np.random.default_rng(0).choice(list("qrstuvwxyz"), (len(texts), 15, 12))
    texts = [" ".join([text, *map("".join, own)]) for text, own in zip(texts, rare, strict=True)]
    case = with_voters(labels, texts, voters(labels, [0.93, 0.8, 0.8]), answered=150)
    model = train(case)
    predicted = model.predict(case.items)
    saved = np.mean([one["sure"] for one in predicted])
    assert 1 - options(model)["cascade"]["calls"] == pytest.approx(saved, abs=0.08)
