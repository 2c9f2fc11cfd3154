"""A job's row, parsed, and the lock that every change to a job takes."""

import secrets
from datetime import UTC, datetime
from functools import cached_property
from typing import Any

from pydantic import BaseModel
from sqlalchemy import Connection, Row, bindparam, select, update

from ulam.errors import Conflict, NotFound
from ulam.schemas.jobs import Job, JobBrief, JobSettings, State
from ulam.schemas.reports import Claim, Convergence
from ulam.store.schema import jobs

_JOB = select(jobs).where(jobs.c.id == bindparam("job"))
_LOCKED_JOB = _JOB.with_for_update(key_share=True)  # on SQLite the transaction is the lock
_UPDATE_JOB = update(jobs).where(jobs.c.id == bindparam("job"))


class Outline(BaseModel):
    """What is known of a pool without loading it."""

    arrays: int  # the part that holds them
    items: int
    hypotheses: int
    features: list[str]
    has_text: bool
    classes_inferred: bool
    uploads: list[str]  # digests of the files that its items came from, the first file first

    @property
    def has_inputs(self) -> bool:
        return self.has_text or bool(self.features)


class JobRecord:
    """Parses the JSON columns on demand, since most requests need few of them."""

    def __init__(self, row: Row[*tuple[Any, ...]]) -> None:
        self.row = row
        self.id: str = row.id
        self.revision: int = row.revision
        self.epoch: int = row.epoch

    @cached_property
    def settings(self) -> JobSettings:
        return JobSettings.model_validate_json(self.row.settings)

    @cached_property
    def summary(self) -> Convergence:
        return Convergence.model_validate_json(self.row.summary)

    @cached_property
    def claim(self) -> Claim | None:
        return Claim.model_validate_json(self.row.claim) if self.row.claim else None

    @property
    def is_draft(self) -> bool:
        return self.row.outline is None

    def check_started(self) -> None:
        if self.is_draft:
            raise Conflict("This job has no pool yet. Upload one first.")

    @cached_property
    def outline(self) -> Outline:
        self.check_started()
        return Outline.model_validate_json(self.row.outline)

    @property
    def classes(self) -> list[str]:
        return self.settings.classes or []

    @property
    def state(self) -> State:
        return "paused" if self.row.paused else self.summary.state

    def brief(self) -> JobBrief:
        shown = self.settings.model_dump(include={"name", "instructions", "classes"})
        return JobBrief(id=self.id, state=self.state, **shown)

    def view(self) -> Job:
        outline = None if self.is_draft else self.outline
        return Job(
            **self.settings.model_dump(),
            id=self.id,
            state=self.state,
            reason=self.summary.reason,
            owner=self.row.owner_id,
            items=outline.items if outline else 0,
            hypotheses=outline.hypotheses if outline else 0,
            features=outline.features if outline else [],
            has_text=outline.has_text if outline else False,
            answers=self.summary.answers,
            created_at=moment(self.row.created_at),
        )


def new_id() -> str:
    return secrets.token_hex(8)


def moment(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)


def no_such_job(job_id: str) -> NotFound:
    return NotFound(f"There is no job {job_id!r}, or you are not a member of it.")


def load_job(connection: Connection, job_id: str, *, lock: bool = False) -> JobRecord:
    row = connection.execute(_LOCKED_JOB if lock else _JOB, {"job": job_id}).first()
    if row is None:
        raise no_such_job(job_id)
    return JobRecord(row)


def update_job(connection: Connection, job_id: str, **values: Any) -> None:
    connection.execute(_UPDATE_JOB, {"job": job_id, **values})


def revise_job(connection: Connection, job: JobRecord, **values: Any) -> None:
    """Change a locked job in a way that leaves its summary out of date."""
    update_job(connection, job.id, revision=job.revision + 1, **values)


def start_epoch(connection: Connection, job: JobRecord, **values: Any) -> None:
    """Change a locked job so that its search is rebuilt, and has to earn its claim again."""
    revise_job(connection, job, **{"epoch": job.epoch + 1, "claim": None, **values})
