"""Inserting several rows, by the fastest way that each driver has."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, TypeVar

from sqlalchemy import Table

from ulam.store.database import Connection

_ROWS_A_STATEMENT = 500
_FEWEST_TO_STREAM = 64
# What one transaction writes of something large, so that on SQLite nobody waits long for it.
ROWS_A_SLICE, BYTES_A_SLICE = 2_000, 2 << 20

Row = TypeVar("Row")


def slices(rows: Iterable[Row], size: Callable[[Row], int]) -> Iterator[list[Row]]:
    some, total = list[Row](), 0
    for row in rows:
        some.append(row)
        total += size(row)
        if len(some) == ROWS_A_SLICE or total >= BYTES_A_SLICE:
            yield some
            some, total = [], 0
    if some:
        yield some


def insert_rows(
    connection: Connection,
    table: Table,
    names: Sequence[str],
    rows: Iterable[Sequence[Any]],
    *,
    unless_there: bool = False,
) -> None:
    """Many to a statement, which spares PostgreSQL a round trip for each."""
    cursor, rows = connection.connection.cursor(), iter(rows)
    mark = "?" if connection.dialect.name == "sqlite" else "%s"
    row = f"({', '.join([mark] * len(names))})"
    conflict = " ON CONFLICT (id) DO NOTHING" if unless_there else ""
    while part := list(islice(rows, _ROWS_A_STATEMENT)):
        cursor.execute(
            f"INSERT INTO {_into(table, names)} VALUES {', '.join([row] * len(part))}{conflict}",
            list(chain.from_iterable(part)),
        )


def insert_many(connection: Connection, table: Table, rows: Iterable[Sequence[Any]]) -> None:
    """Rows that give every column in order. They may be large, so few are held at once."""
    cursor: Any = connection.connection.cursor()
    names = table.columns.keys()
    is_sqlite = connection.dialect.name == "sqlite"
    # `executemany` gives up the GIL at each row, and then waits for any busy thread.
    if isinstance(rows, list) and (is_sqlite or len(rows) < _FEWEST_TO_STREAM):
        insert_rows(connection, table, names, rows)
    elif is_sqlite:
        marks = ", ".join("?" * len(names))
        cursor.executemany(f"INSERT INTO {_into(table, names)} VALUES ({marks})", rows)
    else:
        with cursor.copy(f"COPY {_into(table, names)} FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)


def insert_columns(connection: Connection, table: Table, columns: Sequence[Sequence[Any]]) -> None:
    """As `insert_many`, for thousands of small rows. SQLite takes them three times as fast so."""
    if connection.dialect.name != "sqlite":
        return insert_many(connection, table, zip(*columns, strict=True))
    filled = {
        name: values
        for name, values in zip(table.columns.keys(), columns, strict=True)
        if values[0] is not None or values.count(None) < len(values)
    }
    return insert_rows(connection, table, list(filled), zip(*filled.values(), strict=True))


def _into(table: Table, names: Sequence[str]) -> str:
    quoted = ", ".join(f'"{name}"' for name in names)
    return f"{table.name} ({quoted})"
