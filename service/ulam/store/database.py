"""Connections and transactions that behave alike on SQLite and PostgreSQL."""

import logging
import secrets
import sqlite3
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Executable, Table, TextClause, create_engine, event, exc, make_url, text
from sqlalchemy import Connection as Connection

from ulam import metrics
from ulam.errors import Invalid, Unavailable
from ulam.store import disk

log = logging.getLogger(__name__)

_SQLITE_SETUP = (
    "PRAGMA journal_mode = WAL",
    "PRAGMA synchronous = FULL",
    "PRAGMA foreign_keys = ON",
    # With these three, little room is needed to read or to delete, and a long log gives its back.
    "PRAGMA temp_store = MEMORY",
    "PRAGMA secure_delete = FAST",
    f"PRAGMA journal_size_limit = {5 << 20}",
)
_PAGES_FREED_AT_ONCE = 512
_MOST_IN_THE_LOG = 8 << 20  # of a long write, before SQLite copies it to the database's file
_POSTGRES_DEFAULTS = {
    "connect_timeout": "3",
    "tcp_user_timeout": "15000",
    "client_encoding": "utf8",
}
# A replica that vanishes mid-transaction must not hold a job's lock for good. Behind a pooler the
# session is not ours, so this is set for each transaction.
_POSTGRES_BEGIN = (
    "BEGIN; SET LOCAL idle_in_transaction_session_timeout = '2min';"
    # Rows are found by key, but a plan made while a table is small would go on reading all of it.
    # Where a whole table must be read, the cost put on that would set off the JIT compiler.
    "SET LOCAL enable_seqscan = off; SET LOCAL jit = off"
)
_OLDEST_SQLITE = (3, 35)  # the first with RETURNING
_READ_ONLY, _UNTRANSLATABLE = "25006", "22P05"  # PostgreSQL's codes


def database_url(address: str) -> URL:
    try:
        url = make_url(address)
    except (exc.ArgumentError, ValueError):
        raise Invalid("The database URL cannot be read. It should be postgresql://…") from None
    if url.get_backend_name() in ("postgres", "postgresql"):
        url = url.set(drivername="postgresql+psycopg", query={**_POSTGRES_DEFAULTS, **url.query})
        return url.difference_update_query(["pgbouncer"])  # hosts add it for other drivers
    if url.get_backend_name() == "sqlite" and url.database not in (None, "", ":memory:"):
        return url
    raise Invalid("The database must be postgresql://… or an SQLite file, sqlite:///PATH.")


class _Writer:
    """A turn as SQLite's one writer. SQLite's own way to wait is to sleep and try again."""

    def __init__(self) -> None:
        self._next, self._turn, self._began = threading.Lock(), threading.Lock(), 0.0

    def __enter__(self) -> None:
        with self._next:  # so whoever has just had a turn cannot pass one who waits
            self._turn.acquire()
        self._began = time.perf_counter()

    def __exit__(self, *_: object) -> None:
        metrics.WRITER_SECONDS.observe(time.perf_counter() - self._began)
        self._turn.release()


