"""Find the cells that differ in a single column, without comparing all pairs."""

from collections.abc import Iterator

import numpy as np

from ulam.arrays import Hashes, Indices, Votes, kernel

SMALL = 2048  # votes; below this, halving again costs more than it saves
BLANK = 2**15  # no hypothesis votes for this


def neighbouring_cells(votes: Votes, keys: Hashes) -> Indices:
    """Pairs of rows, as an array of shape (pairs, 2). Columns whose key is zero are ignored."""
    cells = np.arange(len(votes))
    pairs = _pairs_within(votes, keys, cells, np.zeros(len(cells), np.uint64), 0, len(keys))
    return np.concatenate([np.empty((0, 2), np.intp), *pairs])


def _pairs_within(
    votes: Votes, keys: Hashes, cells: Indices, outside: Hashes, start: int, stop: int
) -> Iterator[Indices]:
    """Neighbours whose one difference lies in columns start to stop.

    They agree on every other column, so they share `outside`, the hash of those columns. Halving
    the range leaves fewer and fewer cells that share theirs with any other.
    """
    order = np.argsort(outside)
    cells, outside = cells[order], outside[order]
    same = outside[1:] == outside[:-1]
    if not same.any():
        return
    shared = np.append(same, False) | np.append(False, same)
    cells, outside = cells[shared], outside[shared]
    if stop - start == 1 or len(cells) * (stop - start) <= SMALL:
        whole = outside + _hash_columns(votes, keys, cells, start, stop)
        yield from _pairs_by_column(votes[cells, start:stop], keys[start:stop], cells, whole)
        return
    middle = (start + stop) // 2
    left = _hash_columns(votes, keys, cells, start, middle)
    right = _hash_columns(votes, keys, cells, middle, stop)
    yield from _pairs_within(votes, keys, cells, outside + right, start, middle)
    yield from _pairs_within(votes, keys, cells, outside + left, middle, stop)


def _pairs_by_column(
    votes: Votes, keys: Hashes, cells: Indices, whole: Hashes
) -> Iterator[Indices]:
    """Blank each column in turn. Neighbours hash alike once their difference is blanked."""
    columns = np.flatnonzero(keys)
    blanked = (
        whole[:, None] + (BLANK - votes[:, columns].astype(int)).astype(np.uint64) * keys[columns]
    )
    order = np.argsort(blanked, axis=None)
    hashes, owners = blanked.ravel()[order], cells.repeat(len(columns))[order]
    for gap in range(1, len(cells)):
        first = np.flatnonzero(hashes[gap:] == hashes[:-gap])
        if not len(first):
            return
        yield np.column_stack([owners[first], owners[first + gap]])


@kernel
def _hash_columns(votes: Votes, keys: Hashes, cells: Indices, start: int, stop: int) -> Hashes:
    hashes = np.zeros(len(cells), np.uint64)
    part = keys[start:stop]
    for place in range(len(cells)):
        row, total = votes[cells[place], start:stop], np.uint64(0)
        for column in range(len(part)):
            total += np.uint64(row[column] + 1) * part[column]
        hashes[place] = total
    return hashes
