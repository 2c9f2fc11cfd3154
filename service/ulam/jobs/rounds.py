"""A round: commit the answers, refit once, lease an item to each asker, and store the result.

The thinking happens outside any transaction, so the job may have moved on by the time its result
is written. The write therefore checks under the job's lock, and those who lose go round again.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from sqlalchemy import Connection, bindparam, delete, insert

from ulam import metrics
from ulam.jobs import model_store
from ulam.jobs.answer_log import query_id_for
from ulam.jobs.desks import Desk, Outcomes, Visit
from ulam.jobs.live import ANSWERS_BETWEEN, LiveJob
from ulam.jobs.planning import Lease, Plan, Planner, load_leases
from ulam.jobs.pool import shown_item
from ulam.jobs.recording import record
from ulam.jobs.records import JobRecord, load_job, moment, update_job
from ulam.jobs.service import Service
from ulam.schemas.queries import Query, QueryTurn, Turn, WaitTurn
from ulam.schemas.reports import HistoryPoint
from ulam.store import parts
from ulam.store.database import upsert
from ulam.store.schema import history, leases, posteriors, queries

_ATTEMPTS = 10
_INSERT_LEASE = insert(leases)
_DELETE_EXPIRED = delete(leases).where(
    leases.c.job_id == bindparam("job"), leases.c.expires_at <= bindparam("now")
)


def next_turn(service: Service, job_id: str, visit: Visit) -> Turn:
    desk = service.desks[job_id]
    return desk.take_turn(visit, partial(_serve, service, desk, job_id))


def refresh(service: Service, job_id: str) -> JobRecord:
    """Bring the job's stored summary up to date with all that has been committed."""
    desk = service.desks[job_id]
    with desk.alone():
        _play(service, desk, job_id, [])
    with service.database.read() as connection:
        return load_job(connection, job_id)


@contextmanager
def current(service: Service, job_id: str) -> Iterator[tuple[JobRecord, LiveJob]]:
    """The job and its search, to read from. Its annotators wait meanwhile, so be brief."""
    desk = service.desks[job_id]
    with desk.alone():
        with service.database.read() as connection:
            job = load_job(connection, job_id)
        yield job, desk.live(service.database, job)


def _serve(service: Service, desk: Desk, job_id: str, visits: list[Visit]) -> Outcomes:
    """Answers are committed first, so that no failure in choosing what comes next loses them."""
    submissions = {at: visit.submission for at, visit in enumerate(visits) if visit.submission}
    refusals = record(service.database, job_id, submissions) if submissions else {}
    askers = dict.fromkeys(visit.annotator for at, visit in enumerate(visits) if at not in refusals)
    turns = _play(service, desk, job_id, list(askers)) if askers else {}
    return [refusals.get(at) or turns[visit.annotator] for at, visit in enumerate(visits)]


def _play(service: Service, desk: Desk, job_id: str, askers: list[str]) -> dict[str, Turn]:
    turns: dict[str, Turn] = {}
    for _ in range(_ATTEMPTS):
        with service.database.read() as connection:
            job = load_job(connection, job_id)
            leased = load_leases(connection, job_id)
        if job.is_draft:
            return dict.fromkeys(askers, WaitTurn(reason="The job has no items yet."))
        live = desk.live(service.database, job)
        unserved = [annotator for annotator in askers if annotator not in turns]
        plan = Planner(service.database, job, live, leased).plan(unserved)
        granted = _store(service, job, live, plan)
        if granted is not None:
            turns |= plan.idle | _query_turns(service, job, plan.held + granted)
            if len(turns) == len(askers):
                return turns
    return dict.fromkeys(askers, WaitTurn(retry_after=1, reason="The job is busy.")) | turns


