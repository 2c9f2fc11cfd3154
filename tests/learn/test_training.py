"""What a training run learns, and what it says about it."""

import json
from dataclasses import replace

import numpy as np
import pytest
from sklearn.datasets import load_digits
from sklearn.linear_model import Ridge

from tests.learn.pools import blobs, case_of, reviews
from ulam.learn import inputs, pool_prior, preparation, training
from ulam.learn.examples import LearningError, WeightedAnswer
from ulam.learn.labels import labelled_items
from ulam.learn.tuning import Tuner


def train(examples, **options):
    model = training.train(examples, text_features="tfidf", **options)
    json.dumps(model.report, allow_nan=False)
    return model


@pytest.mark.slow
def test_notes_that_quote_the_evidence_help_and_the_report_says_so():
    labels, texts, notes = reviews()
    case = case_of(labels, texts, answered=150, notes=notes)
    model, plain = train(case.examples), train(case.examples, method="svm")
    assert (model.method, plain.method) == ("svm+", "svm")
    assert case.accuracy(model) > case.accuracy(plain) + 0.1
    assert "the notes helped" in model.report["summary"]
    scores = {score["name"]: score for score in model.report["scores"]}
    assert list(scores) == ["SVM+", "SVM", "SVM+ with shuffled notes"]
    assert scores["SVM+"]["low"] > scores["SVM+ with shuffled notes"]["accuracy"]
    assert plain.report["trained_on"]["evidence_rows"] == 0


def test_without_notes_svm_plus_is_served_and_equals_the_svm():
    labels, features = blobs()
    case = case_of(labels, features=features)
    model, plain = train(case.examples), train(case.examples, method="svm")
    assert model.method == "svm+"
    assert model.predict(case.items) == plain.predict(case.items)
    assert "equals a plain SVM" in model.report["summary"]


@pytest.mark.slow
def test_notes_that_mislead_do_no_harm():
    labels, texts, _ = reviews(filler=3)
    opposite = [texts[np.flatnonzero(labels != label)[i % 50]] for i, label in enumerate(labels)]
    case = case_of(labels, texts, answered=100, notes=opposite)
    plain = train(case.examples, method="svm")
    assert case.accuracy(train(case.examples)) > case.accuracy(plain) - 0.02


@pytest.mark.slow
def test_a_vector_that_marks_the_wrong_answers_helps():
    gains = []
    for seed in range(2):
        labels, features = blobs(n_classes=3, seed=seed)
        rng = np.random.default_rng(seed)
        wrong = (rng.random(len(labels)) < 0.35) & (np.arange(len(labels)) < 90)
        vectors = [[float(doubt)] for doubt in wrong]
        case = case_of((labels + wrong) % 3, features=features, answered=90, vectors=vectors)
        plus, plain = (train(case.examples, method=method) for method in ("svm+", "svm"))
        gains.append(case.accuracy(plus) - case.accuracy(plain))
    assert np.mean(gains) > 0.02


def test_the_pools_labels_teach_what_a_few_answers_cannot():
    labels, texts, _ = reviews(800, filler=8)
    believed = labels ^ (np.random.default_rng(1).random(len(labels)) < 0.1)
    case = case_of(labels, texts, answered=30, believed=believed)
    model = train(case.examples)
    alone = train(case_of(labels, texts, answered=30).examples)
    assert case.accuracy(model) > case.accuracy(alone) + 0.1
    assert model.report["trained_on"]["pool_labels"] == 770
    leader = model.report["scores"][-1]
    assert (leader["name"], leader["accuracy"]) == ("model-7", np.mean((believed == labels)[:30]))
    assert model.winner == "model-7"


def test_answers_overrule_a_pool_whose_labels_are_wrong():
    labels, features = blobs(1000)
    case = case_of(labels, features=features, believed=1 - labels)
    assert case.accuracy(train(case.examples)) > 0.95


def test_the_pool_prior_is_ridge_regression_on_expected_labels():
    rng = np.random.default_rng(0)
    X, labels = rng.normal(1, size=(50, 4)), np.repeat([0, 1], 25)
    certainty = np.tile(rng.uniform(0.6, 1, 25), 2)
    prior = pool_prior.fit_pool_prior([X], np.ones(1), labels, certainty, 2)
    ridge = Ridge(pool_prior.PENALTY).fit(X, (2 * labels - 1) * (2 * certainty - 1))
    assert prior.decide([X])[:, 0] == pytest.approx(ridge.predict(X), abs=0.01)


