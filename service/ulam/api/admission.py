"""How much costly work runs at once. Requests wait here, on the event loop, and hold no thread."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Callable, Hashable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar, TypeVarTuple
from weakref import WeakValueDictionary

from ulam.auth.access import Access
from ulam.errors import Unavailable
from ulam.jobs.garbage import garbage
from ulam.jobs.reports.moment import pool_guard
from ulam.jobs.service import Service
from ulam.store import jobs

Result = TypeVar("Result")
Options = TypeVarTuple("Options")


class Turns:
    """So many at once, and fewer of one user's or job's, so that none can take them all."""

    def __init__(self, in_all: int, each: int) -> None:
        self._all, self._each = asyncio.Semaphore(in_all), each
        self._own = WeakValueDictionary[str, asyncio.Semaphore]()

    @asynccontextmanager
    async def taken(self, by: str) -> AsyncIterator[None]:
        async with self._own.setdefault(by, asyncio.Semaphore(self._each)), self._all:
            yield


class ImportTurns(Turns):
    @asynccontextmanager
    async def taken(self, by: str) -> AsyncIterator[None]:
        async with super().taken(by):
            with garbage.put_off():
                yield


@dataclass
class _Report:
    revision: int
    make: Callable[[], Any]
    begun: bool = False
    task: "asyncio.Task[Any]" = field(init=False)


class AnalysisTurns(Turns):
    """A search refers to itself, so its arrays would stay until the next full collection."""

    @asynccontextmanager
    async def taken(self, by: str) -> AsyncIterator[None]:
        async with super().taken(by):
            yield
            garbage.collect()


class Reports:
    """Equal requests share one result. Past a short queue of different ones, they get 503."""

    def __init__(self, turns: Turns, most_in_all: int, most_each: int) -> None:
        self._turns, self._most_in_all, self._most_each = turns, most_in_all, most_each
        self._newest: dict[tuple[str, Hashable], _Report] = {}
        self._open = Counter[str]()  # by job

    async def shared(
        self,
        function: Callable[[Service, Access, *Options], Result],
        service: Service,
        access: Access,
        *options: *Options,
    ) -> Result:
        """Of the job as the caller found it, or later. It must be the same for every caller."""
        job_id, revision, what = access.job.id, access.job.revision, (function, repr(options))

        def make() -> Result:
            with pool_guard(service.database, job_id)():
                # The job may have moved on while this waited.
                now = replace(access, job=jobs.load(service.database, job_id))
                return function(service, now, *options)

        report = self._newest.get((job_id, what))
        if report is None or (report.begun and report.revision < revision):
            if self._open[job_id] >= self._most_each or self._open.total() >= self._most_in_all:
                raise Unavailable("Too many reports are being worked out. Try again shortly.")
            self._open[job_id] += 1
            report = self._newest[job_id, what] = _Report(revision, make)
            report.task = asyncio.create_task(self._work_out(job_id, what, report))
        report.revision = max(report.revision, revision)
        result: Result = await asyncio.shield(report.task)
        return result

    async def _work_out(self, job_id: str, what: Hashable, report: _Report) -> Any:
        try:
            async with self._turns.taken(job_id):
                report.begun = True
                return await asyncio.to_thread(report.make)
        finally:
            self._open -= Counter([job_id])
            if self._newest.get((job_id, what)) is report:
                del self._newest[job_id, what]


class Admission:
    def __init__(self) -> None:
        # Each of these holds a whole file in memory. A release's gate must not wait for uploads.
        self.imports, self.gates = ImportTurns(in_all=3, each=2), Turns(in_all=3, each=2)
        # Each of these fits a search of its own.
        self.analyses = Reports(AnalysisTurns(in_all=2, each=1), most_in_all=24, most_each=8)
        # These may too, and a release waits for them.
        self.comparisons = Reports(AnalysisTurns(in_all=3, each=1), most_in_all=64, most_each=16)
        # A download has its turn until its first bytes, for which it may wait for its job.
        self.downloads = Turns(in_all=8, each=2)
        # These only read all of a job's answers or items, and open dashboards keep asking for them.
        self.tallies = Reports(Turns(in_all=4, each=1), most_in_all=256, most_each=16)
