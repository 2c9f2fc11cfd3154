"""Drawing the one random order that a job's audit, measurement and fair sample all read."""

import secrets
from dataclasses import replace

from ulam.claims.shuffle import Shuffle
from ulam.jobs.labelling.progress import aims
from ulam.jobs.live import LiveJob
from ulam.schemas.reports import Convergence
from ulam.store import jobs, shuffles
from ulam.store.database import Connection, Database, Readable
from ulam.store.jobs import JobRecord


def shuffle_due(job: JobRecord, live: LiveJob, summary: Convergence) -> bool:
    if job.shuffle is not None:
        return False
    asked_for = bool(job.settings.gate or job.settings.spot_checks)
    return asked_for or live.engine.shuffle_due or aims(live, job, summary) == ["teach"]


def commit_shuffle(database: Database, job: JobRecord, live: LiveJob) -> None:
    """Of replicas that race, the first wins. The job's `seed` has no say, as users choose it."""
    shuffle = live.engine.new_shuffle(secrets.token_hex(16), attempt=job.audits + 1)
    if last := latest_shuffle(database, job):
        shuffle = shuffle.following(last)
    data = shuffle.to_json()
    with database.write() as connection:
        locked = jobs.load(connection, job.id, lock=True)
        if locked.shuffle is None and locked.epoch == job.epoch:
            shuffles.add(connection, locked, shuffle.attempt, data)


def latest_shuffle(source: Readable, job: JobRecord) -> Shuffle | None:
    """The last one drawn, though it may be void."""
    return Shuffle.from_json(data) if (data := shuffles.latest(source, job)) else None


def count_retry(connection: Connection, job: JobRecord) -> None:
    """Charge every gate for a choice of whose answers count. The next shuffle inherits it."""
    if last := latest_shuffle(connection, job):
        shuffles.amend(connection, job, replace(last, retries=last.retries + 1).to_json())
