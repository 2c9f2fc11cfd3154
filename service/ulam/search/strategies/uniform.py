"""The baseline."""

from ulam.search.posterior import Turn
from ulam.search.splitting import least_answered
from ulam.search.strategies.base import Strategy


class Uniform(Strategy):
    """Ask random items on which the hypotheses differ, each once before any twice."""

    def choose(self, turn: Turn) -> int | None:
        return least_answered(turn.askable, self.ledger.answers_on, turn.rng)
