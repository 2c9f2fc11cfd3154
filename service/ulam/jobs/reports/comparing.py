"""Two hypotheses against each other: the estimated difference, and the gate."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from ulam import files
from ulam.auth.access import Access
from ulam.claims.gate import Pair
from ulam.claims.shuffle import Shuffle
from ulam.jobs import capabilities
from ulam.jobs.naming import column_of
from ulam.jobs.pools import merging
from ulam.jobs.pools.columns import Array
from ulam.jobs.service import Service
from ulam.schemas.decisions import Comparison, GateResult
from ulam.schemas.jobs import Gate
from ulam.search import gating, slices
from ulam.search.engine import Engine
from ulam.store import parts
from ulam.store.jobs import JobRecord


def compare(service: Service, access: Access, asked: Gate) -> Comparison:
    with _match(service, access.job, asked) as (engine, pair, names, _):
        comparison = gating.compare(engine, pair, names)
    comparison.warnings = access.job.summary.warnings
    return comparison


def gate(
    service: Service, access: Access, asked: Gate, sources: Sequence[files.Source] = ()
) -> GateResult:
    """With files, the candidate's predictions are theirs, and nothing of them is stored."""
    job = access.job
    capabilities.require(job, "gate")
    predictions, warnings = _read(service, job, asked.candidate, sources) if sources else (None, [])
    with _match(service, job, asked, predictions) as match:
        result = gating.gate(*match)
    result.warnings = job.summary.warnings + warnings
    requested = job.settings.gate and job.settings.gate.model_dump()
    if not sources and requested == asked.model_dump():
        result.collecting = job.state == "searching"
        if result.outcome == "undecided" and not result.collecting:
            result.text += f" The job cannot ask for them. {job.summary.reason or 'It is paused.'}"
    return result


@contextmanager
def _match(
    service: Service, job: JobRecord, asked: Gate, predictions: Array | None = None
) -> Iterator[tuple[Engine, Pair, gating.PairNames, Shuffle | None]]:
    job.check_started()
    with service.live(job.id) as (job, live):
        engine, names = live.engine, live.hypotheses
        baseline = column_of(asked.baseline, names, "baseline")
        if predictions is None:
            candidate = column_of(asked.candidate, names, "candidate")
        else:
            engine = slices.with_answers(slices.of_pool(engine, more=predictions), engine.ledger)
            candidate, names = len(names), [*names, asked.candidate]
        named = gating.PairNames(names[candidate], names[baseline], job.settings.metric)
        yield engine, Pair(candidate, baseline, asked.margin), named, live.shuffle


def _read(
    service: Service, job: JobRecord, name: str, sources: Sequence[files.Source]
) -> tuple[Array, list[str]]:
    job.check_started()
    capabilities.require(job, "gate-file")
    file = files.read_pool(sources, job.classes, named_by_file=True)
    stored = list(parts.items_between(service.database, job.id, 0, job.outline.items))
    file = merging.aligned(file, stored)
    column = column_of(name, file.hypotheses, "candidate") if len(file.hypotheses) > 1 else 0
    return file.predictions[:, column], file.warnings
