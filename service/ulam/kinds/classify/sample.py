"""The unlabelled items that a refit looks at."""

from functools import cached_property

import numpy as np

from ulam.arrays import Floats, Indices
from ulam.kinds.classify.design import Design, DesignRows
from ulam.search.metrics.base import Counts

# A refit looks at a sample of the unlabelled items once they pass either limit.
MOST_SWEPT_ITEMS = 20_000
MOST_SWEPT_VOTES = 40_000_000
MOST_SWEPT_UNDISPUTED = 500
SPARE_ITEMS = 500  # copied beyond the sample, to take the place of those that get a label


class PoolSample:
    """Samples the unlabelled items, and holds the first guess that the sample corrects."""

    def __init__(self, design: Design, rng: np.random.Generator) -> None:
        pool, options = design.pool, design.options
        votes_per_item = options.counts @ pool.cell_sizes / pool.n_items * pool.n_hypotheses
        limit = min(MOST_SWEPT_ITEMS, max(2000, int(MOST_SWEPT_VOTES / votes_per_item)))
        order = rng.permutation(pool.n_items)
        disputed = pool.disputed[pool.cell_of[order]]
        self._strata = (order[disputed], limit), (order[~disputed], MOST_SWEPT_UNDISPUTED)
        self.guess = options.normalise(design.share**2 + 1e-3)
        self._options, self._sizes = options, pool.cell_sizes[options.owner].astype(float)
        self.guessed_right = options.credit(self.guess * self._sizes)
        self._is_scattered = pool.n_cells > limit
        self._copy: _Copy | None = None

    @cached_property
    def guessed_counts(self) -> Counts:
        options, worth = self._options, self.guess * self._sizes
        labelled = options.class_totals(worth, options.label)[:, None]
        hits, predicted = map(options.credit_by_class, (worth, self._sizes))
        return Counts(hits, predicted, labelled)

    def unlabelled(self, design: Design, labelled: Indices) -> tuple[DesignRows, Floats]:
        """The other items, or a sample of them, and how many each stands for.

        They come in random order, so that no later tie can fall by the order of the rows.
        """
        left = np.ones(design.pool.n_items, bool)
        left[labelled] = False
        strata = [(order[left[order]], limit) for order, limit in self._strata]
        items = np.concatenate([unlabelled[:limit] for unlabelled, limit in strata])
        weights = [np.full(min(len(s), limit), max(len(s) / limit, 1.0)) for s, limit in strata]
        if not self._is_scattered:
            return design.of(items), np.concatenate(weights)
        if self._copy is None or (rows := self._copy.of(design, items)) is None:
            with_spares = [unlabelled[: limit + SPARE_ITEMS] for unlabelled, limit in strata]
            self._copy = _Copy(design, np.concatenate(with_spares))
            return self.unlabelled(design, labelled)
        return rows, np.concatenate(weights)


class _Copy:
    """Some items' part of the design, end to end: swept four times as fast as when scattered."""

    def __init__(self, design: Design, items: Indices) -> None:
        cells = design.pool.cell_of[items]
        self._options, self._places = design.options.take(cells)
        self._votes, self._nearness = design.pool.votes[cells], design.nearness[cells]
        self._votes.flags.writeable = False  # as the pool's are, so that the loops compile once
        self._row_of = np.full(design.pool.n_items, -1, np.int32)
        self._row_of[items] = np.arange(len(items))

    def of(self, design: Design, items: Indices) -> DesignRows | None:
        """None unless it holds them all."""
        rows = self._row_of.take(items).astype(np.intp)
        if (rows < 0).any():
            return None
        options, places = self._options.take(rows)
        described = DesignRows(design, items, options, self._places.take(places))
        described.read_from(self._votes, self._nearness, rows)
        return described
