"""The leader's win rate, from one vote an item against a rival that is drawn by lot."""

import math

import numpy as np
import scipy

from ulam.arrays import Floats, Indices, Mask
from ulam.claims.labels import Labels
from ulam.claims.measurement import (
    FEWEST_DRAWS,
    LOOKS,
    Aim,
    MeasuredScore,
    Measurement,
    Sample,
    at_any_look,
    design_effect,
    fair_sample,
)
from ulam.claims.shuffle import first_among, keys
from ulam.kinds.prefer import pairs
from ulam.kinds.prefer.scoring import HeadToHeadScoring


class WinRateMeasurement(Measurement):
    """The rivals are a sample even when every item has its vote, so it is always about traffic."""

    def __init__(self, scoring: HeadToHeadScoring, sample: Sample, aim: Aim) -> None:
        super().__init__(scoring, sample, aim)
        self._row_of, every = scoring.row_of, np.arange(scoring.n_items)
        self._items = np.argsort(keys(sample.seed, every), kind="stable")
        self._lots = keys(f"{sample.seed} rivals", every)[self._items]

    def _draws(self, leader: int) -> tuple[Indices, Indices, Indices]:
        """In order: the leader's outputs, the rivals', and the unit of the two, or -1."""
        others = np.arange(len(self._sample.running)) != leader
        rivals = np.flatnonzero(others & self._sample.running)
        rivals = rivals if len(rivals) else np.flatnonzero(others | ~others.any())
        drawn = rivals[(self._lots % np.uint64(len(rivals))).astype(np.intp)]
        ours, theirs = self._row_of[self._items, leader], self._row_of[self._items, drawn]
        asked = (ours != theirs) & (ours >= 0) & (theirs >= 0)
        return ours, theirs, np.where(asked, pairs.units_between(ours, theirs), -1)

    def choose(self, leader: int, askable: Mask) -> int | None:
        units = self._draws(leader)[2]
        return first_among(units[units >= 0], askable & (self._sample.labels().current < 0))

    def _measure(
        self, leader: int, labels: Labels, _skips: int
    ) -> tuple[MeasuredScore | None, bool]:
        (precision, risk, groups), (ours, theirs, units) = self._aim, self._draws(leader)
        said = labels.current[units]
        known = (units < 0) | (said >= 0)
        reached = fair_sample(np.arange(len(units)), known | self._sample.skipped[units])
        drawn = reached[known[reached]]
        if len(drawn) < min(FEWEST_DRAWS, len(units)):
            return None, False
        voted = np.where(ours < theirs, pairs.shares(said), 1 - pairs.shares(said))
        won: Floats = np.where(units < 0, (1 + np.sign(ours - theirs)) / 2, voted)[drawn]
        # Two wins and two losses keep a lucky run from stopping it early.
        variance = np.var(np.append(won, [0, 0, 1, 1]), ddof=1) / len(won)
        if groups is not None:
            of_draws = groups[np.maximum(ours, theirs)[drawn]]
            variance *= design_effect(won, of_draws, of_draws)
        value, reach = float(won.mean()), at_any_look(math.sqrt(variance), precision, risk)
        skipped = len(reached) - len(drawn)
        kept = 1 - skipped / len(reached)
        low, high = max(value - reach, 0) * kept, 1 - max(1 - value - reach, 0) * kept
        least = -scipy.special.ndtri(risk / 2 / LOOKS) * math.sqrt(variance * len(won)) / precision
        more = max(math.ceil(least**2) - len(units), 0) or None
        asked = int(np.count_nonzero(units[drawn] >= 0))
        return MeasuredScore(leader, value, low, high, asked, skipped, more), reach <= precision
