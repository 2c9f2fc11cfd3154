"""The jobs that this process holds in memory."""

import threading
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from ulam import metrics
from ulam.errors import OutOfMemory
from ulam.jobs.footprint import footprint
from ulam.jobs.garbage import garbage
from ulam.jobs.labelling.batching import RoundQueue
from ulam.jobs.live import FreshSearch, LiveJob
from ulam.store.answers import Entry
from ulam.store.database import Database
from ulam.store.jobs import JobRecord

_MOST_JOBS = 256
_GROWTH_TO_WEIGH = 1.05


@dataclass
class CachedJob:
    queue: RoundQueue = field(default_factory=RoundQueue)
    live: LiveJob | None = None  # only for the thread whose turn it is in the queue
    size: int = 0  # bytes, when it was last weighed
    weigh_at: float = 0  # a revision

    def empty(self) -> None:
        if self.live:
            self.live, self.size, self.weigh_at = None, 0, 0
            garbage.collect()


class JobCache:
    """Keeps the most recently used. Dropping one in use is safe: it is then another replica."""

    def __init__(self, database: Database, budget_bytes: int) -> None:
        self._database, self._budget = database, budget_bytes
        self._jobs: OrderedDict[str, CachedJob] = OrderedDict()
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return len(self._jobs)

    def holds(self, job_id: str) -> bool:
        return bool((cached := self._jobs.get(job_id)) and cached.live)

    def __getitem__(self, job_id: str) -> CachedJob:
        with self._lock:
            if job_id not in self._jobs:
                self._jobs[job_id] = CachedJob()
                if len(self._jobs) > _MOST_JOBS:
                    self._jobs.popitem(last=False)
            self._jobs.move_to_end(job_id)
            return self._jobs[job_id]

    def catch_up(self, cached: CachedJob, job: JobRecord, newest: Sequence[Entry] = ()) -> LiveJob:
        """The search as of `job`. `newest` is the end of the log, if the caller has it in hand."""
        live = cached.live
        # After a database is restored from a backup, memory can be ahead of it.
        if live is None or live.epoch != job.epoch or live.revision > job.revision:
            del live  # to free the old arrays first
            live = self.start(cached, job, None)
        try:
            live.catch_up(self._database, job, newest)
        except ValueError:
            cached.empty()  # half caught up
            raise
        return live

    def start(self, cached: CachedJob, job: JobRecord, fresh: FreshSearch | None) -> LiveJob:
        """Begin the job's epoch, with its search if the caller has made that already."""
        cached.empty()
        cached.live = LiveJob(self._database, job, fresh)
        return cached.live

    @contextmanager
    def using(self, cached: CachedJob) -> Iterator[None]:
        """Around all work on a search, since most of what it holds is built on first use."""
        try:
            yield
        except MemoryError as error:
            cached.empty()
            raise OutOfMemory from error
        finally:
            if cached.live and cached.live.revision >= cached.weigh_at:
                cached.size = footprint(cached.live)
                cached.weigh_at = cached.live.revision * _GROWTH_TO_WEIGH
                self._make_room()

    def forget(self, job_id: str) -> None:
        with self._lock:
            self._jobs.pop(job_id, None)
        self._make_room()
        garbage.collect()

    def _make_room(self) -> None:
        with self._lock:
            held = len(self._jobs)
            sizes = {id: cached.size for id, cached in self._jobs.items() if cached.live}
            while len(sizes) > 1 and sum(sizes.values()) > self._budget:
                oldest = next(iter(sizes))
                del sizes[oldest], self._jobs[oldest]
            metrics.LIVE_JOBS.set(len(sizes))
        if len(self._jobs) < held:
            garbage.collect()
