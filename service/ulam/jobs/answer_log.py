"""The append-only log of answers, undos and skips, and the answers that stand in it."""

import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from sqlalchemy import (
    Connection,
    Row,
    Select,
    and_,
    bindparam,
    case,
    delete,
    exists,
    select,
    update,
)

from ulam.errors import Invalid
from ulam.jobs.records import JobRecord, update_job
from ulam.store.database import Database, insert_many
from ulam.store.schema import answers, leases, queries

Action = Literal["answer", "undo", "skip"]
_PAGE = 1000

_LATEST = and_(answers.c.job_id == queries.c.job_id, answers.c.revision == queries.c.revision)
# Each query with the latest row about it, if there is one.
QUERIES = select(
    *queries.c["id", "item", "annotator", "repeat", "purpose", "asked_at"],
    *answers.c["action", "label", "note", "note_vector", "seconds", "created_at"],
).outerjoin(answers, _LATEST)
LOG = (
    select(answers, queries.c.purpose, queries.c.repeat)
    .join(queries, queries.c.id == answers.c.query_id)
    .where(answers.c.job_id == bindparam("job"))
)
STANDING = LOG.where(queries.c.revision == answers.c.revision, answers.c.action == "answer")

_POINT_AT = update(queries).where(queries.c.id == bindparam("query"))
_RELEASE = delete(leases).where(
    leases.c.job_id == bindparam("job"), leases.c.query_id == bindparam("query")
)


class Entry(NamedTuple):
    """The columns of `answers`, in order, after the job and the revision."""

    query_id: str
    item: int
    annotator: str
    action: Action
    label: int | None = None
    replaces: int | None = None
    note: str | None = None
    note_vector: str | None = None
    seconds: float | None = None
    created_at: float = 0.0


class NewQuery(NamedTuple):
    repeat: int
    purpose: str
    asked_at: float


def standing_at(revision: int) -> Select[*tuple[Any, ...]]:
    """`STANDING` as it was, so that a reader who takes many pages sees each answer once."""
    later = answers.alias()
    overruled_by_then = exists().where(
        later.c.job_id == answers.c.job_id,
        later.c.revision.between(answers.c.revision + 1, revision),
        later.c.query_id == answers.c.query_id,
    )
    stood = case(
        (queries.c.revision == answers.c.revision, True),
        (queries.c.revision <= revision, False),
        else_=~overruled_by_then,  # only for the few that have changed since
    )
    return LOG.where(answers.c.action == "answer", answers.c.revision <= revision, stood)


def query_id_for(job: JobRecord, annotator: str, item: int, repeat: int) -> str:
    """The first upload is part of it, so that no id outlives a pool that is replaced."""
    key = json.dumps([job.id, job.outline.uploads[:1], annotator, item, repeat]).encode()
    return hashlib.blake2b(key, digest_size=12).hexdigest()


def append(
    connection: Connection,
    job: JobRecord,
    entries: Sequence[Entry],
    note_width: int | None,
    new_queries: Mapping[str, NewQuery] | None = None,
) -> None:
    """Add to the log of a job that this transaction has locked. A new query has one entry."""
    numbered, new = list(enumerate(entries, job.revision + 1)), new_queries or {}
    insert_many(connection, answers, [(job.id, n, *entry) for n, entry in numbered])
    if new:
        fresh = [(n, entry) for n, entry in numbered if entry.query_id in new]
        rows = [(e.query_id, job.id, e.item, e.annotator, *new[e.query_id], n) for n, e in fresh]
        insert_many(connection, queries, rows)
    if known := [(n, entry.query_id) for n, entry in numbered if entry.query_id not in new]:
        connection.execute(_POINT_AT, [{"query": query, "revision": n} for n, query in known])
        connection.execute(_RELEASE, [{"job": job.id, "query": query} for _, query in known])
    update_job(connection, job.id, revision=job.revision + len(entries), note_width=note_width)


def checked_width(width: int | None, vector: Sequence[float] | None, place: str) -> int | None:
    """The length of the job's note vectors, once this one is among them."""
    if vector is None:
        return width
    if width not in (None, len(vector)):
        raise Invalid(f"{place} has {len(vector)} numbers, but this job's others have {width}.")
    return len(vector)


def stored_note(note: str | None) -> str | None:
    return note if note and not note.isspace() else None


def stored_vector(vector: Sequence[float] | None) -> str | None:
    return None if vector is None else json.dumps([float(number) for number in vector])


def pages(
    database: Database, job: JobRecord, rows: Select[*tuple[Any, ...]]
) -> Iterator[Sequence[Row[*tuple[Any, ...]]]]:
    """`LOG` or a part of it in order, holding no connection between pages."""
    after = 0
    while True:
        page = rows.where(answers.c.revision > after).order_by(answers.c.revision).limit(_PAGE)
        with database.read() as connection:
            found = connection.execute(page, {"job": job.id}).all()
        if found:
            yield found
        if len(found) < _PAGE:
            return
        after = found[-1].revision
