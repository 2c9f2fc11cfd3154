"""What no request is sure to do: finishing the work of a process that died, and tidying up."""

import logging
import time

from sqlalchemy import func, insert, select

from ulam import metrics
from ulam.errors import NotFound, Unavailable
from ulam.jobs import rounds
from ulam.jobs.service import Service
from ulam.store import parts
from ulam.store.schema import jobs, models
from ulam.store.schema import parts as parts_table

log = logging.getLogger(__name__)


class Upkeep:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._lagging: set[tuple[str, int]] = set()

    def __call__(self) -> None:
        self._refresh_forsaken_summaries()
        parts.sweep(self._service.database)
        self._count_models()

    def _refresh_forsaken_summaries(self) -> None:
        """A summary that lags twice running, at the same place, has no request attending to it."""
        lagging = select(jobs.c.id, jobs.c.summary_revision).where(
            jobs.c.summary_revision < jobs.c.revision, jobs.c.outline.is_not(None)
        )
        with self._service.database.read() as connection:
            now = {(row.id, row.summary_revision) for row in connection.execute(lagging)}
            due = set(connection.scalars(select(jobs.c.id).where(jobs.c.recheck_at < time.time())))
        forsaken, self._lagging = now & self._lagging, now
        for job_id in due | {job_id for job_id, _ in forsaken}:
            try:
                rounds.refresh(self._service, job_id)
            except (NotFound, Unavailable):
                continue
            except Exception:
                log.exception("Job %s could not be refreshed", job_id)

    def _count_models(self) -> None:
        latest = select(models.c.seconds).where(models.c.finished_at.is_not(None))
        with self._service.database.read() as connection:
            rows = connection.execute(select(models.c.state, func.count()).group_by(models.c.state))
            counts = dict(rows.all())
            seconds = connection.scalar(latest.order_by(models.c.finished_at.desc()).limit(1))
        for state in ("queued", "training", "ready", "failed"):
            metrics.MODELS.labels(state=state).set(counts.get(state, 0))
        metrics.TRAINING_SECONDS.set(seconds or 0)


def check_database(service: Service) -> None:
    """Raises `Unavailable` unless the database answers and, if it was full, takes a write again."""
    if service.database.was_full:
        with service.database.write() as connection:
            connection.execute(insert(parts_table).values(keep_until=0))  # the next sweep's to take
        service.database.was_full = False
    with service.database.read() as connection:
        connection.execute(select(jobs.c.id).limit(1))
