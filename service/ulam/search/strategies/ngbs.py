"""Noisy generalized binary search (Nowak 2009): split the posterior."""

from ulam.search.strategies.base import Strategy
from ulam.search.strategies.request import QueryRequest


class Ngbs(Strategy):
    """Figure 1b: ask where the posterior splits most evenly."""

    def choose(self, request: QueryRequest) -> int | None:
        return self.rule.choose(request, neighbour_step=False)


class ModifiedNgbs(Strategy):
    """Figure 2: as NGBS, unless two neighbouring cells lean strongly opposite ways."""

    def choose(self, request: QueryRequest) -> int | None:
        return self.rule.choose(request, neighbour_step=True)
