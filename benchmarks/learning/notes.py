"""What real notes buy the job's model at 100 labels, over a tuned SVM on the same features.

python -m benchmarks.learning.notes DATA/notes [--runs 20] [--features tfidf]
"""

import argparse
import json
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
from ulam.learn.training import train

TARGETS = {"film_rationales": 3.0, "amazon_titles": 1.0, "esnli": -0.5}
LABELS, POOL, TEST = 100, 300, 600
# What the search assumes of an annotator of whom it knows nothing.
RELIABILITY = 0.85


def run(rows, text_features, seed):
    classes = sorted({row["label"] for row in rows})
    rows = [rows[n] for n in np.random.default_rng(seed).permutation(len(rows))[: POOL + TEST]]
    texts, labels = [row["text"] for row in rows], [classes.index(row["label"]) for row in rows]
    answers = [
        WeightedAnswer(n, labels[n], RELIABILITY, rows[n]["note"], None, True)
        for n in range(LABELS)
    ]
    examples = without_hypotheses(classes, texts[:POOL], answers)
    model = train(examples, text_features=text_features, seed=seed)
    test = texts[POOL:], labels[POOL:]
    baseline = tuned_svm_accuracy(model, texts[:LABELS], labels[:LABELS], *test)
    return accuracy(model, *test), baseline, model.method == "svm+"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--runs", type=int, default=20)
    parser.add_argument("--features", default="tfidf", choices=["tfidf", "auto", "embeddings"])
    options = parser.parse_args()
    print(f"{'set':17}{'model':>6}{'SVM':>6}{'gain':>13}{'served SVM+':>13}  target")
    for name, target in TARGETS.items():
        with (options.folder / f"{name}.jsonl").open(encoding="utf-8") as file:
            rows = [json.loads(line) for line in file]
        seeds = range(options.runs)
        model, svm, plus = np.transpose([run(rows, options.features, seed) for seed in seeds])
        print(
            f"{name:17}{model.mean():6.1f}{svm.mean():6.1f}{mean_and_error(model - svm):>13}"
            f"{plus.mean():13.0%}  ≥ {target:+.1f} {verdict((model - svm).mean() >= target)}",
            flush=True,
        )


if __name__ == "__main__":
    main()
