"""Exports that show a job as it was at one moment, or else fail.

An export holds no transaction, since its reader may take hours. It needs none: the log is read only
as far as one revision, and a pool's rows never change. They can only go, which is checked.
"""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from functools import partial, wraps
from itertools import chain, islice
from typing import Concatenate, ParamSpec

from ulam.auth.access import Access
from ulam.errors import Conflict, Unavailable
from ulam.jobs.service import Service
from ulam.store import jobs, parts
from ulam.store.database import Database

Options = ParamSpec("Options")
Export = Callable[Concatenate[Service, Access, Options], Iterator[bytes]]
Guard = Callable[[], AbstractContextManager[None]]

_ATTEMPTS = 3


def of_one_moment(export: Export[Options]) -> Export[Options]:
    """The export must read all that can change, such as who is excluded, before its first bytes."""

    @wraps(export)
    def whole(
        service: Service, access: Access, /, *given: Options.args, **named: Options.kwargs
    ) -> Iterator[bytes]:
        database, job_id = service.database, access.job.id
        for _ in range(_ATTEMPTS):
            guard = pool_guard(database, job_id)
            job = jobs.load(database, job_id)
            with guard():
                chunks = export(service, replace(access, job=job), *given, **named)
                first = list(islice(chunks, 1))
            if jobs.load(database, job_id).epoch == job.epoch:
                return chain(first, _guarded(chunks, guard))
        raise Unavailable("The job kept changing as the export began. Try again.")

    return whole


def pool_guard(database: Database, job_id: str) -> Guard:
    """Makes blocks that fail if, by their end, the job no longer has the pool that it has now."""
    return partial(same_pool, database, job_id, parts.first_of(database, job_id))


@contextmanager
def same_pool(database: Database, job_id: str, part: int | None) -> Iterator[None]:
    try:
        yield
    finally:  # also after an error, which the missing rows may have caused
        if parts.first_of(database, job_id) != part:
            raise Conflict("The job was deleted, or its pool replaced, while it was being read.")


def _guarded(chunks: Iterator[bytes], guard: Guard) -> Iterator[bytes]:
    while True:
        with guard():
            chunk = next(chunks, None)
        if chunk is None:
            return
        yield chunk
