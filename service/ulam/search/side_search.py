"""A search's answers, read again by a search of their own: on a slice, or with one more candidate.

A slice gets its own label model, since the pool's would take a hypothesis to be as good there as
elsewhere, which is the very thing in question.
"""

import numpy as np

from ulam.search.arrays import Floats, Indices, Votes
from ulam.search.claims.base import Purpose
from ulam.search.ledger import Ledger
from ulam.search.pool import Pool
from ulam.search.served import ServedSearch
from ulam.search.strategies.request import QueryRequest


class SideSearch(ServedSearch):
    """Always for the target `best`. It holds a copy of the answers, as of `hear`."""

    def __init__(self, source: ServedSearch, pool: Pool, rows: Indices, metric: str) -> None:
        settings, stated, prior = source.settings, source.settings.probabilities, None
        if not source.in_the_running.all():
            prior = np.ones(pool.n_columns)
            prior[: len(source.in_the_running)] = source.in_the_running
        super().__init__(
            pool,
            noise=settings.noise,
            tolerance=settings.tolerance,
            seed=settings.seed,
            prior=prior,
            confidence=source.goal.confidence,
            metric=metric,
            probabilities=None if stated is None else stated[rows],
        )
        self.rows = rows

    @classmethod
    def of_slice(cls, source: ServedSearch, items: Indices) -> "SideSearch":
        """`items` must be in order."""
        return cls(source, *source.pool.part(items), source.metric)

    @classmethod
    def of_pool(cls, source: ServedSearch, metric: str, more: Votes | None = None) -> "SideSearch":
        """`more` is a further column of predictions."""
        pool, rows = source.pool, np.arange(source.pool.n_items)
        if more is not None:
            predictions = np.column_stack([pool.votes_on(rows)[:, pool.hypothesis_of], more])
            pool = Pool(predictions.astype(pool.votes.dtype), pool.n_classes, pool.gold)
        return cls(source, pool, rows, metric)

    def hear(self, ledger: Ledger) -> None:
        self.ledger.copy_from(ledger, self.rows)
        self.ledger.machines.copy_from(ledger.machines, self.rows)

    def chances_within(self) -> Floats:
        """Per column: the probability that it is within the tolerance of the best."""
        return np.array([self._fitted().confidence_in(h) for h in self._pool.hypothesis_of])

    def choose(self, request: QueryRequest) -> int | None:
        return self._fitted_claims().confidence.choose(self._lead().leader, request)


class SliceFocus:
    """The requirement that enough of a slice is labelled. It asks what decides the slice's race."""

    purpose: Purpose = "search"

    def __init__(self, source: ServedSearch, items: Indices, labelled_items: int) -> None:
        self._source, self._slice = source, SideSearch.of_slice(source, items)
        self._wanted = labelled_items

    def met(self, leader: int) -> bool:
        labelled = self._source.ledger.labelled[self._slice.rows]
        telling = self._slice.pool.decisive | self._slice.settings.by_class
        return bool(labelled.sum() >= self._wanted or labelled[telling].all())

    def choose(self, leader: int, request: QueryRequest) -> int | None:
        rows, ledger = self._slice.rows, self._source.ledger
        self._slice.hear(ledger)
        askable, pending = request.askable & ~ledger.labelled, np.isin(rows, request.pending)
        item = self._slice.choose(QueryRequest(askable[rows], np.flatnonzero(pending), request.rng))
        return None if item is None else int(rows[item])
