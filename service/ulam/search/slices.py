"""A search's answers, read again by another engine: on a slice, or with one more candidate.

A slice gets its own label model, since the pool's would take a hypothesis to be as good there as
elsewhere, which is the very thing in question.
"""

from typing import NamedTuple

import numpy as np

from ulam.arrays import Indices, Votes
from ulam.search.engine import Engine
from ulam.search.ledger import Ledger
from ulam.search.options import Goal, Options
from ulam.search.pool import Pool
from ulam.search.strategies.request import Purpose, QueryRequest


class Side(NamedTuple):
    engine: Engine  # with no answers until `with_answers` copies them
    units: Indices  # its units, as the first search numbers them


def of_slice(source: Engine, items: Indices) -> Side:
    """`items` must be in order."""
    return _side(source, *source.pool.part(items), source.options.metric)


def of_pool(source: Engine, metric: str | None = None, more: Votes | None = None) -> Side:
    """`more` is a further column of classes."""
    pool, units = source.pool, np.arange(source.pool.n_units)
    if more is not None:
        predictions = np.column_stack([pool.votes_on(units)[:, pool.hypothesis_of], more])
        pool = source.kind.pool(predictions.astype(pool.votes.dtype), pool.n_classes, pool.gold)
    return _side(source, pool, units, metric or source.options.metric)


def with_answers(side: Side, ledger: Ledger) -> Engine:
    side.engine.ledger.copy_from(ledger, side.units)
    side.engine.ledger.machines.copy_from(ledger.machines, side.units)
    return side.engine


def _side(source: Engine, pool: Pool, units: Indices, metric: str) -> Side:
    settings, stated, prior = source.settings, source.settings.probabilities, None
    if not source.in_the_running.all():
        prior = np.ones(pool.n_columns)
        prior[: len(source.in_the_running)] = source.in_the_running
    options = Options(
        noise=settings.noise,
        tolerance=settings.tolerance,
        seed=settings.seed,
        prior=prior,
        metric=metric,
        probabilities=None if stated is None else stated[units],
    )
    goal = Goal(source.goal.confidence)
    return Side(Engine(source.kind.ranking_kind(), pool, options, goal), units)


class SliceFocus:
    """The requirement that enough of a slice is labelled. It asks what decides the slice's race."""

    purpose: Purpose = "search"

    def __init__(self, source: Engine, items: Indices, labelled_items: int) -> None:
        self._ledger, self._side = source.ledger, of_slice(source, items)
        self._wanted = labelled_items

    def met(self, leader: int) -> bool:
        engine, units = self._side
        labelled = self._ledger.labelled[units]
        telling = engine.pool.decisive | engine.settings.by_class
        return bool(labelled.sum() >= self._wanted or labelled[telling].all())

    def choose(self, leader: int, request: QueryRequest) -> int | None:
        engine, units = with_answers(self._side, self._ledger), self._side.units
        askable, pending = request.askable & ~self._ledger.labelled, np.isin(units, request.pending)
        within = QueryRequest(askable[units], np.flatnonzero(pending), request.rng)
        unit = engine.requirements.confidence.choose(engine.lead.leader, within)
        return None if unit is None else int(units[unit])
