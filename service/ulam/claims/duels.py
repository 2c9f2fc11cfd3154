"""The bets of an audit: a leader against each rival, on the items where the two differ.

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
from ulam.claims.scoring import Scoring, Table, blocks, gain_range

# Shares of the largest bet that cannot go bankrupt, and the part of the wealth that starts on each.
# The small ones are for close rivals in large pools.
BETS = np.array([0.03, 0.1, 0.35, 0.65, 0.95])
WEIGHTS = np.array([0.03, 0.07, 0.3, 0.3, 0.3])
MOST_TRUST = 70  # percent. More trust in a guess would lower the largest bet
PATIENCE = 64  # unlabelled draws in a row, after which a duel has passed the last draw
NOT_WON, _READ_ON = -1, -2
_FIRST_READ = 512


class Totals(NamedTuple):
    """Per rival, over all the draws that there could be."""

    differing: Floats  # on how many of them it differs from the leader
    expected: Floats  # its gain by the guesses
    low: Floats
    high: Floats
    reach: Floats  # the most that one draw moves its gain from the middle of the bounds


class Draws(NamedTuple):
    """The first draws × rivals."""

    differs: Mask
    gain: Floats
    expected: Floats
    high: Floats
    labelled: Mask  # whether it has every label that matters against that rival


class Duels:
    def __init__(
        self, scoring: Scoring, order: Indices, items: Indices, guesses: Indices, trust: Indices
    ) -> None:
        """`order` has the units that may be drawn, item by item. The rest have one for any unit."""
        self._scoring, self._order = scoring, order
        self._starts = np.flatnonzero(np.diff(items[order], prepend=-1, append=-2))  # and the end
        self._guesses, self._trust = guesses, trust / 100
        self.totals = lru_cache(64)(self._totals)  # by leader. It reads the whole pool

    def play(
        self, leader: int, rivals: Indices, room: Floats, labels: Indices, risk: float
    ) -> Indices:
        """Per rival: how many units of the order were read when it was beaten, or NOT_WON.

        It is too far ahead if it gains its `room` on the units that may be drawn.
        """
        ends, count = np.full(len(rivals), _READ_ON), _FIRST_READ
        n_draws = len(self._starts) - 1
        while len(unfinished := np.flatnonzero(ends == _READ_ON)):
            for block in blocks(len(unfinished), self._starts[min(count, n_draws)]):
                some = unfinished[block]
                draws = self.draws(leader, rivals[some], labels, count)
                ends[some] = bet(draws, self.totals_of(leader, rivals[some]), room[some], 1 / risk)
            if count >= n_draws:
                break
            count *= 4
        return np.where(ends < 0, NOT_WON, self._starts[ends.clip(0)])

    def draws(self, leader: int, rivals: Indices, labels: Indices, count: int) -> Draws:
        starts = self._starts[: count + 1]
        units = self._order[: starts[-1]]
        low, high, expected = self._before_labels(leader, rivals, units)
        _, gain = gain_range(self._scoring, leader, rivals, units, labels[units])
        lacking = (low < high) & (labels[units, None] < 0)
        tables = high - low, gain.astype(float), expected, high, lacking
        width, gain, expected, high, lacking = (_by_draw(each, starts) for each in tables)
        return Draws(width > 0, gain, expected, high, lacking == 0)

    def totals_of(self, leader: int, rivals: Indices) -> Totals:
        """For `bet`: its reach is the most that a gain exceeds the expected."""
        totals = Totals(*(each[rivals] for each in self.totals(leader)))
        return totals._replace(reach=(1 + self._scoring.most_trust / 100) * totals.reach)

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
        totals, longest = np.zeros((5, len(everyone))), np.diff(self._starts).max(initial=1)
        for block in blocks(len(self._starts) - 1, longest * len(everyone)):
            starts = self._starts[block.start : block.stop + 1]
            units = self._order[starts[0] : starts[-1]]
            low, high = scoring.bounds(leader, everyone, units)
            guessed = scoring.gains(leader, everyone, units, self._guesses[units])
            _add_up(low, high, guessed, self._trust[units], starts - starts[0], totals)
        return Totals(*totals)


def _by_draw(table: Table, starts: Indices) -> Table:
    return table if len(table) == len(starts) - 1 else np.add.reduceat(table, starts[:-1])


@kernel
def _add_up(
    low: Floats, high: Floats, guessed: Floats, trust: Floats, starts: Indices, totals: Floats
) -> None:
    """Into the rows of a `Totals`."""
    reach = np.zeros(low.shape[1])
    for draw in range(len(starts) - 1):
        reach[:] = 0
        for unit in range(starts[draw], starts[draw + 1]):
            for rival in range(len(reach)):
                least, most = float(low[unit, rival]), float(high[unit, rival])
                middle = (least + most) / 2
                totals[1, rival] += middle + trust[unit] * (guessed[unit, rival] - middle)
                totals[2, rival] += least
                totals[3, rival] += most
                reach[rival] += most - middle
        for rival in range(len(reach)):
            totals[0, rival] += reach[rival] > 0
            totals[4, rival] = max(totals[4, rival], reach[rival])


@kernel
def bet(draws: Draws, totals: Totals, room: Floats, target: float) -> Indices:
    """Per rival: the number of draws after which the wealth reached the target, or below 0."""
    ends = np.full(len(room), _READ_ON)
    for rival in range(len(room)):
        wealth: Floats = WEIGHTS.copy()
        left, lacking = totals.differing[rival], room[rival] - totals.expected[rival]
        spare, missing = totals.high[rival] - room[rival], 0
        most = totals.reach[rival]
        for place in range(len(draws.gain)):
            if not draws.differs[place, rival]:
                continue
            missing = 0 if draws.labelled[place, rival] else missing + 1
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
