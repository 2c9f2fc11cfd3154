"""Pools in the database: items as rows, and arrays as chunks.

Each write here is a short transaction of its own, so other jobs carry on during a large import.
"""

import io
import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, Table, Update, bindparam, delete, insert, select, update

from ulam.errors import Unavailable
from ulam.store.database import Database, Readable, fetch
from ulam.store.inserting import insert_columns, insert_many
from ulam.store.schema import chunks, items, outputs, parts

_ROWS_AT_ONCE = 10_000
_CHUNK_BYTES = 4 << 20
_STAGING_SECONDS = 3600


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
    """Writes parts that no job sees until `attach`. If the block fails, they are given up."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._parts: list[int] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        if failure and self._parts:
            with suppress(Unavailable), self._database.write() as connection:
                connection.execute(self._update().values(keep_until=0))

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
            with self._database.write() as connection:
                insert_columns(connection, table, [[part] * len(columns[0]), *columns])

    def add_arrays(self, arrays: dict[str, NDArray[Any]]) -> int:
        part = self._new_part()
        for name, array in arrays.items():
            file = io.BytesIO()
            np.save(file, array, allow_pickle=False)
            data = file.getbuffer()
            for position, start in enumerate(range(0, len(data), _CHUNK_BYTES)):
                chunk = part, name, position, data[start : start + _CHUNK_BYTES]
                with self._database.write() as connection:
                    insert_many(connection, chunks, [chunk])
        return part

    def attach(self, connection: Connection, job_id: str) -> None:
        unswept = self._update().where(parts.c.keep_until > time.time())
        if connection.execute(unswept.values(job_id=job_id)).rowcount != len(self._parts):
            raise Unavailable("Storing the pool took too long. Upload it again.")

    def _update(self) -> Update:
        return update(parts).where(parts.c.id.in_(self._parts))

    def _new_part(self) -> int:
        new = insert(parts).values(keep_until=time.time() + _STAGING_SECONDS).returning(parts.c.id)
        with self._database.write() as connection:
            self._parts.append(connection.execute(new).scalar_one())
        return self._parts[-1]


def detach(connection: Connection, job_id: str, *, grace: float, only: int | None = None) -> None:
    """Give up a job's parts, leaving `grace` seconds to whoever is still reading them."""
    chosen = parts.c.job_id == job_id if only is None else parts.c.id == only
    connection.execute(
        update(parts).where(chosen).values(job_id=None, keep_until=time.time() + grace)
    )


def sweep(database: Database) -> None:
    """Delete the parts that were given up, and those of imports that never finished."""
    abandoned = parts.c.job_id.is_(None) & (parts.c.keep_until <= time.time())
    for (part,) in fetch(database, select(parts.c.id).where(abandoned)):
        _empty(database, items, part, _ROWS_AT_ONCE)
        _empty(database, outputs, part, _ROWS_AT_ONCE)
        _empty(database, chunks, part, 4)
        with database.write() as connection:
            connection.execute(delete(parts).where(parts.c.id == part))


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


def first_of(source: Readable, job_id: str) -> int | None:
    """The part with the job's first item. It stays as a pool grows, and no other pool has it."""
    first = select(items.c.part_id).where(_OF_JOB, items.c.position == 0)
    return next((part for (part,) in fetch(source, first, job=job_id)), None)


def positions_by_id(source: Readable, job_id: str) -> dict[str, int]:
    return dict(fetch(source, select(items.c.id, items.c.position).where(_OF_JOB), job=job_id))


def _empty(database: Database, table: Table, part: int, at_once: int) -> None:
    in_part = table.c.part_id == part
    some = select(table.c.position).where(in_part).limit(at_once)
    while True:
        with database.write() as connection:
            deleted = connection.execute(delete(table).where(in_part, table.c.position.in_(some)))
        if not deleted.rowcount:
            return
