"""The leader's score, measured on random draws from the whole pool.

The label model only reduces the variance, as in prediction-powered inference (Angelopoulos et al.
2023): the draws correct its guess at where the leader is right, however wrong that guess is.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import scipy

from ulam.arrays import Floats, Indices, Mask
from ulam.claims.labels import Labels
from ulam.claims.scoring import Scoring
from ulam.claims.shuffle import first_among

FEWEST_DRAWS = 30  # below this the normal interval is not to be trusted
LOOKS = 3  # looking after every draw costs as much risk as this many separate looks
ALIKE_GROUPS = 5  # the items of a group are taken to be all alike, with the weight of this many


@dataclass(frozen=True)
class MeasuredScore:
    """How often a hypothesis agrees with people, with an interval at the search's confidence."""

    hypothesis: int | str
    value: float
    low: float
    high: float
    answers: int  # the random draws that it rests on
    skipped: int  # the draws that nobody would label. The interval allows for any labels there
    items_needed: int | None = None  # how many more the precision takes, if the pool is too small


class Aim(NamedTuple):
    precision: float
    risk: float
    groups: Indices | None  # for a score on traffic: per unit, its item's group


class Sample(NamedTuple):
    """Where a measurement's draws come from, and what guides it."""

    labels: Callable[[], Labels]
    order: Indices
    skipped: Mask
    # For a hypothesis: its expected credit on each unit, and the variance of their sum.
    guess: Callable[[int], tuple[Floats, float]]
    # For a score that is relative to rivals, which are drawn too.
    seed: str = ""
    running: Mask = np.zeros(0, bool)


class Spread(NamedTuple):
    """A score on the pool, with standard errors."""

    value: float
    below: float
    above: float
    sampling: float  # of the pool's score about the traffic's, were the items independent


class Measurement:
    def __init__(self, scoring: Scoring, sample: Sample, aim: Aim) -> None:
        self._scoring, self._sample, self._aim = scoring, sample, aim
        self._measured = lru_cache(2)(self._measure)

    def met(self, leader: int) -> bool:
        return self._now(leader)[1]

    def score(self, leader: int) -> MeasuredScore | None:
        """None until there are enough draws."""
        return self._now(leader)[0]

    def choose(self, leader: int, askable: Mask) -> int | None:
        wanted = askable & (self._sample.labels().current < 0) & self._scoring.scored(leader)
        drawn = first_among(self._sample.order, wanted)
        # A label from before the shuffle may have been taken back, and that unit is never drawn.
        return first_among(np.flatnonzero(wanted), wanted) if drawn is None else drawn

    def _now(self, leader: int) -> tuple[MeasuredScore | None, bool]:
        return self._measured(leader, self._sample.labels(), int(self._sample.skipped.sum()))

    def _measure(
        self, leader: int, labels: Labels, _skips: int
    ) -> tuple[MeasuredScore | None, bool]:
        """The score, and whether more draws could make it no more precise than was asked."""
        (precision, risk, groups), said = self._aim, labels.current
        labelled, scored = said >= 0, self._scoring.scored(leader)
        order = self._sample.order[scored[self._sample.order]]
        reached = fair_sample(order, labelled | self._sample.skipped)
        drawn, counted = reached[labelled[reached]], labelled & scored
        counted[order[len(reached) :]] = False  # these were not chosen at random
        rest, units = np.flatnonzero(scored & ~counted), np.flatnonzero(counted)
        if len(rest) and len(drawn) < FEWEST_DRAWS:
            return None, False
        value, *errors, sampling = self._estimate(leader, said, units, drawn, rest)
        beyond = 0.0  # what no label of this pool can narrow
        if groups is not None:
            credit = self._scoring.credit(leader, units, said[units])
            effect = design_effect(credit, groups[units], groups[scored])
            beyond = -scipy.special.ndtri(risk / 2) * sampling * math.sqrt(effect)
        room = math.sqrt(max(precision**2 - beyond**2, 0))
        below, above = (math.hypot(at_any_look(one, room, risk), beyond) for one in errors)
        skipped = len(reached) - len(drawn)
        least = value
        if labels.uneven_for(self._scoring, leader, units):
            least = min(value, self._estimate(leader, labels.first, units, drawn, rest).value)
        unknown = skipped / max(len(reached), 1) * len(rest) / scored.sum().clip(1)
        low, high = (least - below) * (1 - unknown), 1 - (1 - value - above) * (1 - unknown)
        more = math.ceil(self._scoring.n_items * ((beyond / precision) ** 2 - 1))
        low, high = np.clip([low, high], 0, 1).tolist()
        score = MeasuredScore(leader, value, low, high, len(drawn), skipped, max(more, 0) or None)
        return score, max(min(below, value), min(above, 1 - value)) <= precision

    def _estimate(
        self, leader: int, labels: Indices, counted: Indices, drawn: Indices, rest: Indices
    ) -> Spread:
        """The draws, which are also counted, stand for the rest."""
        scoring, n_items = self._scoring, self._scoring.n_items
        credits, error = scoring.credit(leader, counted, labels[counted]), 0.0
        total = float(credits.sum())
        if len(rest):
            guess, variance_of_guess = self._sample.guess(leader)
            credit = scoring.credit(leader, drawn, labels[drawn])
            mean, variance = _mean_of_rest(credit, guess[drawn], guess[rest])
            total += len(rest) * mean
            error = (len(rest) ** 2 * variance + variance_of_guess) ** 0.5 / n_items
        # Credit that is all or nothing varies the most. Credit in between varies this much less.
        between = float(credits @ (1 - credits)) / (len(counted) + 4)
        smoothed = (total + 2) / (n_items + 4)
        sampling = math.sqrt(max(smoothed * (1 - smoothed) - between, 1 / n_items) / n_items)
        return Spread(total / n_items, error, error, sampling)


def fair_sample(order: Indices, reached: Mask) -> Indices:
    """The draws up to the first that is still out: slow answers may be to the hard units."""
    return order if reached[order].all() else order[: reached[order].argmin()]


def design_effect(values: Floats, groups: Indices, everyone: Indices) -> float:
    """How many times the variance of a mean is raised by items that come in groups (Kish 1965).

    The values are a sample, with their groups. `everyone` has the group of each item of the pool.
    """
    sizes, centred = np.bincount(everyone), values - values.sum() / max(len(values), 1)
    seen = np.bincount(groups)
    products = np.bincount(groups, centred) ** 2 - np.bincount(groups, centred**2)
    pairs, telling = seen @ (seen - 1), np.count_nonzero(seen > 1)
    alike = products.sum() * len(values) / (pairs * (centred @ centred) + 1e-12)
    alike = (telling * np.clip(alike, 0, 1) + ALIKE_GROUPS) / (telling + ALIKE_GROUPS)
    return float(1 + alike * max(sizes @ sizes / sizes.sum().clip(1) - 1, 0))


def at_any_look(error: float, planned: float, risk: float) -> float:
    """A half-width that holds wherever the draws stop, and is tightest at the `planned` one.

    Before that it is the boundary of O'Brien and Fleming (1979), up to a cap.
    """
    z = -scipy.special.ndtri(risk / 2 / LOOKS)
    ratio = (z * error + 1e-12) / (planned + 1e-12)
    return float(error * min(z * max(ratio, ratio**-0.5), z + 1))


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
