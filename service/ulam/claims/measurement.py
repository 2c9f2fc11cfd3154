"""The leader's score, measured on random draws from the whole pool.

The label model only reduces the variance, as in prediction-powered inference (Angelopoulos et al.
2023): the draws correct its guess at where the leader is right, however wrong that guess is.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ulam.arrays import Floats, Indices, Mask
from ulam.claims.scoring import Labels, Scoring
from ulam.claims.shuffle import first_among

Z = 1.96
FEWEST_DRAWS = 30  # below this the normal interval is not to be trusted


@dataclass(frozen=True)
class MeasuredScore:
    """The share of the pool on which a hypothesis agrees with people, and its 95 % interval."""

    hypothesis: int | str
    value: float
    low: float
    high: float
    answers: int  # the random draws that it rests on
    skipped: int  # the draws that nobody would label, which are taken to be like the others


class Sample(NamedTuple):
    """Where a measurement's draws come from, and what guides it."""

    labels: Labels
    order: Indices
    skipped: Mask
    # For a hypothesis: its expected credit on each unit, and the variance of their sum.
    guess: Callable[[int], tuple[Floats, float]]


class Measurement:
    def __init__(self, scoring: Scoring, sample: Sample, precision: float) -> None:
        self._scoring, self._sample, self._precision = scoring, sample, precision

    def met(self, leader: int) -> bool:
        score = self.score(leader)
        return score is not None and (
            max(score.value - score.low, score.high - score.value) <= self._precision
        )

    def choose(self, leader: int, askable: Mask) -> int | None:
        wanted = askable & (self._sample.labels.first < 0) & self._scored(leader)
        return first_among(self._sample.order, wanted)

    def score(self, leader: int) -> MeasuredScore | None:
        """None until there are enough draws."""
        labelled, scored = self._sample.labels.first >= 0, self._scored(leader)
        order = self._sample.order[scored[self._sample.order]]
        reached = fair_sample(order, labelled | self._sample.skipped)
        drawn, counted = reached[labelled[reached]], labelled & scored
        counted[order[len(reached) :]] = False  # these were not chosen at random
        rest = np.flatnonzero(scored & ~counted)
        if len(rest) and len(drawn) < FEWEST_DRAWS:
            return None
        value, low, high = self._estimate(leader, np.flatnonzero(counted), drawn, rest)
        return MeasuredScore(leader, value, low, high, len(drawn), len(reached) - len(drawn))

    def _scored(self, leader: int) -> Mask:
        return self._scoring.scored(leader)

    def _estimate(
        self, leader: int, counted: Indices, drawn: Indices, rest: Indices
    ) -> list[float]:
        """The score and its interval. The draws, which are also counted, stand for the rest."""
        scoring, labels = self._scoring, self._sample.labels.first
        total, margin = float(scoring.credit(leader, counted, labels[counted]).sum()), 0.0
        if len(rest):
            guess, error = self._sample.guess(leader)
            credit = scoring.credit(leader, drawn, labels[drawn])
            mean, variance = _mean_of_rest(credit, guess[drawn], guess[rest])
            total += len(rest) * mean
            margin = Z * (len(rest) ** 2 * variance + error) ** 0.5
        bounds = np.clip(np.array([0, -margin, margin]) + total, 0, len(counted) + len(rest))
        return [float(bound / scoring.n_items) for bound in bounds]


def fair_sample(order: Indices, reached: Mask) -> Indices:
    """The draws up to the first that is still out: slow answers may be to the hard units."""
    return order if reached[order].all() else order[: reached[order].argmin()]


def _mean_of_rest(right: Floats, guess: Floats, guess_of_rest: Floats) -> tuple[float, float]:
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
