"""The baseline."""

from ulam.search.strategies.base import Strategy
from ulam.search.strategies.request import QueryRequest, least_answered


class Uniform(Strategy):
    """Ask random units on which the hypotheses differ, each once before any twice."""

    def choose(self, request: QueryRequest) -> int | None:
        if self.pool.paired:
            fresh = self.pool.any_of(request.askable & ~self.ledger.labelled, request.rng)
            return self.pool.any_of(request.askable, request.rng) if fresh is None else fresh
        return least_answered(request.askable, self.ledger.answers_on, request.rng)
