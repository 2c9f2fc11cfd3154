"""About how many more answers a confidence will take."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ulam.search.arrays import Floats
from ulam.search.posteriors.exact import ExactPosterior
from ulam.search.strategies import Lead, Strategy
from ulam.search.theory.splitting import Splitter

# Under `best`, from real crowds' recorded answers. Before this much evidence, the confidence says
# little about how far apart the hypotheses are.
FEWEST_ANSWERS, LEAST_CONFIDENCE = 25, 0.5
PACE = 45  # the answers that it takes to divide the doubt by e
SOONER, LATER = 4, 4  # the range, as factors: the confidence wanders on its way
LEARNING_NATS = 1.5  # under `exact`: what not knowing the noise costs at the start, in simulation


class AnswersNeeded(NamedTuple):
    likely: int
    low: int
    high: int


class Forecast:
    def __init__(self, strategy: Strategy) -> None:
        self._strategy, self._pool = strategy, strategy.pool

    def answers_needed(self, lead: Lead, confidence: float) -> AnswersNeeded | None:
        """None if it is too soon to say, or out of reach."""
        posterior = self._strategy.posterior
        if lead.halted or lead.confidence >= confidence:
            return None
        if isinstance(posterior, ExactPosterior):
            likely = self._under_exact(posterior, confidence)
        else:
            likely = self._at_the_usual_pace(lead.confidence, confidence)
        return AnswersNeeded(likely, max(1, likely // SOONER), LATER * likely) if likely else None

    def _at_the_usual_pace(self, now: float, confidence: float) -> int | None:
        """None for a race that is already slower than the range allows, as it may never end."""
        ledger, most_so_far = self._strategy.ledger, LATER * PACE * -math.log(1 - now)
        if not FEWEST_ANSWERS <= len(ledger) <= most_so_far or now < LEAST_CONFIDENCE:
            return None
        needed = math.ceil(PACE * math.log((1 - now) / (1 - confidence)))
        # Second opinions teach little, so it cannot be had from more items than are left.
        return needed if needed <= np.count_nonzero(~ledger.labelled) else None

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
