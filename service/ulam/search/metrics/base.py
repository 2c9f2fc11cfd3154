"""What a metric must provide. Each is a function of three counts for each class."""

from typing import NamedTuple, Protocol

import numpy as np

from ulam.arrays import Floats, Indices, Votes


class Counts(NamedTuple):
    """Of items, known or expected. Classes run down, and hypotheses across."""

    hits: Floats  # predicted to be of the class, and so labelled
    predicted: Floats
    labelled: Floats  # one column serves all hypotheses

    @classmethod
    def of(cls, predictions: Votes, labels: Indices, n_classes: int) -> "Counts":
        def count(classes: Votes) -> Floats:
            tallies = [np.bincount(column + 1, minlength=n_classes + 1) for column in classes.T]
            return np.array(tallies, float).T[1:]

        votes = predictions.astype(np.intp)
        hits = np.where(votes == labels[:, None], votes, -1)
        return cls(count(hits), count(votes), count(labels[:, None]))


class Slopes(NamedTuple):
    """What one more item of a class does to a score. Shaped like `Counts.hits`."""

    earned: Floats  # if the hypothesis predicts that class
    lost: Floats  # whatever it predicts


class Metric(Protocol):
    """A score from 0 to 1, higher being better, in which an abstention earns nothing."""

    def __hash__(self) -> int: ...

    def scores(self, counts: Counts) -> Floats:
        """One for each hypothesis."""

    def slopes(self, counts: Counts, tied: bool = False) -> Slopes:
        """The derivatives of `scores`, when an item's label changes from one class to another.

        With `tied`, they are taken at the point where the hypotheses would have equal scores, since
        that point decides which is best.
        """
