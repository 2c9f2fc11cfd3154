"""The part of a model that reads a few candidates' predictions, beside the SVM's own opinion."""

from dataclasses import dataclass

import numpy as np

from ulam.learn.examples import Array


@dataclass(frozen=True)
class Committee:
    """A class's logit is its bias, plus a multiple of the SVM's, plus what each vote adds to it.

    A vote adds its candidate's weight to the class that it names. With few classes it also adds a
    row of that candidate's table, since a prompt that confuses two classes does so in its own way.
    """

    uses: list[str]
    own_weight: float
    biases: Array
    weights: Array
    tables: Array  # candidates × votes × classes, or no candidates. The last vote is "none".

    def __post_init__(self) -> None:
        n, k = len(self.uses), len(self.biases)
        if self.weights.shape != (n,) or self.tables.shape not in ((n, k + 1, k), (0, k + 1, k)):
            raise ValueError("the candidates' weights do not fit together")

    def logits(self, own: Array, votes: Array) -> Array:
        """Items × classes, from the SVM's logits and the votes of those that it `uses`."""
        logits = self.biases + self.own_weight * own
        for weight, column in zip(self.weights, votes.T, strict=True):
            logits[np.arange(len(column)), column] += weight * (column >= 0)
        for table, column in zip(self.tables, votes.T, strict=False):
            logits += table[column]
        return np.asarray(logits)
