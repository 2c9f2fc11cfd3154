"""A hypothesis earns an item by writing an output that people find right."""

import hashlib
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ulam.arrays import Floats, Indices, Mask
from ulam.claims.duels import MOST_TRUST
from ulam.claims.scoring import Names, Table
from ulam.search.outputs import OutputPool
from ulam.search.pool import votes_at


class Authorship:
    most_trust = MOST_TRUST

    def __init__(self, pool: OutputPool) -> None:
        self._pool = pool
        self.n_units, self.n_items = pool.n_units, pool.n_items
        self.n_hypotheses = pool.n_hypotheses

    def _sides(self, leader: int, rivals: Indices, units: Indices) -> Table:
        """1 where only the rival wrote the output, and -1 where only the leader did."""
        votes, cells = self._pool.votes, self._pool.cell_of[units]
        return np.asarray(votes_at(votes, cells, rivals) - votes[cells, leader, None])

    def bounds(self, leader: int, rivals: Indices, units: Indices) -> tuple[Table, Table]:
        sides = self._sides(leader, rivals, units)
        return np.minimum(sides, 0), np.maximum(sides, 0)

    def gains(self, leader: int, rivals: Indices, units: Indices, labels: Indices) -> Table:
        return np.asarray(self._sides(leader, rivals, units) * self._earned(labels)[:, None])

    def _earned(self, labels: Indices) -> Table:
        return np.asarray(labels == 1)

    def too_far(self, tolerance: float) -> float:
        return math.floor(tolerance * self.n_items + 1e-9) + 1

    def scored(self, hypothesis: int) -> Mask:
        return np.asarray(self._pool.votes[self._pool.cell_of, hypothesis] == 1)

    def credit(self, hypothesis: int, units: Indices, labels: Indices) -> Floats:
        return np.asarray(self._earned(labels), float)

    def predictions(self, hypothesis: int) -> list[int]:
        written, predictions = np.flatnonzero(self.scored(hypothesis)), np.full(self.n_items, -1)
        predictions[self._pool.item_of[written]] = written
        return list(predictions.tolist())

    def to_json(self, names: Names) -> dict[str, Any]:
        return {"outputs": digests(self._pool.item_of, names.outputs)}


def digests(item_of: Indices, texts: Sequence[str]) -> list[tuple[int, str]]:
    hashes = (hashlib.sha256(text.encode()).hexdigest() for text in texts)
    return list(zip(item_of.tolist(), hashes, strict=True))
