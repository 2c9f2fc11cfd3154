"""The answers still needed: the evidence that is missing, divided by what one answer brings."""

import math

import numpy as np

from ulam.arrays import Floats
from ulam.search.pool import Pool
from ulam.search.theory.splitting import Splitter


def evenest_split(pool: Pool) -> float:
    """The least lopsidedness that the pool offers when all hypotheses weigh the same."""
    equal = np.full(pool.n_hypotheses, 1 / pool.n_hypotheses)
    lopsided, _ = Splitter(pool).lopsidedness(equal, pool.disputed, np.random.default_rng(0))
    return min(float(lopsided.min()), 1.0)


def nats_missing(p_best: Floats, confidence: float) -> float:
    p = p_best[p_best > 0]
    # Certainty is approached in log-odds, which outgrow log p only near the end.
    shortfall = max((1 - p.max()) / (1 - confidence), 1)
    return float(p @ (math.log(confidence) - np.log(p)) + 0.2 * math.log(shortfall))


def nats_an_answer(lopsided: float, errors: Floats, shares: Floats, n_classes: int) -> float:
    """The evidence in one answer, from annotators with these error rates and shares of the work.

    Even splits become easier to find as the posterior concentrates on a few hypotheses.
    """
    rates = [_information(s, errors, n_classes) @ shares for s in (lopsided, min(lopsided, 0.5))]
    return math.sqrt(max(float(np.prod(rates)), 0))


def _information(lopsided: float, errors: Floats, n_classes: int) -> Floats:
    """Nats in one answer about a cell whose sides, as far as they can, weigh `lopsided` each."""
    sides = np.diff(np.minimum(lopsided * np.arange(math.ceil(1 / lopsided) + 1), 1.0))[:n_classes]
    wrong = errors / (n_classes - 1)
    said = np.outer(1 - errors - wrong, sides) + wrong[:, None]
    answer = -(said * np.log(said)).sum(1) - (n_classes - len(sides)) * wrong * np.log(wrong)
    return np.asarray(answer + (1 - errors) * np.log1p(-errors) + errors * np.log(wrong))
