"""What no request is sure to do: finishing the work of a process that died, and tidying up."""

import logging
import time
from contextlib import suppress

from ulam import metrics
from ulam.errors import NotFound, Unavailable
from ulam.jobs.labelling.rounds import refresh
from ulam.jobs.service import Service
from ulam.store import asks, holding, jobs, models, sweeping
from ulam.store.database import Database

log = logging.getLogger(__name__)

_FIRST_PAUSE_SECONDS = 15
_LONGEST_PAUSE_SECONDS = 3600


def tidy(database: Database) -> None:
    """Apart from `Upkeep`, which may be waiting for a job that this frees."""
    holding.end_abandoned(database)
    sweeping.sweep(database)
    database.keep_reserve()


class Upkeep:
    def __init__(self, service: Service) -> None:
        self._service, self._database = service, service.database
        self._lagging: set[tuple[str, int]] = set()
        self._failed: dict[str, tuple[float, float]] = {}  # by job: its pause, and since when

    def __call__(self) -> None:
        self._refresh_forsaken_summaries()
        self._expire_leases()
        self._count_models()

    def _refresh_forsaken_summaries(self) -> None:
        """A summary that lags twice running, at the same place, has no request attending to it."""
        lagging = jobs.lagging(self._database)
        forsaken, self._lagging = lagging & self._lagging, lagging
        due = {job_id for job_id, _ in forsaken} | jobs.due_for_recheck(self._database)
        self._failed = {id: failure for id, failure in self._failed.items() if id in due}
        for job_id in due:
            self._refresh(job_id)

    def _refresh(self, job_id: str) -> None:
        """A job that fails may do so slowly and for good, so it is tried ever more seldom."""
        pause, failed_at = self._failed.get(job_id, (0, 0))
        if time.monotonic() < failed_at + pause:
            return
        try:
            refresh(self._service, job_id)
        except Exception as error:
            if isinstance(error, NotFound) or type(error) is Unavailable:
                return  # not this job's fault
            pause = min(max(4 * pause, _FIRST_PAUSE_SECONDS), _LONGEST_PAUSE_SECONDS)
            self._failed[job_id] = pause, time.monotonic()
            log.exception("Job %s could not be refreshed, and is left for %d s", job_id, pause)

    def _expire_leases(self) -> None:
        for job_id in asks.jobs_with_expired_leases(self._database):
            with suppress(NotFound), self._database.write() as connection:
                asks.expire(connection, jobs.load(connection, job_id, lock=True))

    def _count_models(self) -> None:
        counts = models.count_by_state(self._database)
        for state in ("queued", "training", "ready", "failed"):
            metrics.MODELS.labels(state=state).set(counts.get(state, 0))
        metrics.TRAINING_SECONDS.set(models.latest_seconds(self._database))
