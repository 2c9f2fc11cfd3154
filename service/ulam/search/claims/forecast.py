"""About how many more answers a confidence will take."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ulam.search.arrays import Floats
from ulam.search.posteriors.best import BestPosterior
from ulam.search.posteriors.best.threads import one_thread
from ulam.search.posteriors.exact import ExactPosterior
from ulam.search.strategies import Strategy
from ulam.search.strategies.rules import BestRule
from ulam.search.theory.splitting import Splitter

# The confidence wanders, and first touches its goal long before it would settle there.
FIRST_TOUCH = 1 / 3
LEARNING_NATS = 1.5  # what not knowing the noise costs at the start, in simulation


class AnswersNeeded(NamedTuple):
    likely: int
    low: int
    high: int


class Forecast:
    def __init__(self, strategy: Strategy) -> None:
        self._strategy, self._pool = strategy, strategy.pool

    def answers_needed(self, confidence: float) -> AnswersNeeded | None:
        likely = self._likely(confidence)
        return AnswersNeeded(likely, max(1, likely // 3), 3 * likely) if likely else None

    def _likely(self, confidence: float) -> int | None:
        """None if the confidence is out of reach."""
        posterior = self._strategy.posterior
        if isinstance(posterior, BestPosterior):
            return self._under_best(posterior, confidence)
        if isinstance(posterior, ExactPosterior):
            return self._under_exact(posterior, confidence)
        return None

    @one_thread
    def _under_best(self, posterior: BestPosterior, confidence: float) -> int | None:
        """Each answer is taken to remove the same share of the variance as the next few."""
        draws, rule = posterior.fit().draws, self._strategy.rule
        assert isinstance(rule, BestRule)
        rate = max(rule.look_ahead(True).learning_rate(), 1e-12)
        needed = FIRST_TOUCH * -math.log(1 - draws.share_to_learn(confidence)) / rate
        if needed > self._pool.cell_sizes @ self._pool.disputed:  # repeats teach next to nothing
            return None
        return max(1, math.ceil(needed), draws.labels_for_trust(confidence))

    def _under_exact(self, posterior: ExactPosterior, confidence: float) -> int | None:
        """The evidence still missing, divided by what one answer has been bringing."""
        errors, shares = posterior.planning_errors()
        p = posterior.p_best[posterior.p_best > 0]
        # A pool without even splits gains them as the posterior gathers on a few hypotheses.
        now = min(self._evenest, max(1 - p.max(), 0.5))
        rates = [
            _information(s, errors, self._pool.n_classes) @ shares for s in (now, min(now, 0.5))
        ]
        rate = math.sqrt(max(float(np.prod(rates)), 0))
        if rate < 1e-6:
            return None
        # Certainty is approached in log-odds, which outgrow log p only near the end.
        doubt = max((1 - p.max()) / (1 - confidence), 1)
        missing = p @ (math.log(confidence) - np.log(p)) + 0.2 * math.log(doubt)
        if self._strategy.settings.noise is None:
            missing += LEARNING_NATS / (1 + len(self._strategy.ledger) / 10)
        return max(1, math.ceil(missing / rate))

    @cached_property
    def _evenest(self) -> float:
        """The least lopsidedness that the pool offers when all hypotheses weigh the same."""
        pool = self._pool
        equal = np.full(pool.n_hypotheses, 1 / pool.n_hypotheses)
        lopsided, _ = Splitter(pool).lopsidedness(equal, pool.disputed, np.random.default_rng(0))
        return min(float(lopsided.min()), 1.0)


def _information(lopsided: float, errors: Floats, n_classes: int) -> Floats:
    """Nats in one answer about a cell whose sides, as far as they can, weigh `lopsided` each."""
    sides = np.diff(np.minimum(lopsided * np.arange(math.ceil(1 / lopsided) + 1), 1.0))[:n_classes]
    wrong = errors / (n_classes - 1)
    heard = np.outer(1 - errors - wrong, sides) + wrong[:, None]
    answer = -(heard * np.log(heard)).sum(1) - (n_classes - len(sides)) * wrong * np.log(wrong)
    return np.asarray(answer + (1 - errors) * np.log1p(-errors) + errors * np.log(wrong))
