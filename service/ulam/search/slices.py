"""A search's answers, read again by another engine: on a slice, or with one more candidate.

A slice gets its own label model, since the pool's would take a hypothesis to be as good there as
elsewhere, which is the very thing in question.
"""

from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ulam.arrays import Indices, Votes
from ulam.search.ledger import AnswerTable, Ledger
from ulam.search.options import Goal, Options
from ulam.search.pool import Pool
from ulam.search.population import Origins
from ulam.search.sparse_units import places_among
from ulam.search.strategies.request import Purpose, QueryRequest

if TYPE_CHECKING:
    from ulam.search.engine import Engine

_MOST_TURNS = 5


class Side(NamedTuple):
    engine: "Engine"  # with no answers until `with_answers` copies them
    units: Indices  # its units, as the first search numbers them


def of_slice(source: "Engine", items: Indices, criterion: str | None = None) -> Side:
    """`items` must be in order."""
    pool, units = source.pool.on(criterion) if criterion else source.pool, source.pool.every_unit
    if len(items) < pool.n_items:
        pool, units = pool.part(items)
    origins = replace(Origins.plain(len(items)), groups=source.population.origins.groups[items])
    return _side(source, pool, units, source.options.metric, origins)


def on_criterion(source: "Engine", criterion: str) -> "Engine":
    """With its answers."""
    return with_answers(of_slice(source, np.arange(source.pool.n_items), criterion), source.ledger)


def of_pool(source: "Engine", metric: str) -> Side:
    units = source.pool.every_unit
    return _side(source, source.pool, units, metric, source.population.origins)


def with_candidate(source: "Engine", classes: Votes, origins: Origins) -> "Engine":
    """With a further column, and all that claims remember of the answers."""
    pool, units, ledger = source.pool, np.arange(source.pool.n_units), source.ledger
    predictions = np.column_stack([pool.votes_on(units)[:, pool.hypothesis_of], classes])
    pool = source.kind.pool(predictions.astype(pool.votes.dtype), pool.n_classes, pool.gold)
    engine = with_answers(_side(source, pool, units, source.options.metric, origins), ledger)
    engine.ledger.given.copy_from(ledger.given, units)
    return engine


def with_answers(side: Side, ledger: Ledger, *, counted: bool = False) -> "Engine":
    """Everyone's, or only those that are `counted` for claims."""
    side.engine.ledger.experts = ledger.experts
    side.engine.ledger.copy_from(ledger, side.units, ledger.counted if counted else True)
    side.engine.ledger.version += len(ledger.experts)
    side.engine.ledger.machines.copy_from(ledger.machines, side.units)
    return side.engine


def with_crowd_as_votes(side: Side, ledger: Ledger) -> "Engine":
    """The experts' answers, with everyone else's as votes whose worth is learned from those.

    People come and go, so the first answer to each unit is one voter, the second another.
    """
    engine = with_answers(side, ledger, counted=True)
    units, labels, _ = ledger.table[:, ~ledger.counted]
    order = np.argsort(units, kind="stable")
    turns = np.arange(len(order)) - units[order].searchsorted(units[order])
    crowd = np.array([units[order], labels[order], len(ledger.machines.names) + turns])
    voters = AnswerTable(engine.pool)
    names = [*ledger.machines.names, *(f"\0{turn}" for turn in range(_MOST_TURNS))]
    voters.load(names, np.hstack([ledger.machines.table, crowd[:, turns < _MOST_TURNS]]))
    engine.ledger.machines.copy_from(voters, side.units)
    return engine


def choose(side: Side, request: QueryRequest) -> int | None:
    """What the side's own race would ask."""
    engine, units = side
    pending = places_among(units, request.pending)
    within = request._replace(askable=request.askable[units], pending=pending[pending >= 0])
    unit = engine.requirements.confidence.choose_for_anyone(within)
    return None if unit is None else int(units[unit])


def _side(source: "Engine", pool: Pool, units: Indices, metric: str, origins: Origins) -> Side:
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
    goal = Goal(source.goal.confidence, scope=source.goal.scope)
    return Side(type(source)(source.kind.ranking_kind(), pool, options, goal, origins), units)


class SliceFocus:
    """The requirement that enough of a slice is labelled. It asks what decides the slice's race."""

    purpose: Purpose = "search"

    def __init__(self, source: "Engine", items: Indices, labelled_items: int) -> None:
        self._ledger, self._side = source.ledger, of_slice(source, items)
        self._wanted = labelled_items

    @property
    def labelled(self) -> int:
        return int(self._ledger.labelled[self._side.units].sum())

    def met(self, leader: int) -> bool:
        engine, units = self._side
        labelled = self._ledger.labelled[units]
        telling = engine.pool.decisive | engine.settings.by_class
        return bool(labelled.sum() >= self._wanted or not (telling & ~labelled).any())

    def choose(self, leader: int, request: QueryRequest) -> int | None:
        with_answers(self._side, self._ledger)
        return choose(
            self._side, request._replace(askable=request.askable & ~self._ledger.labelled)
        )
