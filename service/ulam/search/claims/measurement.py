"""The leader's score, measured on random draws from the whole pool.

The label model only reduces the variance, as in prediction-powered inference (Angelopoulos et al.
2023): the draws correct its guess at where the leader is right, however wrong that guess is.
"""

from dataclasses import dataclass

import numpy as np

from ulam.search.arrays import Floats, Indices, Mask
from ulam.search.claims.base import Purpose
from ulam.search.claims.shuffle import Shuffle, first_among
from ulam.search.eligibility import Eligibility
from ulam.search.ledger import Ledger
from ulam.search.posteriors import ScoredPosterior
from ulam.search.strategies import Strategy
from ulam.search.strategies.request import QueryRequest

Z = 1.96
FEWEST_DRAWS = 30  # below this the normal interval is not to be trusted


@dataclass(frozen=True)
class MeasuredScore:
    """The share of the pool on which a hypothesis agrees with people, and its 95 % interval."""

    hypothesis: int
    value: float
    low: float
    high: float
    answers: int  # the random draws that it rests on
    skipped: int  # the draws that nobody would label, which are taken to be like the others


class Measurement:
    purpose: Purpose = "measurement"

    def __init__(
        self, strategy: Strategy, eligibility: Eligibility, shuffle: Shuffle, precision: float
    ) -> None:
        assert isinstance(strategy.posterior, ScoredPosterior)
        self._pool, self._ledger, self._posterior = (
            strategy.pool,
            strategy.ledger,
            strategy.posterior,
        )
        self._settings, self._eligibility = strategy.settings, eligibility
        self._order, self._precision = shuffle.order, precision

    def _scored(self, leader: int) -> Mask:
        return self._pool.scored(leader)

    def met(self, leader: int) -> bool:
        score = self.score(leader)
        return score is not None and (
            max(score.value - score.low, score.high - score.value) <= self._precision
        )

    def choose(self, leader: int, request: QueryRequest) -> int | None:
        wanted = request.askable & ~self._ledger.labelled & self._scored(leader)
        return first_among(self._order, wanted)

    def score(self, leader: int) -> MeasuredScore | None:
        """None until there are enough draws."""
        labels, scored = self._ledger.first, self._scored(leader)
        order = self._order[scored[self._order]]
        reached = fair_sample(order, self._ledger, self._eligibility)
        drawn = reached[labels[reached] >= 0]
        counted = self._ledger.labelled & scored
        counted[order[len(reached) :]] = False  # these were not chosen at random
        rest = np.flatnonzero(scored & ~counted)
        if len(rest) and len(drawn) < FEWEST_DRAWS:
            return None
        value, low, high = self._estimate(leader, counted, drawn, rest)
        return MeasuredScore(leader, value, low, high, len(drawn), len(reached) - len(drawn))

    def _estimate(self, leader: int, counted: Mask, drawn: Indices, rest: Indices) -> list[float]:
        """The score and its interval. The draws, which are also counted, stand for the rest."""
        pool = self._pool
        right = pool.votes[pool.cell_of, leader] == self._ledger.first
        total, margin = float(right[counted].sum()), 0.0
        if len(rest):
            guess, error = self._posterior.chance_right(leader)
            mean, variance = _mean_of_rest(right[drawn], guess[drawn], guess[rest])
            total += len(rest) * mean
            margin = Z * (len(rest) ** 2 * variance + error) ** 0.5
        bounds = np.clip(np.array([0, -margin, margin]) + total, 0, counted.sum() + len(rest))
        return [float(bound / pool.n_scored) for bound in bounds]


def fair_sample(order: Indices, ledger: Ledger, eligibility: Eligibility) -> Indices:
    """The draws up to the first that is still out: slow answers may be to the hard items."""
    reached = (ledger.labelled | eligibility.skipped)[order]
    return order if reached.all() else order[: reached.argmin()]


def _mean_of_rest(right: Mask, guess: Floats, guess_of_rest: Floats) -> tuple[float, float]:
    """The regression estimate of how often it is right on the undrawn items, and its variance.

    It adds two hits and two misses (Agresti and Coull 1998). That allows for stopping as soon as
    the interval is narrow, which a lucky run would otherwise bring about too early.
    """
    centred, draws = guess - guess.mean(), len(right) + 4
    slope = np.clip(centred @ right / (centred @ centred + 1e-9), 0, 1)
    mean = right.mean() + slope * (guess_of_rest.mean() - guess.mean())
    mean = float(np.clip((len(right) * mean + 2) / draws, 0, 1))
    squares = len(right) * np.var(right - slope * guess) + 2 * (mean**2 + (1 - mean) ** 2)
    return mean, float(squares / (draws - 2) * (1 / draws + 1 / len(guess_of_rest)))
