"""Generated pools to train on."""

from dataclasses import dataclass

import numpy as np

from ulam.learn.examples import TrainingSet, WeightedAnswer

HELD_OUT = 400


@dataclass
class Case:
    examples: TrainingSet
    items: list
    truth: list

    def accuracy(self, model):
        return np.mean([one["label"] for one in model.predict(self.items)] == np.array(self.truth))


def case_of(
    labels, texts=None, features=None, answered=60, notes=None, vectors=None, believed=None
):
    """The last rows are held out, and the first are answered correctly, as if drawn at random."""
    n, classes = len(labels) - HELD_OUT, [f"class {k}" for k in range(labels.max() + 1)]
    answers = [
        WeightedAnswer(i, int(labels[i]), 0.9, notes and notes[i], vectors and vectors[i], True)
        for i in range(answered)
    ]
    examples = TrainingSet(
        classes,
        texts and texts[:n],
        None if features is None else features[:n],
        [] if features is None else [f"x{j}" for j in range(features.shape[1])],
        np.full(n, -1) if believed is None else believed[:n],
        np.full(n, 0.9),
        np.full(n, -1),
        answers,
        None if believed is None else "model-7",
        None if believed is None else believed[:n],
    )
    items = [
        {"text": texts and texts[i], "features": None if features is None else features[i].tolist()}
        for i in range(n, len(labels))
    ]
    return Case(examples, items, [classes[label] for label in labels[n:]])


def reviews(n=300, filler=25, seed=0):
    """Labels, texts with two telling words among the filler, and notes that quote those words."""
    rng = np.random.default_rng(seed)
    words = np.array(["".join(rng.choice(list("abcdefghijklmnop"), 5)) for _ in range(300)])
    labels = rng.integers(2, size=n + HELD_OUT)
    telling = [words[20 * label + rng.integers(20, size=2)] for label in labels]
    texts = [" ".join(rng.permutation([*own, *rng.choice(words[40:], filler)])) for own in telling]
    return labels, texts, [" ".join(own) for own in telling]


def blobs(n=300, n_classes=2, seed=0):
    """Labels and three features on very different scales, of which the first two tell."""
    rng = np.random.default_rng(seed)
    labels = np.arange(n + HELD_OUT) % n_classes
    angles = 2 * np.pi * labels / n_classes
    centres = 3 * np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])
    return labels, (centres + rng.normal(size=centres.shape)) * [1e-3, 1, 1e6] + [0, 0, 1e9]
