"""Predictions that are free text: the distinct outputs of each item, and who wrote them."""

import zlib
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ulam.arrays import Floats, Indices, Mask, Votes
from ulam.search.pool import Pool
from ulam.search.race.authors import Authors
from ulam.search.race.judges import Judges, means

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


class OutputFacts(NamedTuple):
    """What is known of each distinct output before anyone has answered."""

    scores: Floats  # judges × outputs, with NaN for none
    lengths: Floats | None = None  # in characters

    def part(self, outputs: Indices) -> "OutputFacts":
        lengths = None if self.lengths is None else self.lengths[outputs]
        return OutputFacts(self.scores[:, outputs], lengths)


class OutputPool(Pool):
    """Each output is a two-class row, on which its authors vote 1 and the others 0.

    A score is still a mean over the items, and a missing output earns nothing.
    """

    def __init__(
        self, outputs: DistinctOutputs, gold: Indices | None, facts: OutputFacts | None
    ) -> None:
        super().__init__(outputs.authors(), 2, gold)
        self.item_of, self.n_items = outputs.item, len(outputs.row_of)
        self.authors = Authors(outputs.row_of[:, self.columns].astype(np.intp), outputs.item)
        self.facts = facts or OutputFacts(np.zeros((0, len(outputs.item))))
        self.fingerprint += zlib.crc32(np.append(self.item_of, self.n_items).tobytes())
        self.fingerprint += zlib.crc32(self.facts.scores.tobytes())

    @cached_property
    def judges(self) -> Judges:
        return Judges.of(list(self.facts.scores), self.authors)

    def scores_by(self, units: Indices, labels: Indices) -> Floats:
        """A program's answers, as a score or NaN for each output."""
        return means(units, self.values(labels), len(self.item_of))

    def expected_by(self, scores: Floats, units: Indices) -> Floats:
        """What rises with these units' labels, if the scores are any guide."""
        return scores[units]

    def _outputs_of(self, items: Indices) -> tuple[DistinctOutputs, Indices]:
        """Those of these items alone, and their numbers here."""
        row_of = self.authors.row_of[items][:, self.hypothesis_of]
        kept: Mask = np.isin(self.item_of, items)
        numbers = np.append(kept.cumsum() - 1, -1)[row_of]
        units = np.flatnonzero(kept)
        return DistinctOutputs(items.searchsorted(self.item_of[units]), units, numbers), units


def first_spellings(codes: Votes, texts: list[str], key: Callable[[str], str] = str.lower) -> Votes:
    """Each code as the first in its row whose text has the same key as its own."""
    firsts: dict[str, int] = {}
    alike = [firsts.setdefault(key(text), code) for code, text in enumerate(texts)]
    if len(firsts) == len(texts):
        return codes
    keys = np.array([*alike, -1])[codes] + (len(texts) + 1) * np.arange(len(codes))[:, None]
    _, first, group = np.unique(keys.ravel(), return_index=True, return_inverse=True)
    return np.asarray(codes.ravel()[first[group]].reshape(codes.shape))
