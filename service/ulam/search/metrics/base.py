"""What a metric must provide."""

from typing import Protocol

from ulam.search.arrays import Floats, Indices, Votes


class Metric(Protocol):
    """A score from 0 to 1, higher being better, in which an abstention earns nothing."""

    def scores(self, predictions: Votes, labels: Indices) -> Floats:
        """Each column's score, given a label for every row."""
