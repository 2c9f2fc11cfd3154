"""The life of an answer. Those that arrive together make one round, and share its work."""

from datetime import UTC, datetime

from ulam.jobs.cache import CachedJob
from ulam.jobs.labelling.batching import Submission, Ticket
from ulam.jobs.labelling.planning import Planner
from ulam.jobs.labelling.progress import refit
from ulam.jobs.labelling.recording import commit_answers
from ulam.jobs.labelling.shuffling import commit_shuffle, shuffle_due
from ulam.jobs.labelling.storing import commit_plan
from ulam.jobs.live import FreshSearch
from ulam.jobs.pools.columns import shown_items
from ulam.jobs.service import Service
from ulam.schemas.queries import Query, QueryTurn, Turn, WaitTurn
from ulam.store import asks, jobs
from ulam.store.asks import Lease
from ulam.store.jobs import JobRecord

_ATTEMPTS = 10


def take_turn(
    service: Service, job_id: str, annotator: str, submission: Submission | None = None
) -> Ticket:
    """Record any answer, undo or skip. The ticket's result is what comes next. Safe to repeat."""
    cached, ticket = service.cache[job_id], Ticket(annotator, submission)
    with cached.queue.join(ticket) as batch:
        if batch:
            with service.cache.using(cached):
                play_round(service, cached, job_id, batch)
    return ticket


def refresh(
    service: Service, job_id: str, epoch: int = 0, fresh: FreshSearch | None = None
) -> JobRecord:
    """A round with nobody in it brings the stored summary up to date with all that is committed.

    Whoever has just begun an `epoch` may bring its search.
    """
    cached = service.cache[job_id]
    with cached.queue.alone(), service.cache.using(cached):
        if fresh and (job := jobs.load(service.database, job_id)).epoch == epoch:
            service.cache.start(cached, job, fresh)
        play_round(service, cached, job_id, [])
    return jobs.load(service.database, job_id)


def play_round(service: Service, cached: CachedJob, job_id: str, batch: list[Ticket]) -> None:
    """Two short transactions, with all the computing between them. Every ticket gets its reply."""
    database = service.database
    # The first transaction. After it, no failure in choosing what comes next can lose an answer.
    job, entries = commit_answers(database, job_id, batch)
    if job.is_draft:
        return _send_away(batch, WaitTurn(reason="The job has no items yet."))

    for _ in range(_ATTEMPTS):
        live = service.cache.catch_up(cached, job, entries)
        belief, summary = refit(database, job, live)
        if shuffle_due(job, live, summary):
            commit_shuffle(database, job, live)  # once for a job, before anything is drawn from it
        else:
            leases = asks.leases_of(database, job_id)
            plan = Planner(database, job, live, summary, leases).plan(_waiting(batch))
            # The second transaction. It grants only what another replica has not taken meanwhile.
            granted = commit_plan(service, job, live, plan, belief)
            if granted is not None:
                _reply(batch, plan.idle | _queries(service, job, plan.held + granted))
                if not _waiting(batch):
                    return None
        job, entries = jobs.load(database, job_id), []
    return _send_away(batch, WaitTurn(retry_after=1, reason="The job is busy."))


def _waiting(batch: list[Ticket]) -> list[str]:
    return list(dict.fromkeys(ticket.annotator for ticket in batch if not ticket.done()))


def _reply(batch: list[Ticket], turns: dict[str, Turn]) -> None:
    for ticket in batch:
        if ticket.annotator in turns and not ticket.done():
            ticket.set_result(turns[ticket.annotator])


def _send_away(batch: list[Ticket], turn: WaitTurn) -> None:
    _reply(batch, dict.fromkeys(_waiting(batch), turn))


def _queries(service: Service, job: JobRecord, leases: list[Lease]) -> dict[str, Turn]:
    items = shown_items(service.database, job, [lease.item for lease in leases])
    return {
        annotator: QueryTurn(
            query=Query(id=id, **items[item], expires_at=datetime.fromtimestamp(until, UTC))
        )
        for id, item, annotator, until in leases
        if item in items  # unless the pool has just been replaced or deleted
    }
