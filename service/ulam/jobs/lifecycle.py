"""Creating, listing, changing, pausing and deleting jobs."""

import time
from typing import Any

import numpy as np
from sqlalchemy import Connection, and_, delete, insert, or_, select

from ulam.errors import Conflict, Invalid
from ulam.files.labels import class_matcher
from ulam.jobs import rounds
from ulam.jobs.access import Access, rights_of
from ulam.jobs.live import SEARCH_SETTINGS, new_search
from ulam.jobs.pool import load_header, prior_weights
from ulam.jobs.records import JobRecord, load_job, new_id, revise_job, start_epoch
from ulam.jobs.service import Service
from ulam.schemas.jobs import Job, JobBrief, JobSettings
from ulam.schemas.reports import Convergence
from ulam.schemas.users import User
from ulam.store import parts
from ulam.store.schema import jobs, members


def create_job(service: Service, caller: User, settings: JobSettings) -> Job:
    check_settings(settings)
    with service.database.write() as connection:
        return insert_job(connection, caller, settings).view()


def insert_job(connection: Connection, owner: User, settings: JobSettings) -> JobRecord:
    job_id = new_id()
    connection.execute(
        insert(jobs).values(
            id=job_id,
            owner_id=owner.id,
            created_at=time.time(),
            settings=settings.model_dump_json(),
            summary=Convergence(state="draft").model_dump_json(),
        )
    )
    return load_job(connection, job_id)


def list_jobs(service: Service, caller: User) -> list[Job | JobBrief]:
    membership = and_(members.c.job_id == jobs.c.id, members.c.user_id == caller.id)
    chosen = select(jobs, members.c.admitted).outerjoin(members, membership)
    if caller.role != "admin":
        chosen = chosen.where(or_(jobs.c.owner_id == caller.id, members.c.admitted))
    with service.database.read() as connection:
        rows = connection.execute(chosen.order_by(jobs.c.created_at.desc())).all()
    return [shown(JobRecord(row), rights_of(caller, row.owner_id, row.admitted)) for row in rows]


def shown(job: JobRecord, rights: set[str]) -> Job | JobBrief:
    return job.view() if "watch" in rights else job.brief()


def change_settings(service: Service, access: Access, changes: dict[str, Any]) -> Job:
    check_settings(access.job.settings.model_copy(update=changes))
    if changes.get("prior") and not access.job.is_draft:
        with service.database.read() as connection:
            prior_weights(changes["prior"], load_header(connection, access.job.outline).hypotheses)
    with service.database.write() as connection:
        job = load_job(connection, access.job.id, lock=True)
        new = job.settings.model_copy(update=changes)
        changed = {name for name in changes if getattr(new, name) != getattr(job.settings, name)}
        values: dict[str, Any] = {"settings": new.model_dump_json()}
        if "classes" in changed and not job.is_draft:
            _check_classes_only_grow(job.classes, new.classes or [])
            chosen = job.outline.model_copy(update={"classes_inferred": False})
            values["outline"] = chosen.model_dump_json()
        # Only a strategy that plans around the budget believes anything else when it changes.
        if changed & SEARCH_SETTINGS or ("budget" in changed and new.strategy == "agnostic"):
            start_epoch(connection, job, **values)
        elif "confidence" in changed:
            revise_job(connection, job, **values, claim=None)
        elif changed:
            revise_job(connection, job, **values)
    return rounds.refresh(service, job.id).view()


def set_paused(service: Service, access: Access, paused: bool) -> Job:
    with service.database.write() as connection:
        job = load_job(connection, access.job.id, lock=True)
        job.check_started()
        revise_job(connection, job, paused=paused)
    return rounds.refresh(service, job.id).view()


def delete_job(service: Service, access: Access) -> None:
    with service.database.write() as connection:
        job = load_job(connection, access.job.id, lock=True)
        parts.detach(connection, job.id, grace=0)
        connection.execute(delete(jobs).where(jobs.c.id == job.id))
    service.desks.forget(job.id)
    service.events.publish(job.id)
    parts.sweep(service.database)


def check_settings(settings: JobSettings) -> None:
    """Refuse now what the search would refuse once the pool has come."""
    try:
        class_matcher(settings.classes or [])
        new_search(settings, np.eye(2, dtype=np.int8), n_classes=2)
    except ValueError as error:
        raise Invalid(str(error)) from error


def _check_classes_only_grow(old: list[str], new: list[str]) -> None:
    if new[: len(old)] != old:
        raise Conflict(
            "classes: once a job has a pool, classes can only be added at the end of the list, "
            f"which is now {', '.join(old)}."
        )
