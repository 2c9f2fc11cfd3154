"""Free-text outputs as a pool: a unit for each distinct output of an item."""

import zlib

import numpy as np

from ulam.arrays import Indices
from ulam.search.outputs import DistinctOutputs
from ulam.search.pool import Pool

RIGHT = 1


class GradedPool(Pool):
    """Each output is a two-class row, on which its authors vote right and the others wrong.

    A score is still a share of the items, and a missing output earns nothing.
    """

    def __init__(self, outputs: DistinctOutputs, gold: Indices | None = None) -> None:
        super().__init__(outputs.authors(), 2, gold)
        self.item_of, self.n_items = outputs.item, len(outputs.row_of)
        self.fingerprint += zlib.crc32(np.append(self.item_of, self.n_items).tobytes())

    def part(self, items: Indices) -> tuple[Pool, Indices]:
        units = np.flatnonzero(np.isin(self.item_of, items))
        written, authors = np.nonzero(self.votes_on(units)[:, self.hypothesis_of])
        codes = np.full((len(items), self.n_columns), -1)
        codes[items.searchsorted(self.item_of[units[written]]), authors] = units[written]
        return GradedPool(DistinctOutputs.of(codes), self.gold[units]), units
