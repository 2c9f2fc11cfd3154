"""Kernel matrices, computed a few rows at a time into a cache of bounded size."""

from collections import deque
from collections.abc import Callable, Iterator

import numpy as np

from ulam.learn.examples import Array
from ulam.learn.solver.compiled import compiled

ROWS_AT_ONCE = 128


class Gram:
    """A symmetric kernel matrix that keeps its most recently used rows."""

    def __init__(self, compute_rows: Callable[[Array], Array], size: int, megabytes: float):
        capacity = min(size, max(2, int(megabytes * 2**20) // (8 * size)))
        self._compute_rows = compute_rows
        self._rows = np.empty((capacity, size))
        self._slot_of_row = np.full(size, -1)
        self._row_in_slot = np.full(capacity, -1)
        self._last_used = np.zeros(capacity, np.int64)
        self._clock = 0

    def block(self, rows: Array) -> Array:
        """K[rows][:, rows], for ascending rows. It may be the cache itself, so only read it."""
        batches = self._fetch(rows)
        if len(rows) == len(self._rows) == self._rows.shape[1]:
            deque(batches, 0)
            return self._rows
        block = np.empty((len(rows), len(rows)))
        for positions, slots in batches:
            gather(self._rows, slots, rows, block, positions)
        return block

    def times(self, vector: Array) -> Array:
        """K @ vector, at the cost of the vector's nonzero entries."""
        rows = np.flatnonzero(vector)
        total = np.zeros(len(vector))
        for positions, slots in self._fetch(rows):
            add_rows(self._rows, slots, vector[rows[positions]], total)
        return total

    def _fetch(self, rows: Array) -> Iterator[tuple[Array, Array]]:
        """Positions in `rows` with their slots, which hold only until the next batch."""
        slots = self._slot_of_row[rows]
        hits, misses = np.flatnonzero(slots >= 0), np.flatnonzero(slots < 0)
        yield hits, self._touch(slots[hits])
        step = min(ROWS_AT_ONCE, len(self._rows))
        for start in range(0, len(misses), step):
            batch = misses[start : start + step]
            yield batch, self._touch(self._load(rows[batch]))

    def _load(self, rows: Array) -> Array:
        holds_all = len(self._rows) == len(self._slot_of_row)
        slots = rows if holds_all else np.argsort(self._last_used, kind="stable")[: len(rows)]
        evicted = self._row_in_slot[slots]
        self._slot_of_row[evicted[evicted >= 0]] = -1
        self._slot_of_row[rows], self._row_in_slot[slots] = slots, rows
        self._rows[slots] = self._compute_rows(rows)
        return slots

    def _touch(self, slots: Array) -> Array:
        self._clock += 1
        self._last_used[slots] = self._clock
        return slots


class WholeGram(Gram):
    """A kernel matrix that is already in memory."""

    def __init__(self, matrix: Array):
        self._rows = np.ascontiguousarray(matrix, np.float64)

    def _fetch(self, rows: Array) -> Iterator[tuple[Array, Array]]:
        yield np.arange(len(rows)), rows


@compiled
def gather(matrix: Array, rows: Array, columns: Array, out: Array, out_rows: Array) -> None:
    for r in range(len(rows)):
        source, target = matrix[rows[r]], out[out_rows[r]]
        for c in range(len(columns)):
            target[c] = source[np.uint64(columns[c])]  # Unsigned, to skip the wrap-around test.


@compiled
def add_rows(matrix: Array, rows: Array, weights: Array, total: Array) -> None:
    for r in range(len(rows)):
        row, weight = matrix[rows[r]], weights[r]
        for c in range(len(total)):
            total[c] += weight * row[c]
