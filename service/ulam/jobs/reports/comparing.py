"""Two hypotheses against each other: the estimated difference, and the gate."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
import scipy

from ulam import files
from ulam.auth.access import Access
from ulam.errors import Conflict
from ulam.files import counted
from ulam.jobs.labelling.verdicts import in_points
from ulam.jobs.naming import column_of
from ulam.jobs.pools import merging
from ulam.jobs.pools.columns import Array
from ulam.jobs.service import Service
from ulam.schemas.decisions import Comparison, GateResult
from ulam.schemas.jobs import Gate
from ulam.search import validation
from ulam.search.claims.gate import Outcome, Pair
from ulam.search.claims.shuffle import Shuffle
from ulam.search.served import ServedSearch
from ulam.search.side_search import SideSearch
from ulam.store import parts
from ulam.store.jobs import JobRecord


class _Match(NamedTuple):
    search: ServedSearch
    shuffle: Shuffle | None
    pair: Pair
    comparison: Comparison


def compare(service: Service, access: Access, asked: Gate) -> Comparison:
    with _match(service, access.job, asked) as match:
        return match.comparison


def gate(
    service: Service, access: Access, asked: Gate, sources: Sequence[files.Source] = ()
) -> GateResult:
    """With files, the candidate's predictions are theirs, and nothing of them is stored."""
    job = access.job
    predictions, warnings = _read(service, job, asked.candidate, sources) if sources else (None, [])
    with _match(service, job, asked, predictions) as (search, shuffle, pair, comparison):
        if not validation.auditable(search.settings.metric):
            raise Conflict(f"The gate cannot go with {job.settings.metric}: {validation.NO_AUDIT}.")
        outcome = search.gate(pair, shuffle).outcome()
        needed = search.answers_to_gate(pair, shuffle) if outcome == "undecided" else None
    comparison.warnings += warnings
    text = _in_words(comparison, outcome, search.goal.risk, needed or 0)
    wanted = not sources and job.settings.gate == asked
    if wanted and outcome == "undecided" and job.state != "searching":
        text += f" The job cannot ask for them. {job.summary.reason or 'It is paused.'}"
    return GateResult(
        **comparison.model_dump(),
        outcome=outcome,
        risk=search.goal.risk,
        answers_needed=needed,
        collecting=wanted and job.state == "searching",
        text=text,
    )


@contextmanager
def _match(
    service: Service, job: JobRecord, asked: Gate, predictions: Array | None = None
) -> Iterator[_Match]:
    job.check_started()
    with service.live(job.id) as (job, live):
        search, names = live.search, live.hypotheses
        baseline = column_of(asked.baseline, names, "baseline")
        stored = predictions is None
        candidate = column_of(asked.candidate, names, "candidate") if stored else len(names)
        if not stored or job.settings.target == "exact":
            search = side = SideSearch.of_pool(search, search.metric, predictions)
            side.hear(live.search.ledger)
        gaps = search.gaps(np.array([baseline]), behind=candidate)
        assert gaps is not None
        difference, low, high = (float(each[0]) for each in gaps)
        deviation = max(high - difference, difference - low) / 1.96
        comparison = Comparison(
            candidate=names[candidate] if stored else asked.candidate,
            baseline=names[baseline],
            metric=job.settings.metric,
            margin=asked.margin,
            probability=float(
                scipy.special.ndtr((difference + asked.margin + 1e-9) / (deviation + 1e-12))
            ),
            difference=difference,
            low=low,
            high=high,
            warnings=list(job.summary.warnings),
        )
        yield _Match(search, live.shuffle, Pair(candidate, baseline, asked.margin), comparison)


def _read(
    service: Service, job: JobRecord, name: str, sources: Sequence[files.Source]
) -> tuple[Array, list[str]]:
    job.check_started()
    if job.grades:
        raise Conflict("A grade job can gate only outputs that it holds. Add the hypothesis first.")
    with service.import_slots:
        file = files.read_pool(sources, job.classes, named_by_file=True)
        stored = list(parts.items_between(service.database, job.id, 0, job.outline.items))
        file = merging.aligned(file, stored)
    column = column_of(name, file.hypotheses, "candidate") if len(file.hypotheses) > 1 else 0
    return file.predictions[:, column], file.warnings


def _in_words(found: Comparison, outcome: Outcome, risk: float, needed: int) -> str:
    behind = f"more than {in_points(found.margin)} behind" if found.margin else "behind"
    claim = f"{behind} {found.baseline} in {found.metric}"
    if outcome == "undecided":
        return (
            f"Undecided: the labels do not yet show whether {found.candidate} is {claim}. "
            f"That should take about {counted(needed, 'more answer')}."
        )
    said = (
        f"Passed: {found.candidate} is not"
        if outcome == "passed"
        else f"Failed: {found.candidate} is"
    )
    return f"{said} {claim}, by these people's labels, at a risk of {100 * risk:.4g} %."
