"""Creating, listing, changing, pausing and deleting jobs."""

from datetime import UTC, datetime
from typing import Any

import numpy as np

from ulam.auth.access import Access, rights_of
from ulam.errors import Conflict, Invalid
from ulam.files import class_matcher, folded
from ulam.jobs.labelling.owed import marked_if_behind, up_to_date
from ulam.jobs.labelling.rounds import refresh
from ulam.jobs.live import new_search
from ulam.jobs.naming import check_names
from ulam.jobs.pools.columns import load_header
from ulam.jobs.service import Service
from ulam.schemas.base import on_one_line
from ulam.schemas.jobs import SEARCH_SETTINGS, Job, JobBrief, JobSettings
from ulam.schemas.users import User
from ulam.search.validation import BY_POSTERIOR, NO_AUDIT, auditable
from ulam.store import jobs, parts, shuffles
from ulam.store.jobs import JobRecord

VERDICTS = ["wrong", "right"]  # the classes of a grade job
_NAMING = {"prior", "costs", "retired", "gate", "focus"}


def create_job(service: Service, caller: User, settings: JobSettings) -> Job:
    _check_without_pool(settings)
    check_settings(settings)
    _check_new_names(settings, JobSettings())
    with service.database.write() as connection:
        return view(jobs.insert(connection, caller.id, _with_verdicts(settings)))


def list_jobs(service: Service, caller: User) -> list[Job | JobBrief]:
    found = jobs.of_user(service.database, caller.id, every=caller.role == "admin")
    return [
        shown(_as_listed(service, job), rights_of(caller, job.owner_id, admitted))
        for job, admitted in found
    ]


def _as_listed(service: Service, job: JobRecord) -> JobRecord:
    """A list is not worth loading a pool for."""
    return up_to_date(service, job) if service.cache.holds(job.id) else marked_if_behind(job)


def shown(job: JobRecord, rights: set[str]) -> Job | JobBrief:
    return view(job) if "watch" in rights else JobBrief(**view(job).model_dump())


def view(job: JobRecord) -> Job:
    outline = None if job.is_draft else job.outline
    return Job(
        **job.settings.model_dump(),
        id=job.id,
        state=job.state,
        reason=job.summary.reason,
        verdict=job.summary.verdict,
        owner=job.owner_id,
        items=outline.items if outline else 0,
        hypotheses=outline.hypotheses if outline else 0,
        outputs=outline.outputs if outline and job.grades else None,
        features=outline.features if outline else [],
        has_text=outline.has_text if outline else False,
        answers=job.summary.answers,
        created_at=datetime.fromtimestamp(job.created_at, UTC),
    )


def change_settings(service: Service, access: Access, changes: dict[str, Any]) -> Job:
    if changes.get("task", "grade") != "grade" and access.job.grades:
        changes = {"classes": None, **changes}
    _check_task_stays(access.job, changes)
    check_settings(access.job.settings.model_copy(update=changes))
    if changes.keys() & _NAMING:
        _check_names(service, access.job, access.job.settings.model_copy(update=changes))
    with service.database.write() as connection:
        job = jobs.load(connection, access.job.id, lock=True)
        _check_task_stays(job, changes)
        new = job.settings.model_copy(update=changes)
        if job.settings != access.job.settings:
            check_settings(new)  # two changes may each be sound alone
        new = _with_verdicts(new)
        _check_new_names(new, job.settings)
        changed = {name for name in changes if getattr(new, name) != getattr(job.settings, name)}
        values: dict[str, Any] = {"settings": new}
        if "classes" in changed and not job.is_draft:
            _check_classes_only_grow(job.classes, new.classes or [])
            jobs.void_shuffle(connection, job.id)
            values["outline"] = job.outline.model_copy(update={"classes_inferred": False})
        if "retired" in changed and job.audits:  # or a rival could go for being hard to beat
            jobs.void_shuffle(connection, job.id)
        elif new.certify:
            shuffles.count_audit(connection, job)
        # Only a strategy that plans around the budget believes anything else when it changes.
        if changed & SEARCH_SETTINGS or ("budget" in changed and new.strategy == "agnostic"):
            jobs.start_epoch(connection, job, **values)
        elif "confidence" in changed:
            jobs.revise(connection, job, **values, claim=None)
        elif changed:
            jobs.revise(connection, job, **values)
    return view(refresh(service, job.id))


