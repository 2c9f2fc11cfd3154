"""Free-text outputs as a pool: a row for each distinct output of an item."""

import zlib
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ulam.search.arrays import Indices, Mask, Votes
from ulam.search.pool import Pool

WRONG, RIGHT = 0, 1
MOST_HYPOTHESES = 500
MOST_VOTES = 500_000_000  # distinct outputs × hypotheses, at a byte each


def check_size(n_outputs: int, n_columns: int) -> None:
    if n_columns > MOST_HYPOTHESES or n_outputs * n_columns > MOST_VOTES:
        raise ValueError(
            f"grading takes at most {MOST_HYPOTHESES} hypotheses, and {MOST_VOTES:,} distinct "
            f"outputs × hypotheses, not {n_outputs:,} × {n_columns:,}"
        )


class DistinctOutputs(NamedTuple):
    """The distinct outputs."""

    item: Indices
    code: Indices
    row_of: Indices  # items × hypotheses: which of them each wrote, or -1

    @classmethod
    def of(cls, codes: Votes) -> "DistinctOutputs":
        """By item and then by code. Equal codes in a row are equal outputs, and -1 is none."""
        order = np.argsort(codes, axis=1)
        ranked = np.take_along_axis(codes, order, axis=1).astype(np.intp)
        first = np.diff(ranked, axis=1, prepend=-1) > 0
        rows = np.where(ranked < 0, -1, first.cumsum().reshape(first.shape) - 1)
        row_of = np.empty_like(rows)
        np.put_along_axis(row_of, order, rows, axis=1)
        return cls(np.nonzero(first)[0], ranked[first], row_of)

    @classmethod
    def numbered(cls, row_of: Indices) -> "DistinctOutputs":
        """From codes that already number the outputs of the whole pool, in any order."""
        item, written = np.zeros(row_of.max() + 1, np.intp), row_of >= 0
        item[row_of[written]] = np.nonzero(written)[0]
        return cls(item, np.arange(len(item)), row_of)

    def authors(self) -> Votes:
        """Outputs × hypotheses: 1 where that hypothesis wrote it, and otherwise 0."""
        n_outputs, n_columns = len(self.item), self.row_of.shape[1]
        check_size(n_outputs, n_columns)
        authors = np.zeros((n_outputs, n_columns), np.int8)
        written = self.row_of >= 0
        authors[self.row_of[written], np.nonzero(written)[1]] = RIGHT
        return authors


class GradedPool(Pool):
    """Each output is a two-class row, on which its authors vote right and the others wrong.

    So leases, skips and audits need know nothing of grading, and what they call an item is here
    an output. A score is still a share of the real items, and a missing output earns nothing.
    """

    def __init__(self, outputs: DistinctOutputs, gold: Indices | None = None) -> None:
        unknown = np.full(len(outputs.item), -1)
        super().__init__(outputs.authors(), 2, unknown if gold is None else gold)
        self.item_of, self.n_scored = outputs.item, len(outputs.row_of)
        self.fingerprint += zlib.crc32(np.append(self.item_of, self.n_scored).tobytes())

    @cached_property
    def written(self) -> Indices:
        """Per hypothesis: for how many items it has an output."""
        return np.asarray(np.einsum("c,ch->h", self.cell_sizes, self.votes))

    def part(self, items: Indices) -> tuple[Pool, Indices]:
        rows = np.flatnonzero(np.isin(self.item_of, items))
        written, authors = np.nonzero(self.votes_on(rows)[:, self.hypothesis_of])
        codes = np.full((len(items), self.n_columns), -1)
        codes[items.searchsorted(self.item_of[rows[written]]), authors] = rows[written]
        return GradedPool(DistinctOutputs.of(codes), self.gold[rows]), rows

    def scored(self, hypothesis: int) -> Mask:
        return np.asarray(self.votes[self.cell_of, hypothesis] == RIGHT)

    def refuting_gains(self, leader: int, tolerance: float) -> Indices:
        """An output by one of the two gains its author 1 if right, and loses it 1 if not."""
        lead = super().refuting_gains(leader, tolerance)
        return np.asarray(2 * lead - (self.written - self.written[leader]))