def test_a_class_that_the_posterior_is_less_sure_of_is_still_predicted():
    labels, texts, _ = reviews(400)
    case = case_of(labels, texts, answered=10, believed=labels)
    case.examples.posterior_certainty[:] = np.where(labels[:400], 0.55, 0.95)
    said = [one["label"] for one in train(case.examples).predict(case.items)]
    assert said.count("class 1") == pytest.approx(case.truth.count("class 1"), rel=0.2)


@pytest.mark.slow
def test_digits():
    features, labels = load_digits(return_X_y=True)
    order = np.random.default_rng(0).permutation(len(labels))
    case = case_of(labels[order], features=features[order], answered=100, believed=labels[order])
    assert case.accuracy(train(case.examples)) > 0.96


@pytest.mark.parametrize("telling", ["text", "features"])
def test_with_both_inputs_a_useless_one_does_not_drown_the_other(telling):
    labels, texts, _ = reviews(filler=0)
    features = np.random.default_rng(0).normal(size=(len(labels), 3))
    if telling == "features":
        features[:, 0] += 5 * labels
        texts = texts[::-1]
    case = case_of(labels, texts, features, answered=100)
    assert case.accuracy(train(case.examples)) > 0.93


def test_missing_values_blank_texts_and_empty_columns_are_learned_around():
    labels, features = blobs()
    features = np.column_stack([features, np.full(len(labels), np.nan), np.ones(len(labels))])
    features[::3, 1] = np.nan
    case = case_of(labels, [""] * len(labels), features)
    assert case.accuracy(train(case.examples)) > 0.95


def test_reliable_annotators_and_gold_settle_an_items_label():
    examples = case_of(*reviews()[:2], answered=0).examples
    examples.gold[1] = 0
    answers = [
        WeightedAnswer(0, 0, 0.6, "wrong"),
        WeightedAnswer(0, 0, 0.6),
        WeightedAnswer(0, 1, 0.95, " right "),
    ]
    examples = replace(examples, answers=[*answers, WeightedAnswer(1, 1, 0.99, "overruled")])
    rows = sorted(labelled_items(examples, np.random.default_rng(0)), key=lambda row: row.item)
    assert [(row.label, row.note) for row in rows] == [(1, "right"), (0, "")]
    assert rows[0].certainty == pytest.approx(19 / (19 + 1.5**2))


def test_unreliable_answers_weigh_less():
    labels, features = blobs()
    case = case_of(labels, features=features, answered=0)
    answers = [WeightedAnswer(i, int(labels[i]), 0.98) for i in range(20)]
    answers += [WeightedAnswer(i, 1 - int(labels[i]), 0.52) for i in range(20, 80)]
    trusted = [replace(answer, reliability=0.9) for answer in answers]
    weighed, equal = (train(replace(case.examples, answers=a)) for a in (answers, trusted))
    assert case.accuracy(weighed) > 0.8 > 0.2 > case.accuracy(equal)


@pytest.mark.slow
def test_nothing_of_a_fold_reaches_the_models_that_judge_it(monkeypatch):
    """Changing a fold's labels, notes and posterior leaves its held-out values as they were."""
    labels, texts, notes = reviews(filler=5)
    vectors = np.random.default_rng(0).normal(size=(len(labels), 2)).tolist()
    examples = case_of(labels, texts, None, 60, notes, vectors, labels.copy()).examples
    order = [row.item for row in labelled_items(examples, np.random.default_rng(0))]
    folds, seen, held_out_values = np.arange(60) % 5, [], Tuner.held_out_values
    monkeypatch.setattr(training, "deal_folds", lambda *_: folds)
    monkeypatch.setattr(
        Tuner, "held_out_values", lambda *args: seen.append(held_out_values(*args)) or seen[-1]
    )
    train(examples)
    for item in order[::5]:
        old = examples.answers[item]
        examples.answers[item] = replace(
            old, label=1 - old.label, note=texts[0], note_vector=[9, 9]
        )
        examples.posterior_labels[item] = 1 - old.label
    train(examples)
    before, after = np.array(seen[:3]), np.array(seen[3:])
    assert after[:, folds == 0] == pytest.approx(before[:, folds == 0], abs=1e-6)
    assert after[:, folds != 0] != pytest.approx(before[:, folds != 0], abs=1e-2)


