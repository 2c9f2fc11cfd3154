"""Simulated annotators, and what they would have cost if asked about random items."""

from collections.abc import Iterator
from itertools import cycle

import numpy as np

from ulam.cli.demo.digits import Digits
from ulam.notebook import Search

ERROR_RATES = {"simulated-careful": 0.02, "simulated-average": 0.05, "simulated-hasty": 0.15}
# Confidence is read this often in a random run, which is credited with the earlier answer count.
CHECK_EVERY = 10


class SimulatedAnnotators:
    """Each annotator's reading of a digit is fixed, so all strategies meet the same mistakes."""

    def __init__(self, digits: Digits, seed: int) -> None:
        rng, truth = np.random.default_rng([seed, 1]), digits.truth
        self._readings = {
            name: (truth + (rng.random(len(truth)) < rate) * rng.integers(1, 10, len(truth))) % 10
            for name, rate in ERROR_RATES.items()
        }
        typical = np.array([digits.pixels[truth == digit].mean(axis=0) for digit in range(10)])
        self._resembles = ((digits.pixels[:, None] - typical) ** 2).sum(axis=2).argmin(axis=1)

    def label(self, annotator: str, item: int) -> int:
        return int(self._readings[annotator][item])

    def note(self, annotator: str, item: int) -> str:
        """Says how hard the digit is, which is what SVM+ can learn from."""
        if self._resembles[item] == self.label(annotator, item):
            return "clearly written, the usual shape"
        return f"hard to read, could be {self._resembles[item]}"


def random_runs(
    digits: Digits, annotators: SimulatedAnnotators, confidence: float, tolerance: float, runs: int
) -> Iterator[float]:
    """The answers that random labelling takes to be as sure, under the job's own stopping rule.

    Each digit is labelled once, by the annotators in turn. A run that labels them all and is
    still unsure counts as infinite.
    """
    for run in range(runs):
        search = Search(digits.predictions, n_classes=10, tolerance=tolerance, seed=run)
        order = np.random.default_rng(run).permutation(len(digits.truth)).tolist()
        for done, (item, name) in enumerate(zip(order, cycle(ERROR_RATES)), 1):
            search.tell(item, annotators.label(name, item), annotator=name)
            if done % CHECK_EVERY == 0 and search.confidence >= confidence:
                yield done - CHECK_EVERY + 1
                break
        else:
            yield float("inf")