class Database:
    def __init__(self, url: str) -> None:
        parsed = database_url(url)
        self.is_sqlite = parsed.get_backend_name() == "sqlite"
        self.was_full = False  # until a probe finds room again
        self.holds: dict[object, str] = {}  # this process's, each with the id of its job
        self.engine = create_engine(
            parsed,
            isolation_level="AUTOCOMMIT",  # a read is one round trip; `write` says BEGIN itself
            connect_args={"timeout": 30} if self.is_sqlite else {},
            pool_size=16,
            max_overflow=4,
            pool_timeout=15,
            pool_use_lifo=True,
            hide_parameters=True,
        )
        self._writer: AbstractContextManager[Any] = nullcontext()
        self._reserve: disk.Reserve | None = None
        if self.is_sqlite:
            if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
                raise Invalid(
                    f"Ulam needs SQLite 3.35 or later, and Python has {sqlite3.sqlite_version}. "
                    "Use a newer Python, or set ULAM_DATABASE_URL to a PostgreSQL database."
                )
            self._folder = Path(parsed.database or "").parent
            self._folder.mkdir(parents=True, exist_ok=True, mode=0o700)
            self._writer = _Writer()
            self.engine.update_execution_options(writer=self._writer)
        event.listen(self.engine, "connect", _set_up_sqlite if self.is_sqlite else _set_up_postgres)

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """A connection on which each statement sees all that was committed before it."""
        try:
            with self._connect() as connection:
                yield connection
        except (exc.OperationalError, exc.InterfaceError) as error:
            raise self._unavailable(error.orig) from error
        except (exc.TimeoutError, self.engine.dialect.loaded_dbapi.OperationalError) as error:
            raise self._unavailable(error) from error
        except (exc.DBAPIError, self.engine.dialect.loaded_dbapi.Error) as error:
            code = getattr(getattr(error, "orig", error), "sqlstate", None)
            if code == _READ_ONLY:
                raise self._read_only() from error
            if code == _UNTRANSLATABLE:
                raise Invalid(
                    "The database's encoding is not UTF8, and lacks a character of this text."
                ) from error
            raise

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """One transaction, durable once the block has ended."""
        with self._writer, self.read() as connection:
            _begin(connection)
            yield connection
            connection.commit()

    def keep_reserve(self) -> None:
        """A server does, from its start. PostgreSQL's disk is out of Ulam's sight."""
        if self.is_sqlite:
            self._reserve = self._reserve or disk.Reserve(
                Path(f"{self.engine.url.database}-reserve")
            )
            self._reserve.refill()

    def with_reserve(self) -> AbstractContextManager[None]:
        """Around work that has to succeed on a full disk."""
        return self._reserve.lent(surely_full=self.was_full) if self._reserve else nullcontext()

    def check_room(self, size: int) -> None:
        """Refuse an upload of which this many bytes are still to be stored, unless they fit."""
        if self.is_sqlite:
            [(page_bytes,)] = fetch(self, text("PRAGMA page_size"))
            size += min(size, _MOST_IN_THE_LOG)
            disk.check_room(self._folder, size, "in the database", self._free_pages() * page_bytes)

    def shrink(self) -> None:
        """Give the disk SQLite's free pages. A file from before 0.3.0 keeps them for new rows."""
        if not self.is_sqlite:
            return
        can_shrink = fetch(self, text("PRAGMA auto_vacuum"))[0][0]
        for _ in range(0, self._free_pages() if can_shrink else 0, _PAGES_FREED_AT_ONCE):
            self._maintain(f"PRAGMA incremental_vacuum({_PAGES_FREED_AT_ONCE})")
        self._maintain("PRAGMA wal_checkpoint(PASSIVE)")

    def check_writable(self) -> None:
        if not self.is_sqlite and fetch(self, text("SHOW transaction_read_only"))[0][0] == "on":
            raise self._read_only()

    def close(self) -> None:
        self.engine.dispose()

    def _free_pages(self) -> int:
        return int(fetch(self, text("PRAGMA freelist_count"))[0][0])

    def _maintain(self, pragma: str) -> None:
        with self._writer, self.read() as connection:
            # As a script, because `execute` would stop a vacuum after one page.
            connection.connection.cursor().executescript(pragma)

    def _connect(self) -> Connection:
        try:
            return self.engine.connect()
        except exc.ProgrammingError as error:
            raise Invalid(f"The database URL cannot be used: {first_line(error.orig)}.") from error

    def _read_only(self) -> Unavailable:
        self.engine.dispose()  # after a failover, only a new connection finds the new primary
        log.warning("The database is read-only")
        return Unavailable("The database is read-only, as a standby is. Try again shortly.")

    def _unavailable(self, error: BaseException | None) -> Unavailable:
        cause = first_line(error)
        log.warning("The database is unavailable: %s", cause)
        # The driver's message may name hosts and accounts, which are not the caller's business.
        if is_disk_full(error):
            self.was_full = True
            return Unavailable("The database cannot write: its disk may be full. Try again later.")
        return Unavailable("The database is unavailable. Try again shortly.")


Readable = Database | Connection


@contextmanager
def writer_released(connection: Connection) -> Iterator[None]:
    """Within `write`: commit, let others write during the block, and begin again."""
    writer = connection.get_execution_options().get("writer") or nullcontext()
    connection.commit()
    writer.__exit__(None, None, None)
    try:
        yield
    finally:
        writer.__enter__()
    _begin(connection)


def _begin(connection: Connection) -> None:
    is_sqlite = connection.dialect.name == "sqlite"
    connection.exec_driver_sql("BEGIN IMMEDIATE" if is_sqlite else _POSTGRES_BEGIN)


def fetch(source: Readable, statement: Executable, **parameters: Any) -> Sequence[Any]:
    """All of a statement's rows, read within a transaction or else on a connection of their own."""
    if isinstance(source, Connection):
        return source.execute(statement, parameters).all()
    with source.read() as connection:
        return connection.execute(statement, parameters).all()


def first_line(error: BaseException | None) -> str:
    """Of a driver's message, whose later lines may quote data."""
    return str(error).partition("\n")[0]


def is_disk_full(error: BaseException | None) -> bool:
    return any(sign in first_line(error) for sign in ("disk is full", "No space", "disk I/O error"))


def new_id() -> str:
    return secrets.token_hex(8)


@cache
def upsert(table: Table, *updated: str) -> TextClause:
    """An insert that, where the key exists, updates the named columns instead, or else nothing.

    Both databases spell this alike, but SQLAlchemy has only a construct for each. A column that
    may be null is left out unless it is one of those updated.
    """
    columns = [column for column in table.columns if not column.nullable or column.name in updated]
    names = ", ".join(f'"{column.name}"' for column in columns)
    values = ", ".join(f":{column.name}" for column in columns)
    key = ", ".join(column.name for column in table.primary_key)
    changes = ", ".join(f"{name} = excluded.{name}" for name in updated)
    return text(
        f"INSERT INTO {table.name} ({names}) VALUES ({values}) ON CONFLICT ({key}) "
        + (f"DO UPDATE SET {changes}" if updated else "DO NOTHING")
    )


def _set_up_sqlite(connection: Any, _: object) -> None:
    if connection.execute("PRAGMA page_count").fetchall() == [(0,)]:  # only a new file takes it
        connection.execute("PRAGMA auto_vacuum = INCREMENTAL")
    for statement in _SQLITE_SETUP:
        connection.execute(statement)
    connection.commit()


def _set_up_postgres(connection: Any, _: object) -> None:
    """Prepared statements live in a session, and a pooler may change ours at any time.

    A pooler gives itself away: the process id in its greeting is not that of the server's process.
    """
    [pid] = connection.execute("SELECT pg_backend_pid()").fetchone()
    connection.commit()
    if pid != connection.info.backend_pid:
        connection.prepare_threshold = None
