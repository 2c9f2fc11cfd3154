"""The append-only log of answers, undos and skips, and the answers that stand in it."""

import hashlib
import json
import time
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any, Literal, NamedTuple

from sqlalchemy import bindparam, case, exists, func, null, select

from ulam.store import jobs
from ulam.store.database import Connection, Database, Readable, fetch
from ulam.store.inserting import ROWS_A_SLICE, insert_many
from ulam.store.jobs import JobRecord
from ulam.store.schema import answers, asks, leases, members, queries
from ulam.store.schema import jobs as job_rows

Action = Literal["answer", "undo", "skip"]
_PAGE = 1000
_ENTRY_BYTES = 300  # with its query and their indexes
_RESTORED = ("label", "note", "note_vector", "created_at")
# Version 0.1.0 stored any time that a file gave, even one that rounds to the year 10000.
_LAST_TIME = 253_402_214_400.0


class Entry(NamedTuple):
    """The columns of `answers` in order, after the job; and then two of its query's."""

    revision: int  # 0 until it is appended
    query_id: str
    item: int
    annotator: str
    action: Action | None  # None stands in for the latest entry of a query that has none
    label: int | None = None
    replaces: int | None = None
    note: str | None = None
    note_vector: str | None = None
    seconds: float | None = None
    created_at: float = 0.0
    repeat: int = 0
    purpose: str = "import"  # in the words of files, and perhaps only on the word of one

    @property
    def given(self) -> int:
        """The label of an entry that is an answer."""
        assert self.label is not None
        return self.label

    @property
    def undoes_an_import(self) -> bool:
        return self.action == "undo" and not self.created_at


def _of_last_ask(column: Any, *conditions: Any) -> Any:
    of_query = (asks.c.job_id == queries.c.job_id) & (asks.c.query_id == queries.c.id)
    asked = select(column).where(of_query, asks.c.event == "ask", *conditions)
    return asked.order_by(asks.c.id.desc()).limit(1).correlate(queries, answers).scalar_subquery()


_OF_JOB = answers.c.job_id == bindparam("job")
_BARE = answers.c[Entry._fields[:7]]  # without the notes, which can be long
_BETWEEN = (
    select(*_BARE, null(), null(), null(), answers.c.created_at)
    .where(
        _OF_JOB, answers.c.revision > bindparam("after"), answers.c.revision <= bindparam("through")
    )
    .order_by(answers.c.revision)
)
_PURPOSE = _of_last_ask(asks.c.purpose, asks.c.revision < answers.c.revision)
_LOG = (
    select(
        *answers.c[Entry._fields[:-2]], queries.c.repeat, func.coalesce(_PURPOSE, queries.c.purpose)
    )
    .join_from(answers, queries, queries.c.id == answers.c.query_id)
    .where(_OF_JOB)
)
_IS_LATEST = (answers.c.job_id == queries.c.job_id) & (answers.c.revision == queries.c.revision)
# The log of a job that is held runs on past its revision, and those entries do not count yet.
_REVISION = select(job_rows.c.revision).where(job_rows.c.id == bindparam("job")).scalar_subquery()
_COUNTING = case((queries.c.revision > _REVISION, queries.c.previous), else_=queries.c.revision)
_STANDING = _LOG.where(answers.c.revision == _COUNTING, answers.c.action == "answer")
_LATEST = select(
    func.coalesce(queries.c.revision, 0),
    *queries.c["id", "item", "annotator"],
    *answers.c[Entry._fields[4:10]],
    func.coalesce(answers.c.created_at, _of_last_ask(asks.c.created_at), queries.c.asked_at),
    queries.c.repeat,
).outerjoin_from(queries, answers, _IS_LATEST)
_LATEST_OF = _LATEST.where(queries.c.id.in_(bindparam("ids", expanding=True)))
_APPENDED = select(answers.c.query_id).where(_OF_JOB, answers.c.revision > bindparam("after"))
_LAST = (
    _APPENDED.add_columns(func.max(answers.c.revision).label("revision"))
    .group_by(answers.c.query_id)
    .subquery()
)
_POINT_AT = (
    queries.update()
    .values(revision=_LAST.c.revision, previous=queries.c.revision)
    .where(queries.c.id == _LAST.c.query_id, queries.c.revision.is_distinct_from(_LAST.c.revision))
)
_RELEASE = leases.delete().where(
    leases.c.job_id == bindparam("job"),
    exists().where(queries.c.id == leases.c.query_id, queries.c.revision > bindparam("after")),
)


def query_id_for(job: JobRecord, annotator: str, item: int, repeat: int) -> str:
    """The first upload is part of it, so that no id outlives a pool that is replaced."""
    key = json.dumps([job.id, job.outline.uploads[:1], annotator, item, repeat]).encode()
    return hashlib.blake2b(key, digest_size=12).hexdigest()


def append(
    connection: Connection, job: JobRecord, entries: Sequence[Entry], new: Collection[str] = ()
) -> list[Entry]:
    """Add to the log of a locked job, and release the leases. Returns the entries, numbered.

    The queries named in `new` are created. `job` is brought up to date, and its `note_width` saved.
    """
    numbered = write_after(connection, job.id, job.revision, entries, new)
    reveal(connection, job, job.revision + len(entries))
    return numbered


