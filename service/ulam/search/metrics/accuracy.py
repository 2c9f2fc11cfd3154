"""The share of the items that a hypothesis labels rightly."""

from dataclasses import dataclass

import numpy as np

from ulam.arrays import Floats
from ulam.search.metrics.base import Counts, Slopes


@dataclass(frozen=True)
class Accuracy:
    def scores(self, counts: Counts) -> Floats:
        return np.asarray(counts.hits.sum(0) / np.maximum(counts.labelled.sum(0), 1))

    def slopes(self, counts: Counts, tied: bool = False) -> Slopes:
        earned = np.ones_like(counts.hits) / np.maximum(counts.labelled.sum(0), 1)
        return Slopes(earned, 0 * earned)
