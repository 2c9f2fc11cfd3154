"""Noisy generalized binary search: split the posterior."""

from ulam.search.posterior import Turn
from ulam.search.strategies.base import Strategy


class Ngbs(Strategy):
    """Figure 1b: ask where the posterior splits most evenly."""

    def choose(self, turn: Turn) -> int | None:
        return self.posterior.choose(turn, neighbour_step=False)


class ModifiedNgbs(Strategy):
    """Figure 2: as NGBS, unless two neighbouring cells lean strongly opposite ways."""

    def choose(self, turn: Turn) -> int | None:
        return self.posterior.choose(turn, neighbour_step=True)
