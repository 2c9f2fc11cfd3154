"""A full training run on a large generated text pool, against one TF-IDF and LinearSVC fit.

python -m benchmarks.learning.large_pool [--items 100000] [--words 25] [--classes 2]
"""

import argparse

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from benchmarks.learning.common import accuracy, peak_gigabytes, timed, verdict
from ulam.learn.examples import TrainingSet, WeightedAnswer
from ulam.learn.training import train

ANSWERS, TEST, VOCABULARY = 1000, 5000, 50_000


def draw_texts(count, length, n_classes, rng):
    """Zipf-distributed made-up words, among which a few lean to a class. A note quotes those."""
    letters = np.array(list("abcdefghijklmnopqrstuvwxyz"))
    words = np.array(
        ["".join(rng.choice(letters, rng.integers(2, 9))) for _ in range(VOCABULARY)], object
    )
    common = np.cumsum(1 / np.arange(1, VOCABULARY + 1))
    labels, texts, notes = rng.integers(n_classes, size=count), [], []
    for label in labels:
        filler = np.searchsorted(common, rng.random(rng.poisson(length - 4)) * common[-1])
        leanings = np.where(rng.random(4) < 0.75, label, rng.integers(n_classes, size=4))
        telling = 100 + n_classes * (rng.random(4) ** 3 * 1000).astype(int) + leanings
        texts.append(" ".join(words[rng.permutation(np.append(filler, telling))]))
        notes.append(" ".join(words[telling[leanings == label]]))
    return texts, labels, notes


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--items", type=int, default=100_000)
    parser.add_argument("--words", type=int, default=25, help="in an average text")
    parser.add_argument("--classes", type=int, default=2)
    options = parser.parse_args()
    n, n_classes, rng = options.items, options.classes, np.random.default_rng(0)
    texts, truth, notes = draw_texts(n + TEST, options.words, n_classes, rng)

    def noisy(error):
        return np.where(rng.random(n) < error, rng.integers(n_classes, size=n), truth[:n])

    posterior, said = noisy(0.3), noisy(0.2)
    answers = [
        WeightedAnswer(i, int(said[i]), 0.9, notes[i], None, i % 2 == 0) for i in range(ANSWERS)
    ]
    classes, certainty = [str(k) for k in range(n_classes)], np.full(n, 0.7 + 0.3 / n_classes)
    examples = TrainingSet(
        classes, texts[:n], None, [], posterior, certainty, np.full(n, -1), answers
    )
    model, seconds = timed(train, examples)
    peak = peak_gigabytes()
    peer, baseline = timed(make_pipeline(TfidfVectorizer(), LinearSVC()).fit, texts[:n], posterior)
    print(model.report["summary"])
    print(f"Ulam:     {seconds:5.1f} s, {accuracy(model, texts[n:], truth[n:]):.1f} % right")
    print(f"Baseline: {baseline:5.1f} s, {100 * peer.score(texts[n:], truth[n:]):.1f} % right")
    print(f"Ratio {seconds / baseline:.1f} (target ≤ 30 {verdict(seconds <= 30 * baseline)})")
    print(f"Peak {peak:.2f} GB (target < 2 {verdict(peak < 2)})")


if __name__ == "__main__":
    main()
