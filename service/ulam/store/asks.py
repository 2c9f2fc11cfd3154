"""What Ulam asked of whom and why, and the leases on the queries that are still open."""

import time
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from sqlalchemy import bindparam, func, select

from ulam.store.database import Connection, Readable, fetch
from ulam.store.inserting import insert_rows
from ulam.store.jobs import JobRecord
from ulam.store.schema import asks, leases, members, queries

Event = Literal["ask", "skip", "expiry"]
Purpose = Literal["search", "audit", "measurement", "teaching"]


class AskEvent(NamedTuple):
    query_id: str
    item: int
    annotator: str
    event: Event
    purpose: Purpose | None  # of an ask
    revision: int
    created_at: float


class Lease(NamedTuple):
    query_id: str
    item: int
    annotator: str
    expires_at: float


_OF_JOB = asks.c.job_id == bindparam("job")
_LEASES = select(*leases.c[Lease._fields]).where(leases.c.job_id == bindparam("job"))
_RELEASE = leases.delete().where(
    leases.c.job_id == bindparam("job"), leases.c.query_id == bindparam("query")
)
_LAST_ASKED = (
    select(members.c.name, func.max(asks.c.created_at))
    .join(asks, (asks.c.job_id == members.c.job_id) & (asks.c.annotator == members.c.name))
    .where(_OF_JOB, asks.c.event == "ask", members.c.admitted, ~members.c.excluded)
    .where(~members.c.machine)
    .group_by(members.c.name)
)


def append(connection: Connection, job_id: str, events: Iterable[AskEvent]) -> None:
    rows = ((job_id, *event) for event in events)
    insert_rows(connection, asks, ("job_id", *AskEvent._fields), rows)


def log(source: Readable, job: JobRecord) -> list[tuple[AskEvent, int]]:
    """In order, as far as the job's revision, each with its query's `repeat`."""
    events = select(queries.c.repeat, *asks.c[AskEvent._fields]).order_by(asks.c.id)
    events = events.join_from(asks, queries, queries.c.id == asks.c.query_id)
    rows = fetch(source, events.where(_OF_JOB, asks.c.revision <= job.revision), job=job.id)
    return [(AskEvent(*event), repeat) for repeat, *event in rows]


def drawn_at_random(source: Readable, job_id: str) -> set[int]:
    """The items that Ulam drew for a measurement, whoever answered them."""
    drawn = select(asks.c.item).where(_OF_JOB, asks.c.purpose == "measurement")
    return {row.item for row in fetch(source, drawn, job=job_id)}


def last_asked(source: Readable, job_id: str) -> dict[str, float]:
    """When each person who may still answer was last given a query."""
    return dict(fetch(source, _LAST_ASKED, job=job_id))


def leases_of(source: Readable, job_id: str) -> list[Lease]:
    """Those that have run out too, until they are ended."""
    return [Lease(*row) for row in fetch(source, _LEASES, job=job_id)]


def jobs_with_expired_leases(source: Readable) -> set[str]:
    expired = select(leases.c.job_id).where(leases.c.expires_at <= time.time())
    return {row.job_id for row in fetch(source, expired)}


def ask(
    connection: Connection, job: JobRecord, asked: Sequence[tuple[Lease, Purpose]], repeat: int
) -> None:
    """Put queries to annotators, in a job that this transaction has locked. It holds no item."""
    now = time.time()
    names = "job_id", "id", "item", "annotator", "repeat", "purpose", "asked_at"
    rows = ((job.id, *lease[:3], repeat, why, now) for lease, why in asked)
    # An item that comes back to someone, after an expiry or an undo, is the same query.
    insert_rows(connection, queries, names, rows, unless_there=True)
    events = (AskEvent(*lease[:3], "ask", purpose, job.revision, now) for lease, purpose in asked)
    append(connection, job.id, events)


def hold(connection: Connection, job_id: str, granted: Iterable[Lease]) -> None:
    insert_rows(connection, leases, ("job_id", *Lease._fields), ((job_id, *one) for one in granted))


def expire(connection: Connection, job: JobRecord, annotator: str | None = None) -> list[Lease]:
    """End a locked job's leases that have run out, and this annotator's. Returns the others."""
    now, held = time.time(), leases_of(connection, job.id)
    ended = [lease for lease in held if lease.expires_at <= now or lease.annotator == annotator]
    if ended:
        connection.execute(_RELEASE, [{"job": job.id, "query": lease.query_id} for lease in ended])
        events = (AskEvent(*lease[:3], "expiry", None, job.revision, now) for lease in ended)
        append(connection, job.id, events)
    return [lease for lease in held if lease not in ended]
