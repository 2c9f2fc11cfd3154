"""A hypothesis earns an item by writing an output that people find right."""

import hashlib
import math
from typing import Any

import numpy as np

from ulam.arrays import Floats, Indices, Mask
from ulam.claims.scoring import Names, Table
from ulam.kinds.grade.pool import RIGHT, GradedPool
from ulam.search.pool import votes_at


class Authorship:
    def __init__(self, pool: GradedPool) -> None:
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
        return np.asarray(self._sides(leader, rivals, units) * (labels[:, None] == RIGHT))

    def too_far(self, tolerance: float) -> float:
        return math.floor(tolerance * self.n_items + 1e-9) + 1

    def scored(self, hypothesis: int) -> Mask:
        return np.asarray(self._pool.votes[self._pool.cell_of, hypothesis] == RIGHT)

    def credit(self, hypothesis: int, units: Indices, labels: Indices) -> Floats:
        return np.asarray(labels == RIGHT, float)

    def predictions(self, hypothesis: int) -> list[int]:
        written, predictions = np.flatnonzero(self.scored(hypothesis)), np.full(self.n_items, -1)
        predictions[self._pool.item_of[written]] = written
        return list(predictions.tolist())

    def to_json(self, names: Names) -> dict[str, Any]:
        digests = (hashlib.sha256(text.encode()).hexdigest() for text in names.outputs)
        return {"outputs": list(zip(self._pool.item_of.tolist(), digests, strict=True))}
