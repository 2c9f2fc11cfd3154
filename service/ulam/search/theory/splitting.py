"""Which cell splits a weighting of the hypotheses most evenly (Nowak 2009, Figures 1 and 2).

A cell's lopsidedness is the weight of its heaviest side, where each class is a side and so is
abstention. With two classes it is (1 + |W|) / 2.
"""

import math
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ulam.arrays import Floats, Indices, Mask, Votes, kernel
from ulam.search.pool import Pool

MARGIN = 1e-9  # weights closer than this are tied
RIVALS_SHARE = 0.01
VOTES_READ = 2_000_000  # for one query, where the votes do not fit in one bit each
_BITS = np.unpackbits(np.arange(256, dtype=np.uint8)[None], axis=0).astype(float)


class Splitter:
    def __init__(self, pool: Pool) -> None:
        self._pool = pool

    def choose(
        self, weights: Floats, open_cells: Mask, rng: np.random.Generator, neighbour_step: bool
    ) -> int:
        """The cell of NGBS (Figure 1b), or of modified NGBS (Figure 2)."""
        lopsided, side = self.lopsidedness(weights, open_cells, rng)
        uneven = lopsided > lopsided.min() + MARGIN
        if neighbour_step:
            pairs = self._pool.neighbours
            bipolar = _bipolar(pairs, side, uneven & np.isfinite(lopsided))
            if len(bipolar):
                return int(pairs[pick(bipolar, rng), rng.integers(2)])
        return pick(np.flatnonzero(~uneven), rng)

    def lopsidedness(
        self, weights: Floats, open_cells: Mask, rng: np.random.Generator
    ) -> tuple[Floats, Votes]:
        """Per cell, the weight of the heaviest side and that side; infinite if not considered."""
        pool = self._pool
        if pool.n_classes == 2 and not pool.abstains:
            padded = np.zeros(8 * len(self._bytes))
            padded[: len(weights)] = weights
            return _heaviest_of_two(self._bytes, padded.reshape(-1, 8) @ _BITS, open_cells)
        cells = self._shortlist(weights, np.flatnonzero(open_cells), rng)
        lopsided, side = np.full(pool.n_cells, np.inf), np.zeros(pool.n_cells, np.int16)
        lopsided[cells], side[cells], _ = heaviest(
            pool.votes, cells, weights, pool.n_classes, -1, rng.random(len(cells))
        )
        return lopsided, side

    @cached_property
    def _bytes(self) -> NDArray[np.uint8]:
        """Two-class votes, eight hypotheses to a byte, one row of cells for each; rows in fours."""
        packed = np.packbits(self._pool.votes, axis=1)
        rows = np.zeros((4 * math.ceil(packed.shape[1] / 4), len(packed)), np.uint8)
        rows[: packed.shape[1]] = packed.T
        return rows

    def _shortlist(self, weights: Floats, cells: Indices, rng: np.random.Generator) -> Indices:
        """A sample of a huge pool, with the rare cells that part the two heaviest hypotheses."""
        half = max(VOTES_READ // len(weights), 64) // 2
        if len(cells) <= 2 * half:
            return cells
        cells = rng.permutation(cells)
        first, second = np.argpartition(weights * (1 + MARGIN * rng.random(len(weights))), -2)[-2:]
        votes = self._pool.votes
        deciding = cells[(votes[:, first] != votes[:, second])[cells]]
        return np.union1d(cells[:half], deciding[:half])


def pick(options: Indices, rng: np.random.Generator) -> int:
    return int(options[rng.integers(len(options))])


def likeliest(weights: Floats, seed: int) -> int:
    """The heaviest hypothesis. The seed ranks those that tie, the same way every time."""
    tied = np.flatnonzero(weights >= weights.max() * (1 - MARGIN))
    if len(tied) == 1:
        return int(tied[0])
    return int(tied[np.random.default_rng(seed).random(len(weights))[tied].argmax()])


def with_rivals_in_view(weights: Floats) -> Floats:
    """Scale up the rivals of an overwhelming leader, or rounding would make every cell a tie.

    While the leader has over half the weight, their scale does not affect which cell is evenest.
    """
    leader = weights.argmax()
    if weights[leader] <= 1 - RIVALS_SHARE:
        return weights
    scaled = weights.copy()
    scaled[leader] = 0
    if not scaled.any():
        return weights
    scaled /= scaled.sum() / RIVALS_SHARE
    scaled[leader] = 1 - RIVALS_SHARE
    return scaled


@kernel
def heaviest(
    votes: Votes, cells: Indices, weights: Floats, n_classes: int, lowest: int, luck: Floats
) -> tuple[Floats, Votes, Floats]:
    """Per cell: the weight and class of the heaviest side from `lowest` up; the weight of -1.

    `luck`, a uniform draw for each cell, picks among sides that tie.
    """
    top, side = np.zeros(len(cells)), np.zeros(len(cells), np.int16)
    abstaining, mass = np.zeros(len(cells)), np.zeros(n_classes + 1)
    classes, tied = np.arange(-1, n_classes).astype(votes.dtype), np.zeros(n_classes + 1, np.int16)
    for place in range(len(cells)):
        row = votes[cells[place]]
        for h in range(len(row)):
            mass[np.uint16(row[h] + 1)] += weights[h]
        abstaining[place], ties = mass[0], 0
        sides = classes if n_classes < len(row) else row
        for vote in sides:
            if vote >= lowest:
                top[place] = max(top[place], mass[vote + 1])
        for vote in sides:
            if vote >= lowest and mass[vote + 1] > top[place] * (1 - MARGIN):
                tied[ties] = vote
                ties += 1
            mass[vote + 1] = 0.0
        side[place] = tied[int(luck[place] * ties)] if ties else int(luck[place] * n_classes)
    return top, side, abstaining


@kernel
def _heaviest_of_two(
    packed: NDArray[np.uint8], sums: Floats, open_cells: Mask
) -> tuple[Floats, Votes]:
    """`sums[k, byte]` is the weight of the hypotheses of row k whose bit is set in that byte."""
    n_rows, n_cells = packed.shape
    mass, side = np.zeros(n_cells), np.zeros(n_cells, np.int16)
    for start in range(0, n_cells, 2048):  # a block's totals stay in the fastest cache
        block = mass[start : start + 2048]
        for k in range(0, n_rows, 4):
            rows, tables = packed[k : k + 4, start : start + 2048], sums[k : k + 4]
            for cell in range(len(block)):
                first = tables[0, rows[0, cell]] + tables[1, rows[1, cell]]
                block[cell] += first + (tables[2, rows[2, cell]] + tables[3, rows[3, cell]])
    for cell in range(n_cells):
        side[cell] = mass[cell] > 0.5
        mass[cell] = max(mass[cell], 1.0 - mass[cell]) if open_cells[cell] else np.inf
    return mass, side


@kernel
def _bipolar(pairs: Indices, side: Votes, eligible: Mask) -> Indices:
    found, count = np.empty(len(pairs), np.intp), 0
    for pair in range(len(pairs)):
        a, b = pairs[pair, 0], pairs[pair, 1]
        if side[a] != side[b] and eligible[a] and eligible[b]:
            found[count] = pair
            count += 1
    return found[:count]
