"""How much real notes help the job's model at 100 labels, against a tuned SVM on the same features.

python -m benchmarks.learning.notes DATA/notes [--runs 20] [--features tfidf] [--parts]

--parts shows instead which use of the notes brings the gain.
"""

import argparse
import json
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.learning.common import (
    accuracy,
    mean_and_error,
    tuned_svm_accuracy,
    verdict,
    without_hypotheses,
)
from ulam.learn.examples import WeightedAnswer
from ulam.learn.machines import Recipe
from ulam.learn.preparation import prepare
from ulam.learn.scores import best_classes
from ulam.learn.training import train
from ulam.learn.tuning import SVM_PLUS, Tuner, deal_folds

TARGETS = {"film_rationales": 3.0, "amazon_titles": 1.0, "esnli": -0.5}
LABELS, POOL, TEST = 100, 300, 600
# What the search assumes of an annotator of whom it knows nothing.
RELIABILITY = 0.85
# Small values of C are here because SVM+ differs from an SVM only where some slack is needed.
COSTS, PENALTIES = (0.1, 0.3, 1, 4), (0.03, 0.3, 3)


def sample(rows, seed):
    """A training set, and the test texts with their labels."""
    classes = sorted({row["label"] for row in rows})
    rows = [rows[n] for n in np.random.default_rng(seed).permutation(len(rows))[: POOL + TEST]]
    texts, labels = [row["text"] for row in rows], [classes.index(row["label"]) for row in rows]
    answers = [
        WeightedAnswer(n, labels[n], RELIABILITY, rows[n]["note"], None, True)
        for n in range(LABELS)
    ]
    return without_hypotheses(classes, texts[:POOL], answers), (texts[POOL:], labels[POOL:])


def run(examples, test, text_features, seed):
    model = train(examples, text_features=text_features, seed=seed)
    labels = [answer.label for answer in examples.answers]
    baseline = tuned_svm_accuracy(model, examples.texts[:LABELS], labels, *test)
    return accuracy(model, *test), baseline, model.method == "svm+"


def run_parts(examples, test, text_features, seed):
    """For each use of the notes, the accuracy of the job's own machines at each setting."""
    prepared = prepare(examples, text_features, np.random.default_rng(seed))
    material, (texts, truth) = prepared.material, test
    blocks = [encoder.encode(texts) for encoder in prepared.inputs.encoders]

    def accuracy_at(recipe):
        fit = material.fit(recipe, np.arange(LABELS))
        weights, intercepts = prepared.weights(recipe, fit, prepared.prior)
        values = intercepts + sum(block @ own for block, own in zip(blocks, weights, strict=True))
        return 100 * np.mean(best_classes(values) == truth)

    certainty = np.array([row.certainty for row in prepared.rows])
    folds = deal_folds(material.labels, material.kernels["all"][:LABELS, :LABELS])
    tuned = Tuner(material, certainty, folds).choose(SVM_PLUS)
    grid = [Recipe("all", False, C, penalty * C) for C in COSTS for penalty in PENALTIES]
    recipes = {
        "SVM": [Recipe("all", False, C) for C in COSTS],
        "SVM+ alone": grid,
        "SVM+ shuffled": [replace(recipe, shuffled=True) for recipe in grid],
        "evidence alone": [replace(tuned, slack_penalty=None)],
        "both": [tuned],
    }
    return {part: list(map(accuracy_at, settings)) for part, settings in recipes.items()}


def print_whole(name, runs):
    model, svm, plus = np.transpose(runs)
    met = (model - svm).mean() >= TARGETS[name]
    print(
        f"{name}: model {model.mean():.1f}, SVM {svm.mean():.1f}, SVM+ served {plus.mean():.0%}, "
        f"gain {mean_and_error(model - svm)} (target ≥ {TARGETS[name]:+.1f}, {verdict(met)})"
    )


def print_parts(name, runs):
    """A part with a grid takes the setting that tested best, which is in its favour."""
    by_setting = {part: np.transpose([one[part] for one in runs]) for part in runs[0]}
    best = {part: max(settings, key=np.mean) for part, settings in by_setting.items()}
    svm = best.pop("SVM")
    gains = ", ".join(f"{part} {mean_and_error(own - svm)}" for part, own in best.items())
    real = mean_and_error(best["SVM+ alone"] - best["SVM+ shuffled"])
    print(f"{name}: SVM {svm.mean():.1f}; over it, {gains}; real over shuffled notes {real}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--runs", type=int, default=20)
    parser.add_argument("--features", default="tfidf", choices=["tfidf", "auto", "embeddings"])
    parser.add_argument("--parts", action="store_true")
    options = parser.parse_args()
    measure, report = (run_parts, print_parts) if options.parts else (run, print_whole)
    for name in TARGETS:
        with (options.folder / f"{name}.jsonl").open(encoding="utf-8") as file:
            rows = [json.loads(line) for line in file]
        seeds = range(options.runs)
        report(name, [measure(*sample(rows, seed), options.features, seed) for seed in seeds])


if __name__ == "__main__":
    main()