def write_after(
    connection: Connection, job_id: str, after: int, entries: Sequence[Entry], new: Collection[str]
) -> list[Entry]:
    """The first half of `append`, which no reader sees."""
    numbered = [Entry(n, *entry[1:]) for n, entry in enumerate(entries, after + 1)]
    insert(connection, job_id, numbered, [entry for entry in numbered if entry.query_id in new])
    if any(entry.query_id not in new for entry in numbered):
        connection.execute(_POINT_AT, {"job": job_id, "after": after})
    return numbered


def reveal(connection: Connection, job: JobRecord, revision: int) -> None:
    """The second half."""
    connection.execute(_RELEASE, {"job": job.id, "after": job.revision})
    job.revision = revision
    jobs.update(connection, job.id, revision=revision, note_width=job.note_width)


def drop_unrevealed(connection: Connection, job: JobRecord) -> bool:
    """Take out a slice of the entries past a job's revision. False if none was left."""
    of_job = answers.c.job_id == job.id
    last = connection.scalar(select(func.max(answers.c.revision)).where(of_job)) or 0
    dropped = of_job & (answers.c.revision > max(job.revision, last - ROWS_A_SLICE))
    theirs = queries.c.id.in_(select(answers.c.query_id).where(dropped))
    was_asked = exists().where(asks.c.job_id == job.id, asks.c.query_id == queries.c.id)
    connection.execute(queries.delete().where(theirs, queries.c.previous.is_(None), ~was_asked))
    connection.execute(queries.update().where(theirs).values(revision=queries.c.previous))
    return bool(connection.execute(answers.delete().where(dropped)).rowcount)


def insert(
    connection: Connection, job_id: str, entries: Iterable[Entry], latest: Iterable[Entry]
) -> None:
    """Write numbered entries, and a new query for each entry of `latest`."""
    insert_many(connection, answers, [(job_id, *entry[:-2]) for entry in entries])
    now = time.time()
    rows = [
        (
            e.query_id,
            job_id,
            e.item,
            e.annotator,
            e.repeat,
            e.purpose,
            now,
            e.revision or None,
            None,
        )
        for e in latest
    ]
    insert_many(connection, queries, rows)


def stored_bytes(entry: Entry) -> int:
    """Roughly."""
    return _ENTRY_BYTES + len(entry.note or "") + len(entry.note_vector or "")


def latest(source: Readable, job_id: str, ids: list[str] | None = None) -> dict[str, Entry]:
    """The last entry of these queries, or of all. One that has none is dated when it was asked."""
    chosen = _LATEST.where(queries.c.job_id == job_id) if ids is None else _LATEST_OF
    return {row.id: Entry(*row) for row in fetch(source, chosen, ids=ids)}


def standing_from(source: Readable, job_id: str, first: int, last: int) -> list[Entry]:
    """The answers of these revisions that stand, without their notes."""
    return _entries(fetch(source, _still_standing(first, last, *_BARE), job=job_id))


def count_standing_from(source: Readable, job_id: str, first: int, last: int) -> dict[str, int]:
    """The same, counted by annotator."""
    counted = _still_standing(first, last, answers.c.annotator, func.count())
    rows = fetch(source, counted.group_by(answers.c.annotator), job=job_id)
    return dict(rows)


def _still_standing(first: int, last: int, *columns: Any) -> Any:
    """An answer that an undo has restored is a later entry with the same content and time."""
    now = answers.alias()
    same = [now.c[name].is_not_distinct_from(answers.c[name]) for name in _RESTORED]
    return (
        select(*columns)
        .join_from(answers, queries, queries.c.id == answers.c.query_id)
        .join(now, (now.c.job_id == queries.c.job_id) & (now.c.revision == _COUNTING))
        .where(
            _OF_JOB, answers.c.revision.between(first, last), answers.c.action == "answer", *same
        )
    )


def overruled_by(source: Readable, job_id: str, first: int, last: int) -> dict[str, Entry]:
    """For each query with an entry in these revisions, its last entry before them."""
    later = answers.alias()
    touched = select(later.c.query_id).where(
        later.c.job_id == job_id, later.c.revision.between(first, last)
    )
    earlier = _LOG.where(answers.c.revision < first, answers.c.query_id.in_(touched))
    entries = _entries(fetch(source, earlier.order_by(answers.c.revision), job=job_id))
    return {entry.query_id: entry for entry in entries}


def between(source: Readable, job_id: str, after: int, through: int) -> list[Entry]:
    """Without notes or seconds."""
    if through <= after:
        return []
    return [
        Entry(*row) for row in fetch(source, _BETWEEN, job=job_id, after=after, through=through)
    ]