def test_repeated_texts_with_random_labels_are_judged_at_chance():
    labels, texts, _ = reviews()
    labels[:200], texts[:200] = np.tile(labels[-50:], 4), texts[:50] * 4
    model = train(case_of(labels, texts, answered=200).examples)
    assert model.report["scores"][0]["accuracy"] < 0.7


@pytest.mark.slow
def test_the_searchs_items_give_estimates_but_no_measured_scores():
    labels, texts, notes = reviews()
    examples = case_of(labels, texts, notes=notes, believed=labels).examples
    asked = [replace(answer, drawn_at_random=answer.item < 5) for answer in examples.answers]
    report = train(replace(examples, answers=asked)).report
    assert report["scores"] == []
    assert "Its estimated accuracy is" in report["advice"][0]
    assert "not a fair sample" in report["summary"]


def test_scores_are_near_the_share_of_right_labels():
    labels, texts, _ = reviews(filler=6)
    case = case_of(labels, texts, answered=120)
    model = train(case.examples)
    mean_score = np.mean([one["score"] for one in model.predict(case.items)])
    assert mean_score == pytest.approx(case.accuracy(model), abs=0.08)


@pytest.mark.parametrize("answered", [2, 3, 7])
def test_a_handful_of_answers_is_enough_to_train(answered):
    labels, features = blobs(12, n_classes=4)
    case = case_of(labels, features=features, answered=answered, notes=["plain"] * len(labels))
    model = train(case.examples)
    assert case.accuracy(model) > 0.4
    assert "too few labels to tell what the notes bought" in model.report["summary"]


def test_labels_past_the_kernels_limit_and_a_pool_past_its_own_still_count(monkeypatch):
    monkeypatch.setattr(preparation, "MOST_KERNEL_ROWS", 40)
    monkeypatch.setattr(inputs, "MOST_VALUES", 150_000)
    labels, texts, _ = reviews(2000, filler=8)
    case = case_of(labels, texts, answered=400, believed=labels)
    model = train(case.examples)
    assert model.report["trained_on"]["labelled_items"] == 400
    assert 0 < model.report["trained_on"]["pool_labels"] < 1600
    assert case.accuracy(model) > 0.95


@pytest.mark.slow
def test_the_same_seed_gives_the_same_file():
    labels, texts, notes = reviews()
    examples = case_of(labels, texts, notes=notes, believed=labels).examples
    assert train(examples).to_bytes() == train(examples).to_bytes()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"answers": []}, "no item has a label"),
        (
            {"answers": [WeightedAnswer(0, 1, 0.9), WeightedAnswer(1, 1, 0.9)]},
            "one class only, 'class 1'",
        ),
        ({"texts": None}, "no text or features"),
        ({"texts": [" "] * 300}, "no text or features"),
        (
            {
                "answers": [
                    WeightedAnswer(0, 0, 0.9, None, [1]),
                    WeightedAnswer(1, 1, 0.9, None, [1, 2]),
                ]
            },
            "length",
        ),
        (
            {"answers": [WeightedAnswer(0, 0, 0.9, None, [np.nan]), WeightedAnswer(1, 1, 0.9)]},
            "finite",
        ),
    ],
)
def test_a_run_that_cannot_go_on_says_why(changes, message):
    labels, texts, _ = reviews()
    with pytest.raises(LearningError, match=message):
        train(replace(case_of(labels, texts, believed=labels).examples, **changes))


@pytest.mark.slow
def test_hundreds_of_classes_are_learned_from_the_pool():
    labels = np.arange(1600) % 400
    case = case_of(labels, [f"part {label}" for label in labels], answered=6, believed=labels)
    model = train(case.examples)
    assert model.report["trained_on"]["pool_labels"] == 1194
    assert case.accuracy(model) > 0.95
