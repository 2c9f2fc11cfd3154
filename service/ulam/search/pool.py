"""The prediction matrix, reduced to its cells and its distinct hypotheses."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ulam.arrays import Floats, Hashes, Indices, Mask, Votes, kernel
from ulam.claims.shuffle import Shuffle
from ulam.search.consensus import majority
from ulam.search.theory.neighbours import neighbouring_cells

ABSTAIN = -1


class Pool:
    """Equal rows become one cell and equal columns one hypothesis, in order of first appearance.

    It has a row for each unit. Inside the engine, hypotheses are the columns of `votes`.
    """

    averages = False  # whether people differ by taste, so that a label is the mean of answers
    paired = False  # whether a unit is two outputs. Arrays over the units are then sparse

    def __init__(self, predictions: Votes, n_classes: int, gold: Indices | None = None) -> None:
        self.n_units: int = len(predictions)
        self.n_columns: int = predictions.shape[1]
        self.n_items = self.n_units  # what a score is a share of
        self.n_classes = n_classes
        self.item_of = np.arange(self.n_units)
        self.gold = np.full(self.n_units, -1) if gold is None else gold  # per unit, or -1
        self.gold_units = np.flatnonzero(self.gold >= 0)

        predictions = _read_only(predictions)
        row_keys, column_keys = _keys(self.n_units, 0), _keys(self.n_columns, 1)
        rows, columns, varied = _fingerprints(predictions, row_keys, column_keys)
        self.cell_of, first_items = _number_by_first_appearance(rows)
        self.hypothesis_of, self.columns = _number_by_first_appearance(columns)
        self._cell_hashes = rows[first_items], column_keys.sum(keepdims=True)
        self._hypothesis_hashes = columns[self.columns], row_keys.sum(keepdims=True)
        self.fingerprint = int(columns @ column_keys)

        if len(first_items) < self.n_units:
            predictions = predictions[first_items]
        if len(self.columns) < self.n_columns:
            predictions = predictions.take(self.columns, axis=1)
        self.votes = _read_only(predictions)  # cells × hypotheses, C order
        self.n_cells, self.n_hypotheses = self.votes.shape
        self.cell_sizes = np.bincount(self.cell_of, minlength=self.n_cells)
        self.disputed: Mask = varied[first_items]  # per cell: do any two hypotheses differ?

    @cached_property
    def decisive(self) -> Mask:
        """Per unit: whether an answer could tell two hypotheses apart."""
        return np.asarray(self.disputed[self.cell_of] & (self.gold < 0))

    @cached_property
    def abstains(self) -> bool:
        return bool(self.votes.min(initial=0) == ABSTAIN)

    @cached_property
    def commonest_share(self) -> float:
        """About what share of the predictions, abstentions aside, go to the commonest class."""
        items = np.random.default_rng(0).permutation(self.n_units)[: 1_000_000 // self.n_hypotheses]
        votes = self.votes_on(items)
        return float(np.bincount(votes[votes >= 0]).max(initial=0) / max((votes >= 0).sum(), 1))

    @cached_property
    def gold_misses(self) -> Indices:
        """Per hypothesis: how many gold labels it gets wrong."""
        return self.misses(self.cell_of[self.gold_units], self.gold[self.gold_units])

    @cached_property
    def complements(self) -> list[tuple[int, int]]:
        """Pairs of two-class hypotheses that give opposite labels on every item."""
        return _opposites(*self._hypothesis_hashes) if self.n_classes == 2 else []

    def has_opposite_cells(self) -> bool:
        """Whether every hypothesis of a two-class pool changes its label between some two cells."""
        return bool(_opposites(*self._cell_hashes))

    @cached_property
    def neighbours(self) -> Indices:
        """Pairs of cells on which one hypothesis differs, with its complement if it has one."""
        keys = _keys(self.n_hypotheses, 2)
        keys[[second for _, second in self.complements]] = 0
        return neighbouring_cells(self.votes, keys)

    def part(self, items: Indices) -> tuple["Pool", Indices]:
        """The pool of these items alone, and the units here that it holds."""
        predictions = self.votes_on(items)[:, self.hypothesis_of]
        return Pool(predictions, self.n_classes, self.gold[items]), items

    def on(self, criterion: str) -> "Pool":
        """The same, scored on this criterion alone."""
        raise ValueError(f"criterion: {criterion!r} is no criterion; there are none")

    def around(self, hypothesis: int) -> tuple["Pool", Indices]:
        """A pool with dense arrays for every claim about this one, and its units here."""
        return self, self.every_unit

    @cached_property
    def every_unit(self) -> Indices:
        return np.arange(self.n_units)

    def per_unit(self, fill: Any) -> NDArray[Any]:
        return np.full(self.n_units, fill)

    def items_of(self, units: Indices) -> Indices:
        return self.item_of[units]

    def between(self, one: int, other: int) -> Mask:
        """The units on which two hypotheses differ."""
        return np.asarray((self.votes[:, one] != self.votes[:, other])[self.cell_of])

    def any_of(self, units: Mask, rng: np.random.Generator) -> int | None:
        return int(rng.choice(np.flatnonzero(units))) if units.any() else None

    def in_order(self, shuffle: Shuffle) -> Indices:
        """Units, of which the first few are a fair sample of all."""
        return shuffle.whole_order

    def read(self, question: int, answer: int) -> tuple[int, int]:
        """The unit and the label, from a question as it was posed and the answer to that."""
        return question, answer

    def posed(self, unit: int, lot: int) -> int:
        """The question about this unit. If it can be put in two ways, the lot decides."""
        return unit

    def agreed(self, table: Indices, n_units: int) -> Indices:
        """Two rows: each unit's label by these answers or -1, and its equal in a tie."""
        return majority(table, n_units)

    def conflicts(self, units: Indices, labels: Indices) -> Floats:
        """For each run of answers to one unit: how far they are at odds, if at all."""
        start = np.flatnonzero(np.diff(units, prepend=-1))
        differ = np.maximum.reduceat(labels, start) > np.minimum.reduceat(labels, start)
        return differ.astype(float)

    def classes_of(self, labels: Indices) -> Indices:
        """The nearest, where a label may lie between two."""
        return labels

    def values(self, labels: Indices) -> Floats:
        """From 0 to 1, where labels have an order."""
        return labels / (self.n_classes - 1)

    def votes_on(self, units: Indices | int) -> Votes:
        return self.votes[self.cell_of[units]]

    def misses(self, cells: Indices, labels: Indices) -> Indices:
        """Per hypothesis: how many of these cells it labels otherwise."""
        misses = np.zeros(self.n_hypotheses, np.intp)
        for start in range(0, len(cells), 1024):
            block = slice(start, start + 1024)
            misses += (self.votes[cells[block]] != labels[block, None]).sum(0)
        return misses

    def cells_with(self, items: Mask) -> Mask:
        """The cells that hold at least one of these items."""
        if self.n_cells == self.n_units:
            return items
        cells = np.zeros(self.n_cells, bool)
        cells[self.cell_of[items]] = True
        return cells


