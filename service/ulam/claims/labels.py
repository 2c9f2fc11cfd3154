"""The labels that claims rest on, and the checks of how far they may be believed."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ulam.arrays import Floats, Indices, Mask
from ulam.claims.scoring import Scoring, Table, blocks

# One label for each unit, or several whose gains are averaged. -1 counts for the rival.
Reading = tuple[Indices, ...]
# Second looks are even-handed unless lost units got this many times as many as won units did, or
# more by this many standard errors.
UNEVEN_RATIO, UNEVEN_Z = 1.25, 3


@dataclass(frozen=True, eq=False)
class Labels:
    """Each array runs over the units, with -1 where there is no label."""

    current: Indices  # what its people agree on, or in a tie the one drawn by lot
    tied: Indices  # the label that lost that lot, and otherwise the same
    first: Indices  # the earliest answer that was no slip, though it may have been taken back
    revisits: Indices  # how many answers, corrections and gold labels came after that one
    opinions: Indices  # two rows: the answers of two different people
    true: Mask  # whether the label is gold or an expert's

    @classmethod
    def of(cls, truth: Indices) -> Self:
        return cls(truth, truth, truth, 0 * truth, np.stack([0 * truth - 1] * 2), truth >= 0)

    def part(self, units: Indices) -> Self:
        return type(self)(*(each[..., units] for each in vars(self).values()))

    def uneven(self, scoring: Scoring, leader: int, rivals: Indices) -> Mask:
        """Per rival: whether people went back more to the units that the leader had lost to it.

        Second looks that are picked in this way turn losses into wins and never the reverse. So
        they count against the leader at once, but it must also win by the `first` labels.
        """
        units = np.flatnonzero(self.first >= 0)
        if (self.first[units] == self.tied[units]).all() and (self.tied == self.current).all():
            return np.zeros(len(rivals), bool)
        moments = np.zeros((2, 3, len(rivals)))
        for block in (units[each] for each in blocks(len(units), len(rivals))):
            sides = _sides(scoring, leader, rivals, block, self.first[block])
            moments += self._revisits_by_side(block, sides)
        return _more_to_losses(moments)

    def uneven_for(self, scoring: Scoring, leader: int, units: Indices) -> bool:
        """The same for its score on these labelled units."""
        sides = 0.5 - scoring.credit(leader, units, self.first[units])
        return bool(_more_to_losses(self._revisits_by_side(units, sides[:, None]))[0])

    def _revisits_by_side(self, units: Indices, sides: Table) -> Floats:
        """Of lost units and of won ones: their count, their revisits, and the squares of those."""
        ends, again = np.array([sides > 0, sides < 0]), np.flatnonzero(self.revisits[units])
        powers = self.revisits[units[again]] ** np.array([[1.0], [2.0]])
        return np.hstack([ends.sum(1, np.int32, keepdims=True), powers @ ends[:, again]])

    def readings(self, scoring: Scoring, leader: int, rival: int) -> list[Reading]:
        """Those by each of which the leader must beat this rival."""
        picked = self.uneven(scoring, leader, np.array([rival]))[0]
        return [(self.current, self.tied), *[(self.first,)] * bool(picked)]

    def signal(self, scoring: Scoring, leader: int, rival: int, units: Indices) -> float:
        """A cautious estimate of the share of a true gap that survives in these units' labels.

        Mistakes shrink a gap, and random clicks leave none. Two people's gains correlate by about
        the square of that share. A label that nobody has checked may be a random click.
        """
        units = units[self.current[units] >= 0]
        checked = units[(self.opinions[1, units] >= 0) & ~self.true[units]]
        one, other = (
            _sides(scoring, leader, np.array([rival]), checked, said[checked])[:, 0].astype(float)
            for said in self.opinions
        )
        agreement = one @ other - 2 * np.linalg.norm(one * other)
        correlation = 2 * max(agreement, 0) / (one @ one + other @ other + 1e-12)
        return float((correlation * len(checked) + self.true[units].sum()) / max(len(units), 1))


def _more_to_losses(moments: Floats) -> Mask:
    count = np.maximum(moments[:, 0], 1)
    lost, won = mean = moments[:, 1] / count
    variance = ((moments[:, 2] / count - mean**2).clip(0) / count).sum(0)
    more = (lost > UNEVEN_RATIO * won) | (lost - won > UNEVEN_Z * np.sqrt(variance) + 1e-9)
    return np.asarray(more & (moments[1, 0] > 0))


def _sides(
    scoring: Scoring, leader: int, rivals: Indices, units: Indices, labels: Indices
) -> Table:
    """How far each label favours each rival: twice its gain, from the middle of the bounds."""
    low, high = scoring.bounds(leader, rivals, units)
    return np.asarray(2 * scoring.gains(leader, rivals, units, labels) - low - high)
