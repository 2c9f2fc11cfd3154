"""A job's shuffles, and the count of those that were audited."""

from sqlalchemy import func, select

from ulam.store import jobs
from ulam.store.database import Connection, Readable, fetch
from ulam.store.jobs import JobRecord
from ulam.store.schema import shuffles


def load(source: Readable, job: JobRecord) -> str:
    """The current one, as JSON."""
    return str(_current(source, job, "data"))


def latest(source: Readable, job: JobRecord) -> str | None:
    """The last one drawn, though it may be void."""
    newest = select(shuffles.c.data).where(shuffles.c.job_id == job.id)
    found = fetch(source, newest.order_by(shuffles.c.revision.desc()).limit(1))
    return str(found[0][0]) if found else None


def add(connection: Connection, job: JobRecord, attempt: int, data: str) -> None:
    """Make this the current one, at the next revision of a locked job."""
    job.shuffle = job.revision + 1
    row = {"job_id": job.id, "revision": job.shuffle, "attempt": attempt, "data": data}
    connection.execute(shuffles.insert(), row)
    jobs.revise(connection, job, shuffle=job.shuffle)
    if job.settings.certify:
        count_audit(connection, job)


def amend(connection: Connection, job: JobRecord, data: str) -> None:
    """Rewrite the latest one."""
    own = shuffles.c.job_id == job.id
    last = connection.scalar(select(func.max(shuffles.c.revision)).where(own))
    connection.execute(shuffles.update().where(own, shuffles.c.revision == last).values(data=data))


def count_audit(connection: Connection, job: JobRecord) -> None:
    """The current shuffle, if there is one, has spent its part of the risk for good."""
    if job.shuffle is not None:
        jobs.update(connection, job.id, audits=_current(connection, job, "attempt"))


def _current(source: Readable, job: JobRecord, column: str) -> object:
    current = (shuffles.c.job_id == job.id) & (shuffles.c.revision == job.shuffle)
    for (value,) in fetch(source, select(shuffles.c[column]).where(current)):
        return value
    raise jobs.no_such_job(job.id)
