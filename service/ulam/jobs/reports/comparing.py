"""Two hypotheses against each other: the estimated difference, and the gate."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import NamedTuple

from ulam import files
from ulam.auth.access import Access
from ulam.claims.shuffle import Shuffle
from ulam.errors import Conflict, Invalid
from ulam.files import listed
from ulam.jobs import capabilities, groups
from ulam.jobs.labelling.shuffling import latest_shuffle
from ulam.jobs.naming import column_of, items_where, metric_name
from ulam.jobs.pools import aligning
from ulam.jobs.pools.columns import Array, Columns
from ulam.jobs.pools.importing import before_a_hypothesis
from ulam.jobs.service import Service
from ulam.schemas.decisions import Comparison, GateResult
from ulam.schemas.jobs import Gate
from ulam.search import gating, slices
from ulam.search.engine import Engine
from ulam.search.gating import Pair
from ulam.store import parts
from ulam.store.jobs import JobRecord


class Outsider(NamedTuple):
    """A candidate that the job does not hold."""

    predictions: Array
    first: int  # the first item that it was run on
    pool: Columns  # the job's, with the labels that it may have seen
    untuned: bool


def compare(service: Service, access: Access, asked: Gate) -> Comparison:
    with _match(service, access.job, asked) as (engine, pair, names, _):
        comparison = gating.compare(engine, pair, names)
    comparison.warnings[:0] = access.job.summary.warnings
    return comparison


def gate(
    service: Service,
    access: Access,
    asked: Gate,
    sources: Sequence[files.Source] = (),
    untuned: bool = False,
) -> GateResult:
    """With files, the candidate's predictions are theirs, and nothing of them is stored."""
    job, outsider, warnings = access.job, None, list[str]()
    capabilities.require(job, "gate")
    if sources:
        outsider, warnings = _read(service, job, asked.candidate, sources, untuned)
    with _match(service, job, asked, outsider) as (engine, pair, names, shuffle):
        if shuffle is None and engine.goal.on_traffic:
            shuffle = _last_to_hold(service, job, pair.baseline if outsider else max(pair[:2]))
        result = gating.gate(engine, pair, names, shuffle)
    result.warnings = job.summary.warnings + warnings + groups.undeclared_in(service.database, job)
    requested = job.settings.gate and job.settings.gate.model_dump()
    if not sources and requested == asked.model_dump() | {"margin": _margin(job, asked)}:
        result.collecting = job.state == "searching"
        if result.outcome == "undecided" and not result.collecting:
            result.text += f" The job cannot ask for them. {job.summary.reason or 'It is paused.'}"
    return result


def _margin(job: JobRecord, asked: Gate) -> float:
    return capabilities.kind(job.settings).tolerance if asked.margin is None else asked.margin


@contextmanager
def _match(
    service: Service, before: JobRecord, asked: Gate, outsider: Outsider | None = None
) -> Iterator[tuple[Engine, Pair, gating.PairNames, Shuffle | None]]:
    before.check_started()
    where = items_where(service.database, before, asked.where, "where")
    with ExitStack() as held:
        job, live = held.enter_context(service.live(before.id))
        if job.outline.arrays != before.outline.arrays:
            raise Conflict("The job's pool changed meanwhile. Try again.")
        engine, names, shuffle = live.engine, live.hypotheses, live.shuffle
        baseline = column_of(asked.baseline, names, "baseline")
        if outsider is None:
            candidate = column_of(asked.candidate, names, "candidate")
        else:
            candidate, names = len(names), [*names, asked.candidate]
            origins = outsider.pool.origins(engine.population.origins.groups)
            origins = replace(
                origins,
                untuned=origins.untuned | ({candidate} if outsider.untuned else set()),
                absent={**origins.absent, candidate: [(0, outsider.first)]},
            )
            engine = slices.with_candidate(engine, outsider.predictions, origins)
            held.close()  # that is a copy, so the job's answers need not wait for the rest
        pair = Pair(candidate, baseline, _margin(job, asked), where, asked.criterion)
        try:
            engine.population.on(asked.criterion)
        except ValueError as error:
            raise Invalid(f"{error}.") from error
        if not gating.items_of(engine, pair)[engine.pool.item_of].any():
            both = listed([names[candidate], names[baseline]])
            raise Invalid(f"No such item has a prediction from both {both}.")
        named = gating.PairNames(
            names[candidate], names[baseline], metric_name(job.settings), asked.where
        )
        yield engine, pair, named, shuffle


def _last_to_hold(service: Service, job: JobRecord, column: int) -> Shuffle | None:
    """A void shuffle still has a pair's order on traffic, and its count of tries."""
    last = latest_shuffle(service.database, job)
    return last if last and column < len(last.seeds) else None


def _read(
    service: Service, job: JobRecord, name: str, sources: Sequence[files.Source], untuned: bool
) -> tuple[Outsider, list[str]]:
    job.check_started()
    capabilities.require(job, "gate-file")
    file = files.read_pool(sources, job.classes, named_by_file=True)
    stored = list(parts.items_between(service.database, job.id, 0, job.outline.items))
    pool = before_a_hypothesis(service.database, job)
    file, first = aligning.aligned(file, stored, pool.header.additions)
    column = column_of(name, file.hypotheses, "candidate") if len(file.hypotheses) > 1 else 0
    return Outsider(file.predictions[:, column], first, pool, untuned), file.warnings
