"""The bets of an audit: a leader against each rival, on the units where the two differ.

A duel tests "the rival is too far ahead" by betting against it, drawing without replacement
(Waudby-Smith, Stark and Ramdas 2021, RiLACS). If the rival is that far ahead, the wealth is a
supermartingale, and by Ville's inequality it reaches 1 / risk with probability at most the risk.
As in a comparison audit, the bets are on how the labels depart from guesses made beforehand.

A unit without a label counts for the rival. The bets are fixed, so this can only lower the
wealth: whichever units are skipped or still out, a duel won now is won with their labels too.
`ulam/verify.py` states the same rule in plain Python.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ulam.arrays import Floats, Indices, Mask, kernel
from ulam.claims.scoring import Scoring, blocks, gain_range

# Shares of the largest bet that cannot go bankrupt, and the part of the wealth that starts on each.
# The small ones are for close rivals in large pools.
BETS = np.array([0.03, 0.1, 0.35, 0.65, 0.95])
WEIGHTS = np.array([0.03, 0.07, 0.3, 0.3, 0.3])
MOST_TRUST = 70  # percent. More trust in a guess would lower the largest bet
PATIENCE = 64  # unlabelled units in a row, after which a duel has passed the last draw
NOT_WON, _READ_ON = -1, -2
_FIRST_READ = 512


class Totals(NamedTuple):
    """Per rival, over all the units that may be drawn."""

    differing: Floats  # on how many of them it differs from the leader
    expected: Floats  # its gain by the guesses
    low: Floats
    high: Floats
    reach: Floats  # the most that one label moves its gain from the middle of the bounds


class Draws(NamedTuple):
    """The first of the units that may be drawn × rivals."""

    differs: Mask
    gain: Floats
    expected: Floats
    high: Floats
    labelled: Mask  # per unit


class Duels:
    def __init__(self, scoring: Scoring, order: Indices, guesses: Indices, trust: Indices) -> None:
        """`order` has the units that may be drawn. `guesses` and `trust` have one for any unit."""
        self._scoring, self._order = scoring, order
        self._guesses, self._trust = guesses, trust / 100
        self.totals = lru_cache(64)(self._totals)  # by leader. It reads the whole pool

    def play(
        self, leader: int, rivals: Indices, room: Floats, labels: Indices, risk: float
    ) -> Indices:
        """Per rival: the number of draws after which it was beaten, or NOT_WON.

        It is too far ahead if it gains its `room` on the units that may be drawn.
        """
        ends, count = np.full(len(rivals), _READ_ON), _FIRST_READ
        while len(unfinished := np.flatnonzero(ends == _READ_ON)):
            for block in blocks(len(unfinished), min(count, len(self._order))):
                some = unfinished[block]
                draws = self.draws(leader, rivals[some], labels, count)
                ends[some] = bet(draws, self.totals_of(leader, rivals[some]), room[some], 1 / risk)
            if count >= len(self._order):
                break
            count *= 4
        return ends.clip(NOT_WON)

    def draws(self, leader: int, rivals: Indices, labels: Indices, count: int) -> Draws:
        units = self._order[:count]
        low, high, expected = self._before_labels(leader, rivals, units)
        _, gain = gain_range(self._scoring, leader, rivals, units, labels[units])
        return Draws(low < high, gain.astype(float), expected, high, labels[units] >= 0)

    def totals_of(self, leader: int, rivals: Indices) -> Totals:
        return Totals(*(each[rivals] for each in self.totals(leader)))

    def _before_labels(
        self, leader: int, rivals: Indices, units: Indices
    ) -> tuple[Floats, Floats, Floats]:
        """Each gain's bounds, and what it is expected to be: between their middle and the guess."""
        low, high = (each.astype(float) for each in self._scoring.bounds(leader, rivals, units))
        middle = (low + high) / 2
        guessed = self._scoring.gains(leader, rivals, units, self._guesses[units])
        return low, high, middle + self._trust[units, None] * (guessed - middle)

    def _totals(self, leader: int) -> Totals:
        scoring, everyone = self._scoring, np.arange(self._scoring.n_hypotheses)
        totals, units = np.zeros((5, len(everyone))), np.sort(self._order)
        for block in blocks(len(units), len(everyone)):
            low, high = scoring.bounds(leader, everyone, units[block])
            guessed = scoring.gains(leader, everyone, units[block], self._guesses[units[block]])
            _add_up(low, high, guessed, self._trust[units[block]], totals)
        return Totals(*totals)


@kernel
def _add_up(low: Floats, high: Floats, guessed: Floats, trust: Floats, totals: Floats) -> None:
    """Into the rows of a `Totals`."""
    for unit in range(len(low)):
        for rival in range(low.shape[1]):
            least, most = float(low[unit, rival]), float(high[unit, rival])
            middle = (least + most) / 2
            totals[0, rival] += least < most
            totals[1, rival] += middle + trust[unit] * (guessed[unit, rival] - middle)
            totals[2, rival] += least
            totals[3, rival] += most
            totals[4, rival] = max(totals[4, rival], most - middle)


@kernel
def bet(draws: Draws, totals: Totals, room: Floats, target: float) -> Indices:
    """Per rival: the number of draws after which the wealth reached the target, or below 0."""
    ends = np.full(len(room), _READ_ON)
    for rival in range(len(room)):
        wealth: Floats = WEIGHTS.copy()
        left, lacking = totals.differing[rival], room[rival] - totals.expected[rival]
        spare, missing = totals.high[rival] - room[rival], 0
        most = (1 + MOST_TRUST / 100) * totals.reach[rival]  # that a gain exceeds the expected
        for place in range(len(draws.labelled)):
            if not draws.differs[place, rival]:
                continue
            missing = 0 if draws.labelled[place] else missing + 1
            if missing > PATIENCE:
                ends[rival] = NOT_WON
                break
            needed = lacking / left  # the mean surprise from here on, were the rival too far ahead
            surprise = draws.gain[place, rival] - draws.expected[place, rival]
            if needed < most - 1e-9:
                wealth *= 1 + BETS * ((needed - surprise) / (most - needed))
            left, lacking = left - 1, lacking - surprise
            spare -= draws.high[place, rival] - draws.gain[place, rival]
            if spare < 0 or wealth.sum() >= target:
                ends[rival] = place + 1
                break
    return ends
