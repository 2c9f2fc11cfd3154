"""Each job's desk: one thread works at it at a time, and serves everyone who is waiting."""

import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from typing import NamedTuple

from ulam import metrics
from ulam.jobs.live import LiveJob
from ulam.jobs.recording import Submission
from ulam.jobs.records import JobRecord
from ulam.schemas.queries import Turn
from ulam.store.database import Database

_MOST_DESKS = 256
_LONGEST_LINGER = 0.025
Outcomes = Sequence[Turn | Exception]


class Visit(NamedTuple):
    annotator: str
    submission: Submission | None


class Desk:
    def __init__(self, on_load: Callable[[], None]) -> None:
        self._on_load = on_load
        lock = threading.Lock()
        self._changed, self._arrived = threading.Condition(lock), threading.Condition(lock)
        self._company = 0  # how many the last round served or kept waiting
        self._linger_until = 0.0
        self._busy = False
        self._waiting: dict[Future[Turn], Visit] = {}
        self._live: LiveJob | None = None

    @property
    def size(self) -> int:
        live = self._live
        return live.size if live else 0

    def take_turn(self, visit: Visit, serve: Callable[[list[Visit]], Outcomes]) -> Turn:
        """Wait for a round that starts after this call, playing it if nobody else does.

        So answers that arrive together share one commit and one refit.
        """
        turn: Future[Turn] = Future()
        with self._changed:
            self._waiting[turn] = visit
            if len(self._waiting) >= self._company:
                self._arrived.notify()
            self._changed.wait_for(lambda: turn.done() or not self._busy)
            if turn.done():
                return turn.result()
            self._busy = True
            self._linger()
            batch, self._waiting = self._waiting, {}
        began = time.monotonic()
        try:
            outcomes = serve(list(batch.values()))
        except Exception as error:
            outcomes = [error] * len(batch)
        for future, outcome in zip(batch, outcomes, strict=True):
            if isinstance(outcome, Exception):
                future.set_exception(outcome)
            else:
                future.set_result(outcome)
        ended = time.monotonic()
        self._company = len(batch) + len(self._waiting)
        self._linger_until = ended + min(ended - began, _LONGEST_LINGER)
        self._leave()
        return turn.result()

    @contextmanager
    def alone(self) -> Iterator[None]:
        with self._changed:
            self._changed.wait_for(lambda: not self._busy)
            self._busy = True
        try:
            yield
        finally:
            self._leave()

    def live(self, database: Database, job: JobRecord) -> LiveJob:
        """The search as of `job`, for whoever is at the desk."""
        live = self._live
        # After a database is restored from a backup, memory can be ahead of it.
        if live is None or live.epoch != job.epoch or live.revision > job.revision:
            live = self._live = None  # free the old arrays first
            live = self._live = LiveJob(database, job)
            self._on_load()
        try:
            live.catch_up(database, job)
        except ValueError:
            self._live = None  # half caught up
            raise
        return live

    def _linger(self) -> None:
        """When rounds follow on each other's heels, give the last one's callers time to return.

        Otherwise fast annotators settle into two groups that take turns, and pay for two refits.
        """
        patience = self._linger_until - time.monotonic()
        if patience > 0:
            self._arrived.wait_for(lambda: len(self._waiting) >= self._company, patience)

    def _leave(self) -> None:
        with self._changed:
            self._busy = False
            self._changed.notify_all()


class Desks:
    """Keeps the most recently used. Dropping one in use is safe: it is then another replica."""

    def __init__(self, budget_bytes: int) -> None:
        self._budget = budget_bytes
        self._desks: OrderedDict[str, Desk] = OrderedDict()
        self._lock = threading.Lock()

    def __getitem__(self, job_id: str) -> Desk:
        with self._lock:
            if job_id not in self._desks:
                self._desks[job_id] = Desk(self._make_room)
                if len(self._desks) > _MOST_DESKS:
                    self._desks.popitem(last=False)
            self._desks.move_to_end(job_id)
            return self._desks[job_id]

    def forget(self, job_id: str) -> None:
        with self._lock:
            self._desks.pop(job_id, None)
        self._make_room()

    def _make_room(self) -> None:
        with self._lock:
            loaded = [job_id for job_id, desk in self._desks.items() if desk.size]
            size = sum(desk.size for desk in self._desks.values())
            while len(loaded) > 1 and size > self._budget:
                size -= self._desks.pop(loaded.pop(0)).size
            metrics.LIVE_JOBS.set(len(loaded))
