"""Each option's voters as bits, whose weights are added eight at a time by table look-up.

A sweep over many items is bound by memory, and this reads an eighth of it.
"""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ulam.search.arrays import Floats, Indices, Votes
from ulam.search.posteriors.best.loops import Singles, vector_kernel

Bytes = NDArray[np.uint8]

_BITS = np.unpackbits(np.arange(256, dtype=np.uint8)[None], axis=0).astype(np.float32)
_FEWEST_CELLS = 2048  # for fewer, the tables cost more than they save
_MOST_OPTIONS = 4  # a cell, so that the bits take at most half the room of the votes
_BLOCK = 2**20  # votes


class PackedVoters:
    """Of every cell's options but its first `skip`. The bits are made when first needed."""

    def __init__(self, votes: Votes, start: Indices, label: Votes, skip: int) -> None:
        self._votes, self._start, self._label, self._skip = votes, start, label, skip
        self._first = start - skip * np.arange(len(start))  # per cell: its first row of bits

    def pays_for(self, cells: Indices) -> bool:
        return len(cells) >= _FEWEST_CELLS and self._first[-1] <= _MOST_OPTIONS * len(self._votes)

    @cached_property
    def _bits(self) -> Bytes:
        owner = np.arange(len(self._votes)).repeat(np.diff(self._first))
        label = self._label[np.arange(len(owner)) + self._skip * (owner + 1), None]
        width = self._votes.shape[1]
        bits, step = np.empty((len(owner), -(-width // 8)), np.uint8), 1 + _BLOCK // width
        for block in (slice(at, at + step) for at in range(0, len(owner), step)):
            bits[block] = np.packbits(self._votes[owner[block]] == label[block], axis=1)
        return bits

    def tally(self, cells: Indices, start: Indices, order: Indices, weights: Singles) -> Floats:
        sums = np.pad(weights, (0, -len(weights) % 8)).reshape(-1, 8) @ _BITS
        totals = np.zeros(start[-1])
        _tally(self._bits, self._first[cells], start, self._skip, order, sums, totals)
        return totals

    def credit(self, cells: Indices, start: Indices, order: Indices, worth: Floats) -> Floats:
        sums = np.zeros((self._bits.shape[1], 256))
        _credit(self._bits, self._first[cells], start, self._skip, order, worth, sums)
        return np.asarray((sums @ _BITS.T).ravel()[: self._votes.shape[1]])


@vector_kernel
def _tally(
    bits: Bytes,
    first: Indices,
    start: Indices,
    skip: int,
    order: Indices,
    sums: Singles,
    out: Floats,
) -> None:
    for item in order:
        for n in range(start[item + 1] - start[item] - skip):
            row, total = bits[first[item] + n], np.float32(0)
            for k in range(len(row)):
                total += sums[k, row[k]]
            out[start[item] + skip + n] = total


@vector_kernel
def _credit(
    bits: Bytes,
    first: Indices,
    start: Indices,
    skip: int,
    order: Indices,
    worth: Floats,
    sums: Floats,
) -> None:
    for item in order:
        for n in range(start[item + 1] - start[item] - skip):
            row, value = bits[first[item] + n], worth[start[item] + skip + n]
            for k in range(len(row)):
                sums[k, row[k]] += value