def _store(service: Service, job: JobRecord, live: LiveJob, plan: Plan) -> list[Lease] | None:
    """The leases that were granted, or None if the plan no longer fits the job."""
    summary = plan.summary.model_dump_json()
    before = job.row.summary, job.row.summary_revision, job.row.exhausted, job.row.recheck_at
    is_news = before != (summary, job.revision, plan.exhausted, plan.recheck_at)
    snapshot = live.snapshot() if live.worth_saving else None
    if not (is_news or snapshot or plan.picks):
        return []
    with service.database.write() as connection:
        locked = load_job(connection, job.id, lock=True)
        if _overtaken(job, locked, plan):
            return None
        granted = _grant_leases(connection, job, locked, live, plan) if plan.picks else []
        is_newest = job.revision >= locked.row.summary_revision
        if is_newest and is_news:
            _store_summary(connection, job, plan, summary)
        if is_newest and snapshot:
            stored = {"epoch": job.epoch, "revision": job.revision, "data": snapshot}
            connection.execute(upsert(posteriors, *stored), {"job_id": job.id, **stored})
        training = is_newest and model_store.queue_if_due(connection, locked, plan.summary, live)
    if snapshot:
        live.saved_revision = job.revision
    if is_newest and is_news:
        service.events.publish(job.id)
        if plan.summary.converged and not job.claim:
            metrics.CONVERGED.inc()
    if training:
        service.training_due.set()
    return granted


def _overtaken(job: JobRecord, locked: JobRecord, plan: Plan) -> bool:
    """Whether more than answers came in, or a replica that saw more disagrees about the state."""
    premises = ("epoch", "settings", "paused", "claim")
    if any(getattr(job.row, name) != getattr(locked.row, name) for name in premises):
        return True
    return locked.row.summary_revision > job.revision and locked.state != plan.summary.state


def _grant_leases(
    connection: Connection, job: JobRecord, locked: JobRecord, live: LiveJob, plan: Plan
) -> list[Lease]:
    now, settings = time.time(), job.settings
    leased = load_leases(connection, job.id)
    still_open = [lease for lease in leased if lease.expires_at > now]
    if len(still_open) < len(leased):
        connection.execute(_DELETE_EXPIRED, {"job": job.id, "now": now})
    span = {"job": job.id, "after": job.revision, "through": locked.revision}
    late = connection.execute(ANSWERS_BETWEEN, span).all() if locked.revision > job.revision else []
    others: list[Any] = [*still_open, *late]
    taken_items = {other.item for other in others}
    taken_annotators = {other.annotator for other in others}
    picks = [
        (annotator, pick)
        for annotator, pick in plan.picks.items()
        if annotator not in taken_annotators and pick.item not in taken_items
    ]
    if settings.budget is not None:
        added = sum(row.action == "answer" and row.replaces is None for row in late)
        del picks[max(0, settings.budget - live.tally.answers - added - len(still_open)) :]
    if not picks:
        return []
    repeat = job.revision + 1 if settings.reask else 0
    granted, asked = [], []
    for annotator, (item, purpose) in picks:
        query_id = query_id_for(job, annotator, item, repeat)
        granted.append(Lease(item, annotator, query_id, now + settings.lease_seconds))
        question = {"id": query_id, "job_id": job.id, "item": item, "annotator": annotator}
        asked.append({**question, "repeat": repeat, "purpose": purpose, "asked_at": now})
    # An item that comes back to someone, after an expiry or an undo, is the same query.
    connection.execute(upsert(queries, "purpose", "asked_at"), asked)
    connection.execute(_INSERT_LEASE, [{"job_id": job.id, **new._asdict()} for new in granted])
    return granted


def _store_summary(connection: Connection, job: JobRecord, plan: Plan, as_json: str) -> None:
    summary = plan.summary
    update_job(
        connection,
        job.id,
        summary=as_json,
        summary_revision=job.revision,
        claim=summary.converged.model_dump_json() if summary.converged else None,
        exhausted=plan.exhausted,
        recheck_at=plan.recheck_at,
    )
    point = HistoryPoint(
        answers=summary.answers,
        leader=summary.leader,
        confidence=summary.confidence,
        p_best={hypothesis.name: hypothesis.p_best for hypothesis in summary.hypotheses},
    )
    connection.execute(
        upsert(history),
        {"job_id": job.id, "revision": job.revision, "point": point.model_dump_json()},
    )


def _query_turns(service: Service, job: JobRecord, leased: list[Lease]) -> dict[str, Turn]:
    if not leased:
        return {}
    with service.database.read() as connection:
        items = parts.items_at(connection, job.id, [lease.item for lease in leased])
    return {
        lease.annotator: QueryTurn(
            query=Query(
                id=lease.query_id,
                item=shown_item(items[lease.item], job.settings.show),
                expires_at=moment(lease.expires_at),
            )
        )
        for lease in leased
        if lease.item in items  # unless the pool has just been replaced or deleted
    }
