"""Predictions that are free text: the distinct outputs of each item, and who wrote them."""

from typing import NamedTuple

import numpy as np

from ulam.arrays import Indices, Votes

MOST_HYPOTHESES = 500
MOST_VOTES = 500_000_000  # distinct outputs × hypotheses, at a byte each


def check_size(n_outputs: int, n_columns: int) -> None:
    if n_columns > MOST_HYPOTHESES or n_outputs * n_columns > MOST_VOTES:
        raise ValueError(
            f"free text is limited to {MOST_HYPOTHESES} hypotheses, and to {MOST_VOTES:,} "
            f"distinct outputs × hypotheses, not {n_outputs:,} × {n_columns:,}"
        )


class DistinctOutputs(NamedTuple):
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
    def numbered(cls, row_of: Votes) -> "DistinctOutputs":
        """From codes that already number the outputs of the whole pool, in any order."""
        item, written = np.zeros(row_of.max() + 1, np.intp), row_of >= 0
        item[row_of[written]] = np.nonzero(written)[0]
        return cls(item, np.arange(len(item)), row_of.astype(np.intp))

    def authors(self) -> Votes:
        """Outputs × hypotheses: 1 where that hypothesis wrote it, and otherwise 0."""
        n_outputs, n_columns = len(self.item), self.row_of.shape[1]
        check_size(n_outputs, n_columns)
        authors = np.zeros((n_outputs, n_columns), np.int8)
        written = self.row_of >= 0
        authors[self.row_of[written], np.nonzero(written)[1]] = 1
        return authors


def first_spellings(codes: Votes, texts: list[str]) -> Votes:
    """Each code as the first in its row whose text differs from its own only in case."""
    firsts: dict[str, int] = {}
    alike = [firsts.setdefault(text.lower(), code) for code, text in enumerate(texts)]
    if len(firsts) == len(texts):
        return codes
    keys = np.array([*alike, -1])[codes] + (len(texts) + 1) * np.arange(len(codes))[:, None]
    _, first, group = np.unique(keys.ravel(), return_index=True, return_inverse=True)
    return np.asarray(codes.ravel()[first[group]].reshape(codes.shape))
