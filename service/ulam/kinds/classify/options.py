"""Items as the label model sees them: a few options each.

An item's options are the classes that got a vote, and one more for all the rest. The work
therefore grows with the disagreement in the pool, not with the number of classes.
"""

from functools import cached_property

import numpy as np

from ulam.arrays import Floats, Indices, Votes, vector_kernel
from ulam.kinds.classify import loops
from ulam.search.pool import Pool


class Options:
    """The options of some cells, laid end to end. A cell may appear more than once."""

    def __init__(self, pool: Pool, cells: Indices, start: Indices, label: Votes) -> None:
        self._pool, self.cells, self.start, self.label = pool, cells, start, label
        # Where nobody abstains, the first option's voters follow from the others'.
        self._skip = int(not pool.abstains)
        self.counts = start[1:] - start[:-1]

    @classmethod
    def of(cls, pool: Pool) -> "Options":
        """A row for each of the pool's cells."""
        start = np.empty(pool.n_cells + 1, np.intp)
        most = min(pool.n_classes, pool.n_hypotheses + 1)
        label = np.empty(pool.n_cells * most, pool.votes.dtype)
        seen = np.full(pool.n_classes + 1, -1)
        loops.list_options(pool.votes, pool.n_classes, seen, start, label)
        return cls(pool, np.arange(pool.n_cells), start, label[: start[-1]].copy())

    def __len__(self) -> int:
        return len(self.cells)

    @cached_property
    def owner(self) -> Indices:
        """Each option's row."""
        return np.arange(len(self)).repeat(self.counts)

    @cached_property
    def _layout(self) -> tuple[Votes, Indices, Indices, Votes, int, Indices]:
        """With the order in which the votes lie in memory, where they are read twice as fast."""
        order = self.cells.argsort()
        return self._pool.votes, self.cells, self.start, self.label, self._skip, order

    def read_from(self, votes: Votes, rows: Indices) -> None:
        """Sweep these ascending rows of a copy, in place of the pool's cells."""
        self._layout = votes, rows, self.start, self.label, self._skip, np.arange(len(rows))

    @cached_property
    def _ones(self) -> Floats:
        return np.ones(len(self.label))

    @cached_property
    def by_chance(self) -> Floats:
        """Each option's share of the classes."""
        n_classes = self._pool.n_classes
        return np.where(self.label < 0, (n_classes + 1 - self.counts)[self.owner], 1) / n_classes

    def take(self, rows: Indices) -> tuple["Options", Indices]:
        """The options of some of these rows, and their places here."""
        counts = self.counts.take(rows)
        start = np.zeros(len(rows) + 1, np.intp)
        counts.cumsum(out=start[1:])
        places = (self.start.take(rows) - start[:-1]).repeat(counts) + np.arange(start[-1])
        return Options(self._pool, self.cells.take(rows), start, self.label.take(places)), places

    def holding(self, labels: Indices) -> Indices:
        """Per row: the option that holds this class. The last holds those without a vote."""
        option, matches = self.start[1:] - 1, np.flatnonzero(self.label == labels[self.owner])
        option[self.owner[matches]] = matches
        return option

    def tally(self, weights: Floats) -> Floats:
        """The weight of the hypotheses that vote for each option."""
        totals, singles = np.zeros(len(self.label)), weights.astype(np.float32)
        loops.tally(*self._layout, singles, totals)
        if self._skip:
            totals[self.start[:-1]] = weights.sum() - self.sum(totals)
        return totals

    def credit(self, worth: Floats) -> Floats:
        """For each hypothesis, the worth of the options that it votes for."""
        blocks = np.zeros((1 + len(self) // 512, self._pool.n_hypotheses), np.float32)
        base = worth[self.start[:-1]] * self._skip
        loops.credit(*self._layout, worth - base.take(self.owner), blocks)
        totals: Floats = blocks.sum(0, dtype=float) + base.sum()
        return totals

    def credit_by_class(self, worth: Floats) -> Floats:
        """The same, in a row for each class."""
        totals = np.zeros((self._pool.n_classes, self._pool.n_hypotheses))
        _credit_by_class(*self._layout[:4], worth, totals)
        return totals

    def class_totals(self, worth: Floats, labels: Votes) -> Floats:
        """Each class's worth. An option for several classes shares its worth evenly among them."""
        n_classes, named = self._pool.n_classes, labels >= 0
        shared = self.sum(worth * ~named) / (n_classes - self.counts + 1)
        own = worth - shared[self.owner]
        return np.asarray(np.bincount(labels[named], own[named], n_classes) + shared.sum())

    def dot(self, left: Floats, right: Floats) -> Floats:
        totals = np.empty(len(self.cells))
        loops.dots(left, right, self.start, totals)
        return totals

    def sum(self, values: Floats) -> Floats:
        return self.dot(values, self._ones)

    def max(self, values: Floats) -> Floats:
        tops = np.empty(len(self.cells))
        loops.maxima(values, self.start, tops)
        return tops

    def normalise(self, values: Floats) -> Floats:
        return values / self.sum(values).take(self.owner)

    def softmax(self, scores: Floats) -> Floats:
        """No option is ever ruled out, so that any answer can be explained."""
        below_top = (scores - self.max(scores).take(self.owner)).astype(np.float32)
        return self.normalise(np.exp(below_top).astype(float) + 1e-6)

    def impurity(self, p: Floats) -> Floats:
        """Gini's: the chance that two draws from an item's options differ."""
        return np.maximum(1 - self.dot(p, p), 1e-12)

    def thin(self, sizes: Floats, rows: int) -> Floats:
        """Weights that keep sums of `sizes` right with only about this many contrasts.

        A row with m options has m − 1 contrasts. Larger rows are kept more often.
        """
        contrasts = len(self.label) - len(self)
        if contrasts <= rows:
            return np.ones(len(self))
        running = sizes.cumsum()
        step = (sizes @ (self.counts - 1)) / rows
        hits = (running / step + 0.5).astype(np.intp)
        hits[1:] -= hits[:-1].copy()
        weights: Floats = hits * step / sizes
        return weights


@vector_kernel
def _credit_by_class(
    votes: Votes, cells: Indices, start: Indices, label: Votes, worth: Floats, out: Floats
) -> None:
    for item in range(len(cells)):
        row = votes[cells[item]]
        for option in range(start[item], start[item + 1]):
            wanted, value = label[option], worth[option]
            if wanted >= 0:
                totals = out[wanted]
                for h in range(len(row)):
                    totals[h] += value * (row[h] == wanted)
