"""A rival gains its share of the vote against the leader, less a half.

So its mean gain is how far its win rate against the leader is above 50 %.
"""

from typing import Any

import numpy as np

from ulam.arrays import Floats, Indices, Mask
from ulam.claims.scoring import Names, Table
from ulam.kinds.prefer import pairs
from ulam.kinds.prefer.pool import PairPool, Star
from ulam.search.authorship import digests
from ulam.verify import A_HAIR


class HeadToHeadScoring:
    most_trust = 0  # votes are too hard to guess to be worth a smaller bet

    def __init__(self, pool: PairPool | Star) -> None:
        self._pool, self.n_units, self.n_items = pool, pool.n_units, pool.n_items
        self.n_hypotheses = pool.n_hypotheses
        self.row_of = pool.row_of if isinstance(pool, Star) else pool.authors.row_of
        self.pairs = pool.pairs if isinstance(pool, Star) else pool.every_unit

    def _sides(self, leader: int, rivals: Indices, units: Indices) -> tuple[Table, Mask]:
        """1 where the rival has the lower output and the leader the other, and -1 the reverse.

        With it come the units that have two outputs, and so need a vote.
        """
        (low, high), items = pairs.outputs_of(self.pairs[units]), self._pool.items_of(units)
        ours = self.row_of[items, leader]
        side = (ours == high).view(np.int8) - (ours == low).view(np.int8)
        theirs = np.where(ours == high, low, high)
        return (self.row_of[:, rivals][items] == theirs[:, None]) * side[:, None], high >= 0

    def bounds(self, leader: int, rivals: Indices, units: Indices) -> tuple[Table, Table]:
        sides, asked = self._sides(leader, rivals, units)
        half = np.float32(0.5)
        low, high = (np.where(asked[:, None], sign * np.abs(sides), sides) for sign in (-1, 1))
        return low * half, high * half

    def gains(self, leader: int, rivals: Indices, units: Indices, labels: Indices) -> Table:
        sides, asked = self._sides(leader, rivals, units)
        return np.asarray(sides * np.where(asked, pairs.shares(labels) - 0.5, 0.5)[:, None])

    def too_far(self, tolerance: float) -> float:
        return tolerance * self.n_items + A_HAIR

    def scored(self, hypothesis: int) -> Mask:
        raise TypeError("a win rate is no sum over units: see WinRateMeasurement")

    def credit(self, hypothesis: int, units: Indices, labels: Indices) -> Floats:
        raise TypeError("a win rate is no sum over units: see WinRateMeasurement")

    def predictions(self, hypothesis: int) -> list[int]:
        return list(self.row_of[:, hypothesis].tolist())

    def to_json(self, names: Names) -> dict[str, Any]:
        return {"outputs": digests(self._pool.item_of, names.outputs), "pairs": True}
