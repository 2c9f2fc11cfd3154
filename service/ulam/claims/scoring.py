"""All that a claim may know of a kind of job: what labels are worth to hypotheses.

A *unit* is what one question is about, such as an item to classify or an output to grade. A
hypothesis's score is the sum of its credit over the units, divided by the number of items.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from ulam.arrays import Floats, Indices, Mask

Table = NDArray[Any]  # units × rivals, in the narrowest type that holds the numbers
MOST_CELLS = 1 << 22  # in one table


class Names(NamedTuple):
    job: str
    items: Sequence[str]
    hypotheses: Sequence[str]
    classes: Sequence[str]
    outputs: Sequence[str] = ()  # the texts, where predictions are free text


class Terms(NamedTuple):
    """What is to be shown: that no rival is more than the tolerance ahead of the leader."""

    leader: int
    rivals: Indices
    risk: float
    tolerance: float = 0.0


Shows = Callable[[float], bool]  # whether a duel shows that at this tolerance


class Scoring(Protocol):
    """A *gain* is a rival's credit for a unit less the leader's, and lies from -1 to 1."""

    n_units: int
    n_items: int
    n_hypotheses: int
    most_trust: int  # in a guess at a label, in percent

    def bounds(self, leader: int, rivals: Indices, units: Indices) -> tuple[Table, Table]:
        """The least and the most gain that any label gives. They are equal where none matters."""

    def gains(self, leader: int, rivals: Indices, units: Indices, labels: Indices) -> Table:
        """With one label for each of these units."""

    def too_far(self, tolerance: float) -> float:
        """The least total gain that puts a rival more than the tolerance ahead."""

    def scored(self, hypothesis: int) -> Mask:
        """The units that can earn this hypothesis anything."""

    def credit(self, hypothesis: int, units: Indices, labels: Indices) -> Floats:
        """From 0 to 1, for each of these scored units."""

    def predictions(self, hypothesis: int) -> list[int]:
        """One for each item, as a certificate's file has them."""

    def to_json(self, names: Names) -> dict[str, Any]:
        """What else that file needs to work out the gains."""


def gain_range(
    scoring: Scoring, leader: int, rivals: Indices, units: Indices, labels: Indices
) -> tuple[Table, Table]:
    """The least and the most that each rival gains. Only a missing label leaves that open."""
    low, high = scoring.bounds(leader, rivals, units)
    gains, labelled = scoring.gains(leader, rivals, units, labels.clip(0)), labels[:, None] >= 0
    return np.where(labelled, gains, low), np.where(labelled, gains, high)


def deciding(scoring: Scoring, leader: int, rivals: Indices, units: Indices) -> Mask:
    """Which of these units have a label that matters between the leader and any of the rivals."""
    matters = np.zeros(len(units), bool)
    for block in blocks(len(units), len(rivals)):
        low, high = scoring.bounds(leader, rivals, units[block])
        matters[block] = (low < high).any(1)
    return matters


def blocks(count: int, width: int) -> list[slice]:
    """Slices of `count` rows, each small enough for one table of that width."""
    step = max(MOST_CELLS // max(width, 1), 1)
    return [slice(start, start + step) for start in range(0, count, step)]


def lacking_labels(
    scoring: Scoring, terms: Terms, order: Indices, labels: Indices
) -> Iterator[Indices]:
    """The deciding units that have no label, in this order, a few at a time."""
    lacking, count = order[labels[order] < 0], 256
    while len(units := lacking[:count]):  # the first few are usually enough
        yield units[deciding(scoring, terms.leader, terms.rivals, units)]
        lacking, count = lacking[count:], 8 * count
