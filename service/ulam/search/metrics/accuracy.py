"""The share of the items that a hypothesis labels rightly."""

import numpy as np

from ulam.search.arrays import Floats, Indices, Votes


class Accuracy:
    def scores(self, predictions: Votes, labels: Indices) -> Floats:
        return np.asarray((predictions == labels[:, None]).mean(0))
