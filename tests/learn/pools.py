"""Generated pools to train on."""

from dataclasses import dataclass, replace

import numpy as np

from ulam.learn.examples import Candidates, TrainingSet, WeightedAnswer

HELD_OUT = 400


@dataclass
class Case:
    examples: TrainingSet
    items: list
    truth: list
    votes: list | None = None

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
        None if believed is None else Candidates(["model-7"], believed[:n, None], 0),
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


def voters(labels, accuracies, seed=0):
    """Items × candidates, each right with its own chance and wrong at random."""
    rng, n_classes = np.random.default_rng(seed), labels.max() + 1
    shape = len(labels), len(accuracies)
    wrong = rng.random(shape) > np.array(accuracies)
    return (labels[:, None] + wrong * rng.integers(1, n_classes, shape)) % n_classes


def with_voters(labels, texts, votes, answered=100, costs=None):
    """The first candidate is the winner, and the pool's inferred labels are the majority's."""
    believed = np.array([np.bincount(row[row >= 0], minlength=1).argmax() for row in votes])
    case, n = case_of(labels, texts, answered=answered, believed=believed), len(labels) - HELD_OUT
    names = [f"m{number}" for number in range(votes.shape[1])]
    candidates = Candidates(names, votes[:n], 0, costs and np.array(costs, float))
    answers = [replace(answer, reliability=0.99) for answer in case.examples.answers]
    case.examples = replace(case.examples, candidates=candidates, answers=answers)
    classes = [*case.examples.classes, None]
    case.votes = [
        {name: classes[v] for name, v in zip(names, row, strict=True)} for row in votes[n:]
    ]
    return case
