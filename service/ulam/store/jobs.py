"""A job's row, and the lock that every change to a job takes."""

import time
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from pydantic import BaseModel
from sqlalchemy import bindparam, select

from ulam.errors import Conflict, NotFound, Unavailable
from ulam.schemas.choices import State
from ulam.store import schema
from ulam.store.database import Connection, Readable, fetch, new_id, writer_released
from ulam.store.records import Claim, Outline, Settings, Summary
from ulam.store.schema import jobs, members

VISIBLE = jobs.c.hidden_until.is_(None)
_SECONDS_UNTIL_A_HOLD_IS_STUCK = 60  # each of its transactions renews it
_JOB = select(jobs).where(jobs.c.id == bindparam("job"), VISIBLE)
_LOCKED_JOB = _JOB.with_for_update(key_share=True)  # on SQLite the transaction is the lock
_UPDATE = jobs.update().where(jobs.c.id == bindparam("job"))


@dataclass
class JobRecord:
    """The columns of `jobs`, in order. JSON is parsed on demand, as most requests need little."""

    id: str
    owner_id: str
    created_at: float
    settings_json: str
    paused: bool
    outline_json: str | None
    note_width: int | None
    revision: int
    epoch: int
    summary_json: str
    summary_revision: int
    claim_json: str | None
    exhausted: bool
    recheck_at: float | None
    trained_items: int
    trained_on: str | None
    shuffle: int | None
    audits: int
    convergence: str | None
    held_at: float | None
    hidden_until: float | None

    @cached_property
    def settings(self) -> Settings:
        return Settings.model_validate_json(self.settings_json)

    @cached_property
    def summary(self) -> Summary:
        return Summary.model_validate_json(self.summary_json)

    @cached_property
    def claim(self) -> Claim | None:
        return Claim.model_validate_json(self.claim_json) if self.claim_json else None

    @cached_property
    def outline(self) -> Outline:
        return Outline.model_validate_json(self.check_started())

    def check_started(self) -> str:
        if self.outline_json is None:
            raise Conflict("This job has no pool yet. Upload one first.")
        return self.outline_json

    def budget_spent(self, answers: int) -> bool:
        return self.settings.budget is not None and answers >= self.settings.budget

    @property
    def is_draft(self) -> bool:
        return self.outline_json is None

    @property
    def classes(self) -> list[str]:
        return self.settings.classes or []

    @property
    def state(self) -> State:
        return "paused" if self.paused else self.summary.state


def no_such_job(job_id: str) -> NotFound:
    return NotFound(f"There is no job {job_id!r}, or you are not a member of it.")


def load(source: Readable, job_id: str, *, lock: bool = False) -> JobRecord:
    """Take the lock before writing anything: waiting for a job that is held commits."""
    job = peek(source, job_id, lock=lock)
    while lock and job.held_at is not None:
        assert isinstance(source, Connection)
        with writer_released(source):
            while (held_at := peek(source, job_id).held_at) is not None:
                if time.time() > held_at + _SECONDS_UNTIL_A_HOLD_IS_STUCK:
                    raise Unavailable("The job is still busy with an import. Try again shortly.")
                time.sleep(0.05)
        job = peek(source, job_id, lock=True)
    return job


def peek(source: Readable, job_id: str, *, lock: bool = False) -> JobRecord:
    """As `load`, whether or not the job is held."""
    for row in fetch(source, _LOCKED_JOB if lock else _JOB, job=job_id):
        return JobRecord(*row)
    raise no_such_job(job_id)


def of_user(source: Readable, user_id: str, *, every: bool) -> list[tuple[JobRecord, bool]]:
    """Those that they own or are in, or else `every` job, each with whether they are admitted."""
    membership = (members.c.job_id == jobs.c.id) & (members.c.user_id == user_id)
    chosen = select(members.c.admitted, jobs).select_from(jobs).outerjoin(members, membership)
    if not every:
        chosen = chosen.where((jobs.c.owner_id == user_id) | members.c.admitted)
    rows = fetch(source, chosen.where(VISIBLE).order_by(jobs.c.created_at.desc()))
    return [(JobRecord(*job), bool(admitted)) for admitted, *job in rows]


def lagging(source: Readable) -> set[tuple[str, int]]:
    """The jobs whose summary is out of date, each with the revision that it has got to."""
    behind = (jobs.c.summary_revision < jobs.c.revision) & jobs.c.outline.is_not(None) & VISIBLE
    return set(map(tuple, fetch(source, select(jobs.c.id, jobs.c.summary_revision).where(behind))))


def due_for_recheck(source: Readable) -> set[str]:
    due = select(jobs.c.id).where(jobs.c.recheck_at < time.time(), VISIBLE)
    return {row.id for row in fetch(source, due)}


def held_since(source: Readable, before: float) -> list[str]:
    return [row.id for row in fetch(source, select(jobs.c.id).where(jobs.c.held_at < before))]


def insert(connection: Connection, owner_id: str, settings: Settings) -> JobRecord:
    values = _as_stored(settings=settings, summary=Summary(state="draft"))
    new = jobs.insert().values(id=new_id(), owner_id=owner_id, created_at=time.time(), **values)
    return load(connection, connection.execute(new.returning(jobs.c.id)).scalar_one())


def update(connection: Connection, job_id: str, **values: Any) -> None:
    connection.execute(_UPDATE, _as_stored(job=job_id, **values))


def revise(connection: Connection, job: JobRecord, **values: Any) -> None:
    """Change a locked job in a way that leaves its summary out of date."""
    update(connection, job.id, revision=job.revision + 1, **values)


def start_epoch(connection: Connection, job: JobRecord, **values: Any) -> None:
    """Change a locked job so that its search is rebuilt, and has to earn its claim again."""
    revise(connection, job, epoch=job.epoch + 1, claim=None, **values)


def void_shuffle(connection: Connection, job_id: str) -> None:
    """For a new epoch in which the hypotheses, the terms or the labels that count are others."""
    update(connection, job_id, shuffle=None)


def forget_queries(connection: Connection, job_id: str) -> None:
    """Drop all that refers to the items of a pool that is being replaced."""
    logs = schema.answers, schema.leases, schema.asks, schema.queries
    for table in (*logs, schema.history, schema.certificates):
        connection.execute(table.delete().where(table.c.job_id == job_id))


def hide(connection: Connection, job_id: str, *, until: float) -> None:
    update(connection, job_id, hidden_until=until)


def give_up_if_hidden(connection: Connection, job_id: str) -> None:
    """A commit that seemed to fail may have revealed it after all."""
    connection.execute(jobs.update().where(jobs.c.id == job_id, ~VISIBLE).values(hidden_until=0))


def reveal(connection: Connection, job_id: str) -> None:
    unswept = jobs.update().where(jobs.c.id == job_id, jobs.c.hidden_until > time.time())
    if not connection.execute(unswept.values(hidden_until=None)).rowcount:
        raise Unavailable("Storing the job took too long. Upload it again.")


def _as_stored(**values: Any) -> dict[str, Any]:
    return {
        name: value.model_dump_json() if isinstance(value, BaseModel) else value
        for name, value in values.items()
    }
