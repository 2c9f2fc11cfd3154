"""Claims about the traffic that a pool was sampled from.

Every row of the pool is read in one random order, as an independent draw. A row is an item, or a
group of items by its mean. We bet that the leader is less than a margin behind. If it is further
behind, the wealth is a supermartingale, and reaches 1 / risk with probability at most the risk
(Waudby-Smith and Ramdas 2024). A row on which the two agree needs no label, and a missing label
counts for the rival. `ulam/verify.py` states the same rule in plain Python.
"""

from bisect import bisect_left
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import scipy

from ulam.arrays import Floats, Indices, kernel
from ulam.claims.labels import Reading
from ulam.claims.scoring import Scoring, Shows, Terms, blocks, gain_range, lacking_labels
from ulam.claims.shuffle import in_order, keys

STAKES = np.array([0.05, 0.15, 0.35, 0.65, 0.95])  # shares of the largest that cannot go bankrupt
STEPS = 10_000  # margins are found to one part in this many
_AT_A_TIME, _PATIENCE = 512, 32


class Rows(NamedTuple):
    """A pool's units, in the order of their rows."""

    units: Indices
    places: Indices  # of each one's row in the order
    sizes: Indices  # per place: the items of that row
    shuffled: bool  # if not, only the wealth after the last row counts, which no order changes
    plain: bool = False  # whether each row is one item, and one unit

    @classmethod
    def of(cls, seed: str | None, groups: Indices, item_of: Indices) -> "Rows":
        """`groups` numbers each item's group, and `item_of` is by unit."""
        numbers, row_of, sizes = np.unique(groups, return_inverse=True, return_counts=True)
        order = np.argsort(numbers if seed is None else keys(seed, numbers), kind="stable")
        places = np.argsort(order)[row_of[item_of]]
        units = in_order(seed or "", places)
        plain = len(groups) == len(numbers) and np.array_equal(item_of, np.arange(len(groups)))
        return cls(units, places[units], sizes[order], seed is not None, plain)

    def head(self, count: int) -> "Rows":
        end = self.places.searchsorted(count)
        return self._replace(
            units=self.units[:end], places=self.places[:end], sizes=self.sizes[:count]
        )

    def means(self, values: Floats) -> Floats:
        """From one value for each of `units`, to each row's total for an item."""
        if self.plain:
            return values
        return np.asarray(np.bincount(self.places, values, len(self.sizes)) / self.sizes)

    def wins(self, returns: Floats, risk: float) -> bool:
        """Whether betting shows that the mean of these, of which none is below -1, is positive."""
        if self.shuffled:
            return _ever_reaches(returns, len(STAKES) / risk)
        wealth = scipy.special.logsumexp([np.log1p(stake * returns).sum() for stake in STAKES])
        return bool(wealth >= np.log(len(STAKES) / risk))


class Traffic:
    def __init__(self, scoring: Scoring, rows: Rows) -> None:
        self._scoring, self.rows, self.order = scoring, rows, rows.units

    def sorted_by(self, turns: Indices) -> "Traffic":
        """The same test, with the rows in the order of their turns, and else as they were."""
        rows, order = self.rows, np.argsort(turns, kind="stable")
        places = np.argsort(order)[rows.places]
        moved = np.argsort(places, kind="stable")
        rows = rows._replace(units=rows.units[moved], places=places[moved], sizes=rows.sizes[order])
        return type(self)(self._scoring, rows)

    def duels(self, terms: Terms, reading: Reading) -> Iterator[Shows]:
        """One for each rival."""
        leader, rivals, risk, _ = terms
        rows = self._read(leader, rivals, reading[0])
        for block in blocks(len(rivals), len(rows.units)):
            gains = [
                gain_range(self._scoring, leader, rivals[block], rows.units, said[rows.units])[1]
                for said in reading
            ]
            for gain in np.sum(gains, 0, gains[0].dtype).T:
                yield partial(_shows, rows, rows.means(gain / -np.float64(len(gains))), risk)

    def queue(self, terms: Terms, labels: Indices) -> Iterator[Indices]:
        """The units whose labels these duels lack, the most wanted first, a few at a time."""
        return lacking_labels(self._scoring, terms, self.order, labels)

    def _read(self, leader: int, rivals: Indices, labels: Indices) -> Rows:
        """Enough rows that every duel has passed its last draw, and can only lose from there."""
        rows, start, surplus = self.rows, 0, np.zeros(len(rivals))  # of missing labels, lately
        for count in range(_AT_A_TIME, len(rows.sizes) * rows.shuffled, _AT_A_TIME):
            units = rows.head(count).units[start:]
            for block in blocks(len(units), len(rivals)):
                low, high = self._scoring.bounds(leader, rivals, units[block])
                surplus += np.where(labels[units[block]] < 0, 1.0, -1.0) @ (low < high)
            if (surplus > _PATIENCE).all():
                return rows.head(count)
            start, surplus = start + len(units), surplus.clip(0)
        return rows


class Extent(NamedTuple):
    """Of some items, for a pair of hypotheses."""

    items: int
    differing: int  # the units on which the two differ


def margin_on(unseen: Extent, whole: Extent, margin: float) -> float:
    """What is left of a margin on the items that a late hypothesis had not seen.

    The seen items take their part of a gap with them. Fitting to their labels hides its losses
    there, which may be as many as the differences that show, and the margin more.
    """
    seen = 2 * (whole.differing - unseen.differing) + max(margin, 0) * whole.items
    seen = min(seen, 2 * (whole.items - unseen.items))  # an item has two such units at most
    return margin * (unseen.differing + 1) / (unseen.differing + 1 + seen)


def least_margin(shows: Shows) -> float:
    """From -1 to 1. It is 1 if nothing is shown."""
    steps = range(1 - STEPS, STEPS)
    return (steps.start + bisect_left(steps, True, key=lambda step: shows(step / STEPS))) / STEPS


def _shows(rows: Rows, leads: Floats, risk: float, margin: float) -> bool:
    return rows.wins((leads + margin) / (1 - margin), risk)


@kernel
def _ever_reaches(returns: Floats, target: float) -> bool:
    wealth = np.ones(len(STAKES))
    for value in returns:
        total = 0.0
        for stake in range(len(STAKES)):
            wealth[stake] *= 1 + STAKES[stake] * value
            total += wealth[stake]
        if total >= target:
            return True
    return False
