"""Precision, recall and F1, of one class or as a mean over the classes."""

from dataclasses import dataclass

import numpy as np

from ulam.arrays import Floats
from ulam.search.metrics.base import Counts, Slopes

PRECISION, F1, RECALL = 0.0, 0.5, 1.0


@dataclass(frozen=True)
class FMeasure:
    """A class's hits ÷ a weighted mean of how often it is the label and how often predicted.

    It is 0 where the divisor is 0, and a mean leaves such classes out, as scikit-learn's does.
    """

    recall_weight: float
    label: int | None = None  # None: the mean over the classes

    @property
    def name(self) -> str:
        return {PRECISION: "precision", F1: "f1", RECALL: "recall"}[self.recall_weight]

    def scores(self, counts: Counts) -> Floats:
        return np.asarray((self.slopes(counts).earned * counts.hits).sum(0))

    def slopes(self, counts: Counts, tied: bool = False) -> Slopes:
        weight = self.recall_weight
        size = weight * counts.labelled + (1 - weight) * counts.predicted
        present = np.minimum(size / F1, 1)  # F1 has the least size that is not 0
        if self.label is not None:
            present[np.arange(len(size)) != self.label] = 0
        size = np.maximum(size, F1)
        part, ratio = present / np.maximum(present.sum(0), 1), counts.hits / size
        earned = part / size
        if tied:  # the smallest classes are the least certain, so they make up the difference
            score = (part * ratio).sum(0)
            ratio = ratio + (score.max() - score) * earned / ((part * earned).sum(0) + 1e-30)
        return Slopes(earned, earned * weight * ratio)
