"""Pools in the database: items as rows, and arrays as chunks.

Each write here is a short transaction of its own, so other jobs carry on during a large import.
"""

import io
import time
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain, islice
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import ColumnElement, Connection, Table, Update, bindparam, insert, select, update

from ulam.errors import Unavailable
from ulam.store import jobs
from ulam.store.database import Database, Readable, fetch
from ulam.store.inserting import BYTES_A_SLICE, insert_columns, insert_many
from ulam.store.jobs import JobRecord
from ulam.store.records import Outline, Settings
from ulam.store.schema import chunks, items, outputs, parts
from ulam.store.sweeping import sweep

_ROWS_AT_ONCE = 10_000
_MOST_IDS_TO_LOOK_FOR = 2_000
_CHUNK_BYTES = 4 << 20
_STAGING_SECONDS = 3600


Pool = str | list[int]  # a job's id, or the parts of a pool that no job has yet


def in_pool(table: Table, pool: Pool) -> ColumnElement[bool]:
    of_job = select(parts.c.id).where(parts.c.job_id == pool) if isinstance(pool, str) else pool
    return table.c.part_id.in_(of_job)


class StoredItem(NamedTuple):
    position: int
    id: str
    text: str | None
    image: str | None
    metadata: str | None
    content: str | None


_OF_JOB = items.c.part_id.in_(select(parts.c.id).where(parts.c.job_id == bindparam("job")))
_ITEMS = select(*(items.c[name] for name in StoredItem._fields)).where(_OF_JOB)
_ITEMS_AT = _ITEMS.where(items.c.position.in_(bindparam("positions", expanding=True)))


