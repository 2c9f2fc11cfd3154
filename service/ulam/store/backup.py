"""Backups. Whatever the database, a backup is one SQLite file, and it restores into either kind.

The file carries its schema's revision, so a later Ulam restores it and then migrates it.
"""

import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from sqlalchemy import Connection, MetaData, NullPool, Table, create_engine, exc, func, inspect

from ulam.errors import Conflict, Invalid, NotFound
from ulam.store.database import Database, is_disk_full
from ulam.store.inserting import insert_many
from ulam.store.migrate import revision_of, upgrade


def backup(database_url: str, path: Path | str) -> None:
    """Copy the database as it is at one instant. Servers may go on using it meanwhile."""
    path = Path(path)
    if path.exists():
        raise Conflict(f"{path} exists already, and a backup overwrites nothing.")
    try:
        # The file takes its name only once it is whole.
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=f".{path.name}.") as folder:
            draft = Path(folder) / "backup"
            draft.touch(mode=0o600)
            with _snapshot(database_url) as source, _new_file(draft, path) as target:
                _copy(source, target, "The database")
                target.commit()
            draft.replace(path)
    except OSError as error:
        raise Invalid(f"Cannot write {path}: {error.strerror}.") from error


def restore(database_url: str, path: Path | str) -> None:
    """Fill an empty database from a backup: all of it or none."""
    path = Path(path)
    _check_file(path)
    with (
        closing(Database(database_url)) as database,
        _open_file(path, "ro") as source,
        database.write() as target,
    ):
        if inspect(target).get_table_names():
            raise Conflict(
                "The database is not empty, and a restore overwrites nothing. "
                "Restore into a new database or data folder, before any server starts on it."
            )
        _copy(source, target, str(path))


@contextmanager
def _snapshot(database_url: str) -> Iterator[Connection]:
    with closing(Database(database_url)) as database:
        file = database.engine.url.database
        if database.is_sqlite and not Path(file or "").exists():
            raise NotFound(f"There is no database at {file}.")
        with database.read() as connection:
            isolation = "" if database.is_sqlite else "ISOLATION LEVEL REPEATABLE READ READ ONLY"
            connection.exec_driver_sql(f"BEGIN {isolation}")
            yield connection


@contextmanager
def _open_file(path: Path, mode: str) -> Iterator[Connection]:
    """Without a write-ahead log, so that the file stands alone and may be read-only."""
    address = f"{path.resolve().as_uri()}?mode={mode}"
    engine = create_engine(
        "sqlite://", creator=lambda: sqlite3.connect(address, uri=True), poolclass=NullPool
    )
    with engine.connect() as connection:
        yield connection


@contextmanager
def _new_file(draft: Path, name: Path) -> Iterator[Connection]:
    try:
        with _open_file(draft, "rw") as connection:
            yield connection
    except (exc.OperationalError, sqlite3.OperationalError) as error:
        if not is_disk_full(getattr(error, "orig", error)):
            raise
        raise Invalid(f"Cannot write {name}: its disk may be full. Nothing was saved.") from error


def _check_file(path: Path) -> None:
    if not path.is_file():
        raise NotFound(f"There is no backup at {path}.")
    try:
        with _open_file(path, "ro") as connection:
            verdict = connection.exec_driver_sql("PRAGMA integrity_check(1)").scalar()
    except exc.DatabaseError as error:
        verdict = error.orig
    if verdict != "ok":
        raise Invalid(f"{path} is damaged, or is not a backup: {verdict}.")


def _copy(source: Connection, target: Connection, source_name: str) -> None:
    revision = revision_of(source)
    if revision is None:
        raise Invalid(f"{source_name} holds none of Ulam's tables.")
    upgrade(target, revision, source_name)
    if target.dialect.name == "sqlite":
        target.exec_driver_sql("PRAGMA defer_foreign_keys = ON")  # Users refer to each other.
    schema = MetaData()
    schema.reflect(target, only=lambda name, _: name != "alembic_version")
    for table in schema.sorted_tables:
        # Few rows at a time, because one may be a chunk of several megabytes.
        with source.execute(table.select(), execution_options={"yield_per": 32}) as rows:
            insert_many(target, table, rows)
        if target.dialect.name == "postgresql":
            _advance_sequence(target, table)


def _advance_sequence(connection: Connection, table: Table) -> None:
    if (column := table.autoincrement_column) is not None:
        sequence = func.pg_get_serial_sequence(table.name, column.name)
        connection.execute(func.setval(sequence, func.max(column)).select())
