"""Combines each item's answers into one label, one weight and one note.

An answer's weight is its annotator's log odds of being right, as in Nitzan and Paroush (1982),
"Optimal Decision Rules in Uncertain Dichotomous Choice Situations". With more than two classes,
mistakes are taken to fall evenly on the others.
"""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from ulam.learn.examples import Array, LearningError, TrainingSet, WeightedAnswer

LEAST_WEIGHT = 0.02
GOLD_RELIABILITY = 0.999


@dataclass(frozen=True)
class Labelled:
    """An item with a label from people.

    `certainty` is the chance that the label is right by the answers alone. The notes are those of
    the answers that gave this label. A `fair` item is part of a fair sample of the pool.
    """

    item: int
    label: int
    certainty: float
    fair: bool
    note: str
    note_vector: Array | None


def labelled_items(examples: TrainingSet, rng: np.random.Generator) -> list[Labelled]:
    """The items that have answers or a gold label, shuffled."""
    _check_note_vectors(examples.answers)
    answers: dict[int, list[WeightedAnswer]] = defaultdict(list)
    for answer in examples.answers:
        answers[answer.item].append(answer)
    items = np.union1d(np.flatnonzero(examples.gold >= 0), list(answers)).astype(int)
    census = len(items) == len(examples.gold)
    rows = [
        _settle(item, answers[item], examples, census, rng)
        for item in rng.permutation(items).tolist()
    ]
    seen = {row.label for row in rows}
    if not seen:
        raise LearningError("There is nothing to learn from yet: no item has a label.")
    if len(seen) == 1:
        raise LearningError(
            f"The labels so far are of one class only, {examples.classes[seen.pop()]!r}. "
            "A model needs labels of two classes or more."
        )
    return rows


def above_chance(certainty: Array, n_classes: int) -> Array:
    """Certainty rescaled so that a guess is (nearly) 0 and a sure label is 1."""
    return np.asarray((n_classes * certainty - 1) / (n_classes - 1)).clip(LEAST_WEIGHT, 1)


def _settle(
    item: int,
    answers: list[WeightedAnswer],
    examples: TrainingSet,
    census: bool,
    rng: np.random.Generator,
) -> Labelled:
    n_classes = len(examples.classes)
    if examples.gold[item] >= 0:
        label, certainty = int(examples.gold[item]), 1.0
    else:
        log_odds = np.zeros(n_classes)
        for answer in answers:
            right = min(max(answer.reliability, 1 / n_classes + 1e-3), GOLD_RELIABILITY)
            log_odds[answer.label] += np.log(right * (n_classes - 1) / (1 - right))
        label = int(rng.choice(np.flatnonzero(log_odds == log_odds.max())))
        certainty = float(1 / np.exp(log_odds - log_odds[label]).sum())
    agreeing = [answer for answer in answers if answer.label == label]
    notes = dict.fromkeys(answer.note.strip() for answer in agreeing if answer.note)
    vectors = [answer.note_vector for answer in agreeing if _width(answer)]
    return Labelled(
        item,
        label,
        certainty,
        fair=census or any(answer.drawn_at_random for answer in answers),
        note="\n".join(filter(None, notes)),
        note_vector=np.array(vectors, float).mean(axis=0) if vectors else None,
    )


def _width(answer: WeightedAnswer) -> int:
    return 0 if answer.note_vector is None else len(answer.note_vector)


def _check_note_vectors(answers: list[WeightedAnswer]) -> None:
    widths = sorted({_width(answer) for answer in answers} - {0})
    if len(widths) > 1:
        raise LearningError(
            f"The notes' vectors differ in length: some have {widths[0]} numbers and some "
            f"{widths[-1]}. Correct those answers so that all have the same length."
        )
    if not all(np.isfinite(np.array(a.note_vector, float)).all() for a in answers if _width(a)):
        raise LearningError("A note's vector holds a value that is not a finite number.")
