"""Deleting what no job shows any more, in short transactions, and giving its room back."""

import time
from contextlib import suppress
from typing import Any

from sqlalchemy import Column, Table, delete, select

from ulam.errors import Unavailable
from ulam.store import jobs as job_rows
from ulam.store.database import Database, fetch
from ulam.store.inserting import ROWS_A_SLICE
from ulam.store.schema import (
    answers,
    asks,
    chunks,
    history,
    items,
    jobs,
    leases,
    models,
    outputs,
    parts,
    queries,
    webhooks,
)


def delete_job(database: Database, job_id: str) -> None:
    """To callers it is gone at the first commit. If this is cut short, a sweep does the rest."""
    with database.with_reserve():
        with database.write() as connection:
            job_rows.load(connection, job_id, lock=True)
            given_up = parts.update().where(parts.c.job_id == job_id)
            connection.execute(given_up.values(job_id=None, keep_until=0))
            if database.is_sqlite:
                job_rows.hide(connection, job_id, until=0)
                for table in leases, models, webhooks:  # which background work would act on
                    connection.execute(delete(table).where(table.c.job_id == job_id))
            else:  # it stops no other writer, and on a full disk it needs no room for a new row
                connection.execute(delete(jobs).where(jobs.c.id == job_id))
        with suppress(Unavailable):
            sweep(database)


def sweep(database: Database) -> None:
    """Delete the parts and jobs that were given up, and those of imports that never finished."""
    now = time.time()
    abandoned = parts.c.job_id.is_(None) & (parts.c.keep_until <= now)
    old_parts = fetch(database, select(parts.c.id).where(abandoned))
    old_jobs = fetch(database, select(jobs.c.id).where(jobs.c.hidden_until <= now))
    if not (old_parts or old_jobs):
        return
    with database.with_reserve():
        for (part,) in old_parts:
            _empty(database, chunks.c.part_id, part, chunks.c.position, 1)
            for table in items, outputs:
                _empty(database, table.c.part_id, part, table.c.position)
            _delete(database, parts, part)
        for (job_id,) in old_jobs:
            for key in answers.c.revision, history.c.revision, asks.c.id, queries.c.id:
                _empty(database, key.table.c.job_id, job_id, key)
            _delete(database, jobs, job_id)
        database.shrink()


def _empty(
    database: Database, owner: Column[Any], id: object, key: Column[Any], most: int = ROWS_A_SLICE
) -> None:
    some = key.in_(select(key).where(owner == id).limit(most))
    # Given the owner too, SQLite would read all of its rows and not just these.
    chosen = delete(key.table).where(some if key.name == "id" else some & (owner == id))
    while True:
        with database.write() as connection:
            deleted = connection.execute(chosen).rowcount
        if not deleted:
            return


def _delete(database: Database, table: Table, id: object) -> None:
    with database.write() as connection:
        connection.execute(delete(table).where(table.c.id == id))