class Staging:
    """Writes parts, and perhaps a job, that nobody sees yet. If the block fails, they go again."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._parts: list[int] = []
        self._job_id: str | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        if failure and self._parts:
            with suppress(Unavailable), self._database.with_reserve():
                with self._database.write() as connection:
                    connection.execute(self._update().values(keep_until=0))
                    if self._job_id:
                        jobs.give_up_if_hidden(connection, self._job_id)
                sweep(self._database)

    def add_job(self, owner_id: str, settings: Settings, outline: Outline) -> JobRecord:
        with self._database.write() as connection:
            self._job_id = jobs.insert(connection, owner_id, settings).id
            jobs.update(connection, self._job_id, outline=outline)
            job = jobs.load(connection, self._job_id)
            jobs.hide(connection, job.id, until=time.time() + _STAGING_SECONDS)
        return job

    @contextmanager
    def writing(self, size: int) -> Iterator[Connection]:
        """A transaction for about this many bytes, if they leave room for other jobs' answers."""
        self._database.check_room(size)
        with self._database.write() as connection:
            yield connection

    def add_items(self, rows: Iterable[tuple[Any, ...]]) -> None:
        """Each row has the fields of `StoredItem`."""
        self._add_rows(items, rows)

    def add_outputs(self, rows: Iterable[tuple[Any, ...]]) -> None:
        """Each row has the fields of `StoredOutput`."""
        self._add_rows(outputs, rows)

    def _add_rows(self, table: Table, rows: Iterable[tuple[Any, ...]]) -> None:
        part, cells, width = self._new_part(), chain.from_iterable(rows), len(table.columns) - 1
        while batch := list(islice(cells, width * _ROWS_AT_ONCE)):
            columns = [batch[column::width] for column in range(width)]
            count, size = len(columns[0]), sum(map(text_bytes, columns))
            step = -(-count // (1 + size // BYTES_A_SLICE))
            for start in range(0, count, step):
                some = [column[start : start + step] for column in columns]
                with self.writing(size * step // count) as connection:
                    insert_columns(connection, table, [[part] * len(some[0]), *some])

    def add_arrays(self, arrays: dict[str, NDArray[Any]]) -> int:
        part = self._new_part()
        for name, array in arrays.items():
            file = io.BytesIO()
            np.save(file, array, allow_pickle=False)
            data = file.getbuffer()
            for position, start in enumerate(range(0, len(data), _CHUNK_BYTES)):
                chunk = part, name, position, data[start : start + _CHUNK_BYTES]
                with self.writing(len(chunk[-1])) as connection:
                    insert_many(connection, chunks, [chunk])
        return part

    def pool_with(self, job_id: str | None) -> Pool:
        """These parts, with those that this job has."""
        kept = select(parts.c.id).where(parts.c.job_id == job_id)
        return self._parts + [part for (part,) in (fetch(self._database, kept) if job_id else ())]

    def attach(self, connection: Connection, job_id: str) -> None:
        unswept = self._update().where(parts.c.keep_until > time.time())
        if connection.execute(unswept.values(job_id=job_id)).rowcount != len(self._parts):
            raise Unavailable("Storing the pool took too long. Upload it again.")
        if self._job_id:
            jobs.reveal(connection, self._job_id)

    def _update(self) -> Update:
        return update(parts).where(parts.c.id.in_(self._parts))

    def _new_part(self) -> int:
        new = insert(parts).values(keep_until=time.time() + _STAGING_SECONDS).returning(parts.c.id)
        with self._database.write() as connection:
            self._parts.append(connection.execute(new).scalar_one())
        return self._parts[-1]


def text_bytes(column: Sequence[Any]) -> int:
    """Roughly what a column of texts or of numbers takes in the database."""
    is_text = isinstance(next(filter(None, column), None), str)
    return 4 * len(column) + (sum(map(len, filter(None, column))) if is_text else 0)


def detach(connection: Connection, job_id: str, *, grace: float, only: int | None = None) -> None:
    """Give up a job's parts, leaving `grace` seconds to whoever is still reading them."""
    chosen = parts.c.job_id == job_id if only is None else parts.c.id == only
    connection.execute(
        update(parts).where(chosen).values(job_id=None, keep_until=time.time() + grace)
    )


def probe(database: Database) -> None:
    """Raises `Unavailable` unless the database answers and, if it was full, takes a write again."""
    if database.was_full:
        with database.write() as connection:
            connection.execute(insert(parts).values(keep_until=0))  # the next sweep's to take
        database.was_full = False
    fetch(database, select(parts.c.id).limit(1))
    database.check_writable()


def load_array(source: Readable, part: int, name: str) -> NDArray[Any]:
    file = io.BytesIO()
    of_array = select(chunks.c.data).where(chunks.c.part_id == part, chunks.c.name == name)
    position = 0
    while found := fetch(source, of_array.where(chunks.c.position == position)):
        file.write(found[0].data)
        position += 1
    file.seek(0)
    try:
        array: NDArray[Any] = np.load(file, allow_pickle=False)
    except (EOFError, ValueError) as error:
        raise Unavailable("The job's pool changed while it was being read. Try again.") from error
    return array


def items_at(source: Readable, job_id: str, positions: Collection[int]) -> dict[int, StoredItem]:
    rows = fetch(source, _ITEMS_AT, job=job_id, positions=list(positions)) if positions else []
    return {row.position: StoredItem(*row) for row in rows}


def items_between(database: Database, job_id: str, start: int, stop: int) -> Iterator[StoredItem]:
    """In file order. No connection is held while the caller works on them."""
    step = _ROWS_AT_ONCE // 5
    for first in range(start, stop, step):
        page = _ITEMS.where(items.c.position >= first, items.c.position < min(first + step, stop))
        rows = fetch(database, page.order_by(items.c.position), job=job_id)
        yield from (StoredItem(*row) for row in rows)


def items_named(database: Database, job: JobRecord, ids: Collection[str]) -> list[StoredItem]:
    """Those of these that the job has."""
    if len(ids) > _MOST_IDS_TO_LOOK_FOR:
        wanted, every = set(ids), items_between(database, job.id, 0, job.outline.items)
        return [item for item in every if item.id in wanted]
    named = _ITEMS.where(items.c.id.in_(ids), items.c.position < job.outline.items)
    return [StoredItem(*row) for row in fetch(database, named, job=job.id)]


def first_of(source: Readable, job_id: str) -> int | None:
    """The part with the job's first item. It stays as a pool grows, and no other pool has it."""
    first = select(items.c.part_id).where(_OF_JOB, items.c.position == 0)
    return next((part for (part,) in fetch(source, first, job=job_id)), None)


def positions_by_id(source: Readable, pool: Pool) -> dict[str, int]:
    return dict(fetch(source, select(items.c.id, items.c.position).where(in_pool(items, pool))))
