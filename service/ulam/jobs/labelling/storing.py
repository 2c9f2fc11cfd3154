"""A round's second transaction. The plan was made without a lock, so it is checked under one."""

import time

from ulam import metrics
from ulam.jobs.labelling import issuing
from ulam.jobs.labelling.planning import Plan
from ulam.jobs.live import LiveJob
from ulam.jobs.service import Service
from ulam.jobs.training.models import queue_if_due
from ulam.jobs.webhooks import messages
from ulam.store import answers, asks, beliefs, jobs
from ulam.store.answers import Entry
from ulam.store.asks import Lease
from ulam.store.beliefs import Belief
from ulam.store.database import Connection
from ulam.store.jobs import JobRecord
from ulam.store.records import HistoryPoint, Summary

_MOST_LATE_ENTRIES = 1000  # they are read under the lock, and on SQLite every job waits for that


def commit_plan(
    service: Service, job: JobRecord, live: LiveJob, plan: Plan, belief: Belief | None
) -> list[Lease] | None:
    """The leases that were granted, or None if the plan no longer fits the job."""
    reply = plan.summary.model_dump_json()
    before = job.convergence, job.summary_revision, job.exhausted, job.recheck_at
    is_news = before != (reply, job.revision, plan.exhausted, plan.recheck_at)
    if not (is_news or plan.picks or plan.machine_picks):
        return []
    certificate = issuing.new_file(service.database, job, live, plan.summary)
    with service.database.write() as connection:
        locked = jobs.load(connection, job.id, lock=True)
        if _overtaken(job, locked, plan):
            return None
        granted = _grant_leases(connection, job, locked, plan, live.machines) if plan.picks else []
        granted += _ask_machines(connection, locked, plan)
        is_newest = job.revision >= locked.summary_revision
        if is_newest and is_news:
            summary = Summary.model_validate_json(reply)
            _store_summary(connection, job, plan, summary, reply)
            issuing.keep(connection, job, summary, certificate)
            messages.queue_changes(connection, job, locked.summary, summary, reply)
        if is_newest and belief:
            beliefs.save_belief(connection, job.id, belief)
        training = is_newest and queue_if_due(connection, locked, plan.summary, live)
    if is_newest and is_news:
        service.events.publish(job.id)
        if plan.summary.converged and not job.claim:
            metrics.CONVERGED.inc()
    if training:
        service.training_due.set()
    return granted


def _overtaken(job: JobRecord, locked: JobRecord, plan: Plan) -> bool:
    """Whether more than a few answers came in, or a replica that saw more has another state."""
    if locked.revision - job.revision > _MOST_LATE_ENTRIES:
        return True
    premises = ("epoch", "settings_json", "paused", "claim_json", "shuffle")
    if any(getattr(job, name) != getattr(locked, name) for name in premises):
        return True
    if job.summary.certificates != locked.summary.certificates:
        return True
    return locked.summary_revision > job.revision and locked.state != plan.summary.state


def _grant_leases(
    connection: Connection, job: JobRecord, locked: JobRecord, plan: Plan, machines: set[str]
) -> list[Lease]:
    settings = job.settings
    still_open = asks.expire(connection, locked)
    late = answers.between(connection, job.id, job.revision, locked.revision)
    late = [entry for entry in late if entry.annotator not in machines]
    others: list[Lease | Entry] = [*still_open, *late]
    taken = {other.item for other in others} | {other.annotator for other in others}
    picks = [(name, *pick) for name, pick in plan.picks.items() if not {name, pick.item} & taken]
    if settings.budget is not None:
        added = sum(entry.action == "answer" and entry.replaces is None for entry in late)
        del picks[max(0, settings.budget - plan.summary.answers - added - len(still_open)) :]
    repeat, until = job.revision + 1 if settings.reask else 0, time.time() + settings.lease_seconds
    granted = {
        Lease(answers.query_id_for(job, name, item, repeat), item, name, until): purpose
        for name, item, purpose in picks
    }
    if granted:
        asks.ask(connection, locked, list(granted.items()), repeat)
        asks.hold(connection, job.id, granted)
    return list(granted)


def _ask_machines(connection: Connection, job: JobRecord, plan: Plan) -> list[Lease]:
    """Leases in name only: people may be given the same items meanwhile."""
    if not plan.machine_picks:
        return []
    until = time.time() + job.settings.lease_seconds
    asked = [
        Lease(answers.query_id_for(job, name, item, 0), item, name, until)
        for name, item in plan.machine_picks.items()
    ]
    asks.ask(connection, job, [(lease, "search") for lease in asked], 0)
    return asked


def _store_summary(
    connection: Connection, job: JobRecord, plan: Plan, summary: Summary, reply: str
) -> None:
    jobs.update(
        connection,
        job.id,
        summary=summary,
        convergence=reply,
        summary_revision=job.revision,
        claim=summary.converged,
        exhausted=plan.exhausted,
        recheck_at=plan.recheck_at,
    )
    before = job.summary
    if summary.answers == before.answers and summary.machine_answers != before.machine_answers:
        return  # history runs over people's answers, and a machine's thousands would swamp it
    point = HistoryPoint(
        answers=summary.answers,
        leader=plan.summary.leader,
        confidence=plan.summary.confidence,
        p_best={hypothesis.name: hypothesis.p_best for hypothesis in plan.summary.hypotheses},
        excluded=plan.excluded,
    )
    beliefs.add_history(connection, job.id, {job.revision: point})
