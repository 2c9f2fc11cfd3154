"""A hypothesis earns an item's rating for its output, as a share of the scale."""

from typing import Any

import numpy as np

from ulam.arrays import Floats, Indices
from ulam.claims.scoring import Names
from ulam.kinds.rate.pool import RatedPool
from ulam.search.authorship import Authorship
from ulam.verify import A_HAIR


class MeanRating(Authorship):
    most_trust = 0  # ratings are too hard to guess to be worth a smaller bet

    def __init__(self, pool: RatedPool) -> None:
        super().__init__(pool)
        self._rubric = pool.rubric

    def _earned(self, labels: Indices) -> Floats:
        return np.asarray(self._rubric.values(labels))

    def too_far(self, tolerance: float) -> float:
        return tolerance * self.n_items + A_HAIR

    def to_json(self, names: Names) -> dict[str, Any]:
        rubric = self._rubric
        terms = {"scale": [rubric.low, rubric.high], "criteria": list(rubric.criteria)}
        terms |= {"weights": list(rubric.weights)}
        return super().to_json(names) | {"rubric": {**terms, "radix": rubric.radix}}
