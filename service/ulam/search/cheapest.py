"""The cheapest hypothesis that is probably within the tolerance of the best."""

from typing import NamedTuple

import numpy as np

from ulam.arrays import Floats, Mask
from ulam.search.confidence import Confidence
from ulam.search.options import Goal
from ulam.search.strategies import Strategy
from ulam.search.strategies.request import Purpose, QueryRequest


class Choice(NamedTuple):
    hypothesis: int
    probability: float  # that it is within the tolerance of the best


class CheapestChoice:
    """The requirement that it is sure to be within the tolerance, and every cheaper one not."""

    purpose: Purpose = "search"

    def __init__(
        self, strategy: Strategy, confidence: Confidence, costs: Floats, goal: Goal
    ) -> None:
        """`costs` has one for each hypothesis, which is infinite if it is not known."""
        self._strategy, self._costs, self._goal = strategy, costs, goal.confidence
        self._chance = confidence.confidence_in
        self._priced = np.flatnonzero(np.isfinite(costs) & (strategy.settings.prior > 0))

    def _by_cost(self) -> list[Choice]:
        options = [Choice(h, self._chance(h)) for h in self._priced.tolist()]
        return sorted(options, key=lambda each: (self._costs[each.hypothesis], -each.probability))

    def choice(self, leader: int) -> Choice | None:
        likely = (b for b in self._by_cost() if b.probability >= 0.5 or b.hypothesis == leader)
        return next(likely, None)

    def _deciding(self, leader: int) -> Mask:
        """The unlabelled units on which the cheapest that is undecided parts from the leader."""
        pool, fresh = self._strategy.pool, self._strategy.ledger.consensus().current < 0
        for hypothesis, chance in self._by_cost():
            if chance >= self._goal or hypothesis == leader:
                break
            if chance > 1 - self._goal:
                differs = pool.between(hypothesis, leader)
                if (differs & fresh).any():
                    return differs & fresh
        return pool.per_unit(False)

    def met(self, leader: int) -> bool:
        """Also once no label is left that could decide it."""
        return not self._deciding(leader).any()

    def choose(self, leader: int, request: QueryRequest) -> int | None:
        askable = request.askable & self._deciding(leader) & request.counts
        return self._strategy.choose(request._replace(askable=askable)) if askable.any() else None
