"""A hypothesis earns an item by giving it the class that people give it."""

import math
from typing import Any

import numpy as np

from ulam.arrays import Floats, Indices, Mask, Votes
from ulam.claims.duels import MOST_TRUST
from ulam.claims.scoring import Names, Table
from ulam.search.metrics.f_measure import PRECISION, FMeasure
from ulam.search.pool import Pool, votes_at


class Agreement:
    most_trust = MOST_TRUST

    def __init__(self, votes: Votes, cell_of: Indices) -> None:
        self._votes, self._cell_of = votes, cell_of
        self.n_units = self.n_items = len(cell_of)
        self.n_hypotheses = votes.shape[1]

    def read(self, classes: Votes) -> Votes:
        """Votes or labels, as they are compared."""
        return classes

    def _sides(self, leader: int, rivals: Indices, units: Indices) -> tuple[Votes, Votes]:
        cells = self._cell_of[units]
        ours, theirs = self._votes[cells, leader, None], votes_at(self._votes, cells, rivals)
        return self.read(ours), self.read(theirs)

    def bounds(self, leader: int, rivals: Indices, units: Indices) -> tuple[Table, Table]:
        ours, theirs = self._sides(leader, rivals, units)
        differs = (ours != theirs).view(np.int8)
        return -differs, differs

    def gains(self, leader: int, rivals: Indices, units: Indices, labels: Indices) -> Table:
        ours, theirs = self._sides(leader, rivals, units)
        said = self.read(labels[:, None].astype(self._votes.dtype))
        return np.asarray((theirs == said).view(np.int8) - (ours == said).view(np.int8))

    def too_far(self, tolerance: float) -> float:
        return math.floor(tolerance * self.n_items + 1e-9) + 1

    def scored(self, hypothesis: int) -> Mask:
        return np.ones(self.n_units, bool)

    def credit(self, hypothesis: int, units: Indices, labels: Indices) -> Floats:
        return np.asarray(self._votes[self._cell_of[units], hypothesis] == labels, float)

    def predictions(self, hypothesis: int) -> list[int]:
        return list(self._votes[self._cell_of, hypothesis].tolist())

    def to_json(self, names: Names) -> dict[str, Any]:
        return {}


class ClassAgreement(Agreement):
    """For a metric by class. Where that is of one class, gains are on "this class or not"."""

    def __init__(self, pool: Pool, metric: FMeasure) -> None:
        super().__init__(pool.votes, pool.cell_of)
        self.pool, self.metric = pool, metric

    def read(self, classes: Votes) -> Votes:
        marks: Votes = (classes == self.metric.label).view(np.int8)
        return marks

    def scored(self, hypothesis: int) -> Mask:
        if self.metric.label is not None and self.metric.recall_weight == PRECISION:
            return np.asarray(self._votes[self._cell_of, hypothesis] == self.metric.label)
        return super().scored(hypothesis)

    def to_json(self, names: Names) -> dict[str, Any]:
        assert self.metric.label is not None
        return {"metric": f"{self.metric.name}:{names.classes[self.metric.label]}"}
