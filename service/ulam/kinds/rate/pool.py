"""Outputs to rate: a unit for each distinct output of an item."""

import copy
import zlib

import numpy as np

from ulam.arrays import Floats, Indices
from ulam.search.outputs import DistinctOutputs, OutputFacts, OutputPool
from ulam.search.pool import Pool
from ulam.search.rubric import Rubric

FAR_APART = 0.5  # of the scale: two ratings of one output that differ this much are a dispute


class RatedPool(OutputPool):
    averages = True

    def __init__(self, outputs: DistinctOutputs, rubric: Rubric, facts: OutputFacts | None) -> None:
        super().__init__(outputs, None, facts)
        self.rubric, self.n_classes = rubric, len(rubric.classes)
        self.fingerprint += zlib.crc32(repr((rubric.low, rubric.high, rubric.criteria)).encode())

    def part(self, items: Indices) -> tuple[Pool, Indices]:
        outputs, units = self._outputs_of(items)
        return RatedPool(outputs, self.rubric, self.facts.part(units)), units

    def on(self, criterion: str) -> Pool:
        pool = copy.copy(self)
        pool.rubric = self.rubric.only(criterion)
        return pool

    def values(self, labels: Indices) -> Floats:
        return self.rubric.values(labels)

    def classes_of(self, labels: Indices) -> Indices:
        return self.rubric.classes_of(labels)

    def agreed(self, table: Indices, n_units: int) -> Indices:
        return self.rubric.agreed(table[0], table[1], n_units)

    def conflicts(self, units: Indices, labels: Indices) -> Floats:
        """On any one criterion."""
        shares = self.rubric.steps(labels) / (self.rubric.radix - 1)
        start = np.flatnonzero(np.diff(units, prepend=-1))
        apart = (np.maximum.reduceat(shares, start) - np.minimum.reduceat(shares, start)).max(1)
        return np.asarray(apart * (apart >= FAR_APART))