def pages(database: Database, job: JobRecord, *, standing: bool) -> Iterator[list[Entry]]:
    """The log as of the job's revision, or the answers that stood then, in order.

    No connection is held between pages, and what comes in meanwhile changes nothing.
    """
    chosen = _LOG.where(answers.c.revision <= job.revision).order_by(answers.c.revision)
    if standing:
        chosen = chosen.where(answers.c.action == "answer", _stood_at(job.revision))
    chosen = chosen.where(answers.c.revision > bindparam("after")).limit(_PAGE)
    after = 0
    while page := _entries(fetch(database, chosen, job=job.id, after=after)):
        yield page
        after = page[-1].revision


def standing(source: Readable, job_id: str) -> list[Entry]:
    """Without notes, but with the seconds that each took."""
    light = _STANDING.with_only_columns(*_BARE, null(), null(), answers.c.seconds)
    return _entries(fetch(source, light, job=job_id))


def standing_on(source: Readable, job_id: str, items: Collection[int]) -> list[Entry]:
    chosen = _STANDING.where(answers.c.item.in_(items)).order_by(answers.c.revision)
    return _entries(fetch(source, chosen, job=job_id))


def revisions_by(source: Readable, job_id: str, annotators: Collection[str]) -> set[int]:
    theirs = select(answers.c.revision).where(_OF_JOB, answers.c.annotator.in_(annotators))
    return {row.revision for row in fetch(source, theirs, job=job_id)}


def overruled(source: Readable, job_id: str) -> set[int]:
    """The revisions of the answers that have since been undone, or changed to another label."""
    now = answers.alias()
    chosen = (
        select(answers.c.revision)
        .join(queries, queries.c.id == answers.c.query_id)
        .join(now, (now.c.job_id == answers.c.job_id) & (now.c.revision == queries.c.revision))
        .where(_OF_JOB, answers.c.action == "answer", answers.c.revision != queries.c.revision)
        .where(now.c.label.is_distinct_from(answers.c.label))
    )
    return {row.revision for row in fetch(source, chosen, job=job_id)}


def newest_by(
    source: Readable, job_id: str, annotator: str | None, limit: int, query_id: str | None = None
) -> tuple[int, list[Entry]]:
    """How many of an annotator's answers stand, and the newest of them or of this query's."""
    own = _STANDING.where(queries.c.job_id == job_id, queries.c.annotator == annotator)
    [(count,)] = fetch(source, own.with_only_columns(func.count()), job=job_id)
    if query_id is not None:
        own = own.where(queries.c.id == query_id)
    newest = own.order_by(answers.c.revision.desc()).limit(limit)
    return count, _entries(fetch(source, newest, job=job_id))


def skips_by(source: Readable, job_id: str, annotators: Collection[str]) -> list[Entry]:
    theirs = (answers.c.action == "skip") & answers.c.annotator.in_(annotators)
    return _entries(fetch(source, select(*_BARE).where(_OF_JOB, theirs), job=job_id))


def activity(source: Readable, job_id: str) -> dict[str, tuple[int, int | None]]:
    """For each annotator, a value that changes whenever they are asked anything new, or reply."""
    counted = select(queries.c.annotator, func.count(), func.max(queries.c.revision))
    rows = fetch(source, counted.where(queries.c.job_id == job_id).group_by(queries.c.annotator))
    return {annotator: (count, revision) for annotator, count, revision in rows}


def any_given(source: Readable, job_id: str) -> bool:
    given = select(answers.c.revision).where(_OF_JOB, answers.c.action == "answer")
    return bool(fetch(source, given.limit(1), job=job_id))


def who_answered(source: Readable, job_id: str) -> set[str]:
    """Those with an answer that stands."""
    # One answer of each is enough, and this may be asked while SQLite's writer is held.
    counting = (answers.c.job_id == queries.c.job_id) & (answers.c.revision == _COUNTING)
    action = select(answers.c.action).where(counting).correlate(queries).scalar_subquery()
    theirs = (queries.c.job_id == members.c.job_id) & (queries.c.annotator == members.c.name)
    people = select(members.c.name).where(members.c.job_id == bindparam("job"))
    one = select(queries.c.id).where(theirs, action == "answer").limit(1).scalar_subquery()
    return {row.name for row in fetch(source, people.where(one.is_not(None)), job=job_id)}


def units_answered(source: Readable, job_id: str, but_by: Collection[str]) -> list[int]:
    """At any time, by anyone but these."""
    given = select(answers.c.item).distinct().where(_OF_JOB, answers.c.action == "answer")
    rows = fetch(source, given.where(answers.c.annotator.not_in(but_by)), job=job_id)
    return [row.item for row in rows]


def _stood_at(revision: int) -> Any:
    later = answers.alias()
    overruled_by_then = exists().where(
        later.c.job_id == answers.c.job_id,
        later.c.revision.between(answers.c.revision + 1, revision),
        later.c.query_id == answers.c.query_id,
    )
    return case(
        (queries.c.revision == answers.c.revision, True),
        (queries.c.revision <= revision, False),
        (queries.c.previous <= revision, queries.c.previous == answers.c.revision),
        else_=~overruled_by_then,  # only for the few that have changed twice since
    )


def _entries(rows: Iterable[Any]) -> list[Entry]:
    entries = (Entry(*row) for row in rows)
    return [e if e.created_at < _LAST_TIME else e._replace(created_at=_LAST_TIME) for e in entries]
