"""Pairs of outputs as units. They are too many to list, so a pair's number is computed.

A *question* is a pair in the order shown, and its answer one of `CLASSES`. Those are what is
stored. A *unit* has the lower output first, and its label is that output's share of the vote.
"""

from typing import Any, TypeVar

import numpy as np

from ulam.arrays import Floats, Indices
from ulam.verify import OUTPUT_BITS, VOTE_STEPS

CLASSES = "first", "second", "tie"
FIRST, SECOND, TIE = range(3)
_SHARES = VOTE_STEPS, 0, VOTE_STEPS // 2  # of the first, by class

Numbers = TypeVar("Numbers", int, Indices)


def question_of(first: Numbers, second: Numbers) -> Numbers:
    """A second of -1 is no output, which loses without being asked about."""
    return first + ((second + 1) << OUTPUT_BITS)


def outputs_of(questions: Numbers) -> tuple[Numbers, Numbers]:
    return questions & ((1 << OUTPUT_BITS) - 1), (questions >> OUTPUT_BITS) - 1


def units_between(ours: Indices, theirs: Indices) -> Indices:
    low, high = np.minimum(ours, theirs), np.maximum(ours, theirs)
    return np.where(low < 0, high, question_of(low, high))


def label_of(answer: int, swapped: bool) -> int:
    """Its last bit says whether the higher output was shown first."""
    return 2 * (VOTE_STEPS - _SHARES[answer] if swapped else _SHARES[answer]) + swapped


def shares(labels: Indices) -> Floats:
    return (labels >> 1) / VOTE_STEPS


def as_shown(units: Indices, labels: Indices) -> tuple[Any, Any, Floats]:
    """The first outputs, the second, and the votes: 1 for the first and -1 for the second."""
    (low, high), swapped, votes = outputs_of(units), labels & 1 == 1, 2 * shares(labels) - 1
    return (
        np.where(swapped, high, low),
        np.where(swapped, low, high),
        np.where(swapped, -votes, votes),
    )