@kernel
def votes_at(votes: Votes, cells: Indices, hypotheses: Indices) -> Votes:
    """These rows and columns, several times as fast as NumPy picks them."""
    picked = np.empty((len(cells), len(hypotheses)), votes.dtype)
    for place in range(len(cells)):
        row = votes[cells[place]]
        for column in range(len(hypotheses)):
            picked[place, column] = row[hypotheses[column]]
    return picked


def _read_only(matrix: Votes) -> Votes:
    """One memory layout for every caller, so that each kernel is compiled once per dtype."""
    view = np.ascontiguousarray(matrix).view()
    view.flags.writeable = False
    return view


def _keys(count: int, stream: int) -> Hashes:
    return np.random.PCG64(stream).random_raw(count)


@kernel
def _fingerprints(
    predictions: Votes, row_keys: Hashes, column_keys: Hashes
) -> tuple[Hashes, Hashes, Mask]:
    """A 64-bit hash of each row and column, and which rows are not constant, in one pass."""
    n_units, n_columns = predictions.shape
    rows = np.zeros(n_units, np.uint64)
    columns = np.zeros(n_columns, np.uint64)
    varied = np.zeros(n_units, np.bool_)
    for item in range(n_units):
        row, key = predictions[item], row_keys[item]
        total, differences = np.uint64(0), 0
        for column in range(n_columns):
            value = np.uint64(row[column] + 1)
            total += value * column_keys[column]
            columns[column] += value * key
            differences |= row[column] ^ row[0]
        rows[item], varied[item] = total, differences != 0
    return rows, columns, varied


def _opposites(hashes: Hashes, key_sum: Hashes) -> list[tuple[int, int]]:
    """Hashes are linear in vote + 1, so those of opposites add up to three times the keys' sum."""
    wanted = key_sum * np.uint64(3) - hashes
    _, first, second = np.intersect1d(hashes, wanted, assume_unique=True, return_indices=True)
    return sorted((a, b) for a, b in zip(first.tolist(), second.tolist(), strict=True) if a < b)


def _number_by_first_appearance(hashes: Hashes) -> tuple[Indices, Indices]:
    """Each entry's group, and each group's first entry."""
    _, first, group = np.unique(hashes, return_index=True, return_inverse=True)
    order = np.argsort(first)
    rank = np.empty_like(order)
    rank[order] = np.arange(len(order))
    return rank[group], first[order]