def set_paused(service: Service, access: Access, paused: bool) -> Job:
    with service.database.write() as connection:
        job = jobs.load(connection, access.job.id, lock=True)
        job.check_started()
        jobs.revise(connection, job, paused=paused)
    return view(refresh(service, job.id))


def delete_job(service: Service, access: Access) -> None:
    with service.database.write() as connection:
        job = jobs.load(connection, access.job.id, lock=True)
        parts.detach(connection, job.id, grace=0)
        jobs.delete(connection, job.id)
    service.cache.forget(job.id)
    service.events.publish(job.id)
    parts.sweep(service.database)


def check_settings(settings: JobSettings) -> None:
    """Refuse now what the search would refuse once the pool has come."""
    if settings.task == "grade":
        _check_gradable(settings)
    try:
        class_matcher(settings.classes or [])
        unnamed: dict[str, Any] = {
            "prior": None,
            "retired": [],
            "costs": settings.costs and {"a": 1},
        }
        pool, n_classes = np.array([[0, 1]], np.int8), max(len(settings.classes or ()), 2)
        search = new_search(
            settings.model_copy(update=unnamed), pool, ["a", "b"], n_classes=n_classes
        )
        if settings.gate and not auditable(search.settings.metric):
            raise ValueError(f"gate cannot go with this metric: {NO_AUDIT}")
    except ValueError as error:
        raise Invalid(str(error)) from error


def _check_names(service: Service, job: JobRecord, new: JobSettings) -> None:
    if job.is_draft:
        _check_without_pool(new)
    else:
        hypotheses = load_header(service.database, job.outline.arrays).hypotheses
        check_names(service.database, job, new, hypotheses)


def _check_without_pool(settings: JobSettings) -> None:
    if settings.retired or settings.gate or settings.focus:
        raise Invalid("retired, gate and focus can be set only once the job has a pool.")


def _check_gradable(settings: JobSettings) -> None:
    if settings.classes and sorted(map(folded, settings.classes)) != sorted(VERDICTS):
        raise Invalid("classes: those of a grade job are wrong and right. Leave them out.")
    if settings.target != "best":
        raise Invalid("target: a grade job looks for the best hypothesis, so it cannot be exact.")
    if settings.strategy not in BY_POSTERIOR:
        raise Invalid(
            f"strategy: {settings.strategy} takes one label of an item to be right, and so cannot "
            "grade. Use modified-ngbs or random."
        )


def _with_verdicts(settings: JobSettings) -> JobSettings:
    return settings.model_copy(update={"classes": VERDICTS} if settings.task == "grade" else {})


def _check_task_stays(job: JobRecord, changes: dict[str, Any]) -> None:
    for name in () if job.is_draft else changes.keys() & {"task", "match_case"}:
        if changes[name] != getattr(job.settings, name):
            raise Conflict(f"{name}: it cannot change once a job has a pool. Create another job.")


def _check_new_names(new: JobSettings, old: JobSettings) -> None:
    given = {
        "name": {new.name} - {old.name},
        "classes": {*(new.classes or ())} - {*(old.classes or ())},
    }
    for setting, names in given.items():
        try:
            for name in names:
                on_one_line(name)
        except ValueError as error:
            raise Invalid(f"{setting}: {error}.") from error


def _check_classes_only_grow(old: list[str], new: list[str]) -> None:
    if new[: len(old)] != old:
        raise Conflict(
            "classes: once a job has a pool, classes can only be added at the end of the list, "
            f"which is now {', '.join(old)}."
        )
