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
from ulam.claims.scoring import Scoring, Table, blocks

# Shares of the largest bet that cannot go bankrupt, and the part of the wealth that starts on each.
# The small ones are for close rivals in large pools.
BETS = np.array([0.03, 0.1, 0.35, 0.65, 0.95])
WEIGHTS = np.array([0.03, 0.07, 0.3, 0.3, 0.3])
MOST_TRUST = 70  # percent. More trust in a guess would lower the largest bet
PATIENCE = 64  # unlabelled draws in a row, after which a duel has passed the last draw
NOT_WON, _READ_ON = -1, -2
_AT_A_TIME = 512  # draws


class Totals(NamedTuple):
    """Per rival, over all the draws that there could be."""

    differing: Floats  # on how many of them it differs from the leader
    expected: Floats  # its gain by the guesses
    low: Floats
    high: Floats
    reach: Floats  # the most that one draw moves its gain from the middle of the bounds


class Draws(NamedTuple):
    """Some draws that follow each other. The tables are their units × rivals."""

    starts: Indices  # of each draw among those units, and the end
    low: Table
    high: Table
    guessed: Table
    gain: Table  # where there is a label
    labelled: Mask
    trust: Floats


class Stakes(NamedTuple):
    """Per rival: how its duel stands. Betting changes these arrays."""

    wealth: Floats  # a row, with a part on each of `BETS`
    left: Floats  # the draws to come on which the two differ
    lacking: Floats  # the surprise that they must bring, for it to be too far ahead
    spare: Floats  # how much more than that they could bring
    missing: Indices  # unlabelled draws in a row
    most: Floats  # that one draw can surprise by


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
        ends, stakes = np.full(len(rivals), _READ_ON), self.stakes(leader, rivals, room)
        for first in range(0, len(self._starts) - 1, _AT_A_TIME):
            if not len(unfinished := np.flatnonzero(ends == _READ_ON)):
                break
            starts = self._starts[first : first + _AT_A_TIME + 1]
            for block in blocks(len(unfinished), starts[-1] - starts[0]):
                some = unfinished[block]
                draws = self.draws(leader, rivals[some], labels, starts)
                read = bet(draws, stakes, some, 1 / risk)
                ends[some] = np.where(read < 0, read, starts[read.clip(0)])
        return np.where(ends < 0, NOT_WON, ends)

    def draws(
        self, leader: int, rivals: Indices, labels: Indices, starts: Indices | None = None
    ) -> Draws:
        """All of them, or those that start at these places of the order."""
        scoring, starts = self._scoring, self._starts if starts is None else starts
        units = self._order[starts[0] : starts[-1]]
        return Draws(
            starts - starts[0],
            *scoring.bounds(leader, rivals, units),
            scoring.gains(leader, rivals, units, self._guesses[units]),
            scoring.gains(leader, rivals, units, labels[units].clip(0)),
            labels[units] >= 0,
            self._trust[units],
        )

    def stakes(self, leader: int, rivals: Indices, room: Floats) -> Stakes:
        """Before the first draw."""
        differing, expected, _, high, reach = (each[rivals] for each in self.totals(leader))
        wealth, missing = np.tile(WEIGHTS, (len(rivals), 1)), np.zeros(len(rivals), np.intp)
        most = (1 + self._scoring.most_trust / 100) * reach
        return Stakes(wealth, differing, room - expected, high - room, missing, most)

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
def bet(draws: Draws, stakes: Stakes, duels: Indices, target: float) -> Indices:
    """Per rival: the number of draws after which the wealth reached the target, or below 0.

    `duels` has each one's place in the stakes.
    """
    starts, low, high, guessed, gains, labelled, trust = draws
    ends = np.full(len(duels), _READ_ON)
    for rival, duel in enumerate(duels):
        wealth, most, missing = stakes.wealth[duel], stakes.most[duel], stakes.missing[duel]
        left, lacking, spare = stakes.left[duel], stakes.lacking[duel], stakes.spare[duel]
        for draw in range(len(starts) - 1):
            differs, complete, surprise, shortfall = False, True, 0.0, 0.0
            for unit in range(starts[draw], starts[draw + 1]):
                if low[unit, rival] < high[unit, rival]:
                    greatest = float(high[unit, rival])
                    gain = float(gains[unit, rival]) if labelled[unit] else greatest
                    middle = (low[unit, rival] + greatest) / 2
                    surprise += gain - (middle + trust[unit] * (guessed[unit, rival] - middle))
                    shortfall += greatest - gain
                    differs, complete = True, complete and labelled[unit]
            if not differs:
                continue
            missing = 0 if complete else missing + 1
            if missing > PATIENCE:
                ends[rival] = NOT_WON
                break
            needed = lacking / left  # the mean surprise from here on, were the rival too far ahead
            step, total = (needed - surprise) / (most - needed) if needed < most - 1e-9 else 0, 0.0
            for part in range(len(BETS)):
                wealth[part] *= 1 + BETS[part] * step
                total += wealth[part]
            left, lacking, spare = left - 1, lacking - surprise, spare - shortfall
            if spare < 0 or total >= target:
                ends[rival] = draw + 1
                break
        stakes.left[duel], stakes.lacking[duel], stakes.spare[duel] = left, lacking, spare
        stakes.missing[duel] = missing
    return ends
