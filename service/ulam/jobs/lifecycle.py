"""Creating, listing, changing, pausing and deleting jobs."""

from datetime import UTC, datetime
from typing import Any

import numpy as np

from ulam.auth.access import Access, rights_of
from ulam.errors import Conflict, Invalid
from ulam.files import class_matcher, folded
from ulam.jobs import capabilities, forms, naming
from ulam.jobs.labelling.rounds import refresh
from ulam.jobs.labelling.verdicts import close_enough
from ulam.jobs.live import ENGINE_SETTINGS, new_engine
from ulam.jobs.naming import check_names
from ulam.jobs.pools.columns import Columns, load_header
from ulam.jobs.service import Service
from ulam.kinds import kind_of
from ulam.schemas.base import on_one_line
from ulam.schemas.jobs import Job, JobBrief, JobSettings
from ulam.schemas.users import User
from ulam.store import jobs, shuffles, sweeping
from ulam.store.jobs import JobRecord
from ulam.store.records import Settings

FIXED_BY_A_POOL = {"task", "match_case", "scale", "criteria"}
_OF_THE_KIND = {"task", "target", "scale", "criteria", "weights"}
_NAMING = {"prior", "costs", "retired", "gate", "focus", "group"}
_TERMS_OF_AN_AUDIT = {"retired", "metric", "tolerance", "group", "weights"}


def new_settings(given: JobSettings) -> Settings:
    by_kind = {"certify", "tolerance", "gate"}  # whose defaults depend on the other settings
    others = Settings(**given.model_dump(exclude=by_kind), tolerance=0)
    return _changed(others, given.model_dump(include=by_kind))


def create_job(service: Service, caller: User, given: JobSettings) -> Job:
    settings = new_settings(given)
    _check_without_pool(settings)
    check_settings(settings)
    _check_new_names(settings, settings.changed(name="", classes=None))
    with service.database.write() as connection:
        return view(jobs.insert(connection, caller.id, _with_its_classes(settings)))


def list_jobs(service: Service, caller: User) -> list[Job | JobBrief]:
    found = jobs.of_user(service.database, caller.id, every=caller.role == "admin")
    return [shown(job, rights_of(caller, job.owner_id, admitted)) for job, admitted in found]


def shown(job: JobRecord, rights: set[str]) -> Job | JobBrief:
    return view(job) if "watch" in rights else JobBrief(**view(job).model_dump())


def view(job: JobRecord) -> Job:
    outline, kind = None if job.is_draft else job.outline, capabilities.kind(job.settings)
    return Job(
        output_count=len(kind.outputs),
        form=forms.form_of(job.settings),
        score=naming.score_of(job.settings),
        **job.settings.model_dump(),
        id=job.id,
        state=job.state,
        reason=job.summary.reason,
        verdict=job.summary.verdict and job.summary.verdict.model_dump(),
        goal=close_enough(job),
        owner=job.owner_id,
        items=outline.items if outline else 0,
        hypotheses=outline.hypotheses if outline else 0,
        outputs=(outline.outputs or None) if outline else None,
        output_columns=[column for column, _ in kind.outputs],
        can=capabilities.offered(job),
        cannot=capabilities.refusals(job),
        features=outline.features if outline else [],
        has_text=outline.has_text if outline else False,
        answers=job.summary.answers,
        created_at=datetime.fromtimestamp(job.created_at, UTC),
    )


def change_settings(service: Service, access: Access, changes: dict[str, Any]) -> Job:
    old = access.job.settings
    _check_task_stays(access.job, changes)
    changes = _following_the_task(old, changes) | changes
    check_settings(_changed(old, changes))
    if changes.keys() & _NAMING:
        _check_names(service, access.job, _changed(old, changes))
    with service.database.write() as connection:
        job = jobs.load(connection, access.job.id, lock=True)
        _check_task_stays(job, changes)
        new = _changed(job.settings, changes)
        if job.settings != access.job.settings:
            check_settings(new)  # two changes may each be sound alone
        new = _with_its_classes(new)
        _check_new_names(new, job.settings)
        changed = {name for name, value in new if value != getattr(job.settings, name)}
        values: dict[str, Any] = {"settings": new}
        if "classes" in changed and not job.is_draft:
            _check_classes_only_grow(job.classes, new.classes or [])
            jobs.void_shuffle(connection, job.id)
            values["outline"] = job.outline.model_copy(update={"classes_inferred": False})
        if changed & _TERMS_OF_AN_AUDIT and job.audits:  # or they could be tried until one suits
            jobs.void_shuffle(connection, job.id)
        elif new.certify:
            shuffles.count_audit(connection, job)
        # Only a strategy that plans around the budget believes anything else when it changes.
        if changed & ENGINE_SETTINGS or ("budget" in changed and new.strategy == "agnostic"):
            jobs.start_epoch(connection, job, **values)
        elif "confidence" in changed:
            jobs.revise(connection, job, **values, claim=None)
        elif changed:
            jobs.revise(connection, job, **values)
    return view(refresh(service, job.id))


def _following_the_task(old: Settings, changes: dict[str, Any]) -> dict[str, Any]:
    """What a draft had for its old task or scale, and that goes back to its default with them."""
    asked = {name: changes.get(name, getattr(old, name)) for name in ("task", "scale", "criteria")}
    if asked == old.model_dump(include=set(asked)):
        return {}
    kind, usual = capabilities.kind(old), JobSettings()
    stale = {"classes"} if kind.classes else set()
    stale |= {"tolerance"} if old.tolerance == kind.tolerance else set()
    stale |= set() if asked["criteria"] else {"weights"}
    stale |= {*kind.settings} - {*kind_of(asked["task"]).settings}
    return usual.model_dump(include=stale)


def _changed(settings: Settings, changes: dict[str, Any]) -> Settings:
    """Until someone chooses, `certify` is on wherever the other settings allow an audit."""
    plain = {name: value for name, value in changes.items() if name in _OF_THE_KIND}
    usual = capabilities.kind(settings.changed(**plain)).tolerance
    if changes.get("tolerance", usual) is None:
        changes = changes | {"tolerance": usual}
    if (gate := changes.get("gate")) and gate.get("margin") is None:
        changes = changes | {"gate": gate | {"margin": usual}}
    if "certify" in changes:
        chosen = changes["certify"]
        changes = changes | {"certify": bool(chosen), "certify_by_default": chosen is None}
    if (new := settings.changed(**changes)).certify_by_default:
        refused = capabilities.kind(new).refusals(new.strategy, new.metric, len(new.classes or ()))
        new.certify = "certify" not in refused
    return new


def set_paused(service: Service, access: Access, paused: bool) -> Job:
    with service.database.write() as connection:
        job = jobs.load(connection, access.job.id, lock=True)
        job.check_started()
        jobs.revise(connection, job, paused=paused)
    return view(refresh(service, job.id))


def delete_job(service: Service, access: Access) -> None:
    sweeping.delete_job(service.database, access.job.id)
    service.cache.forget(access.job.id)
    service.events.publish(access.job.id)


def check_settings(settings: Settings) -> None:
    """Refuse now what the search would refuse once the pool has come."""
    settings = _with_its_classes(settings)
    unnamed = settings.changed(prior=None, retired=[], costs=settings.costs and {"a": 1})
    try:
        class_matcher(settings.classes or [])
        engine = new_engine(unnamed, Columns.of_predictions(["a", "b"], np.array([[0, 1]])))
        if settings.gate:
            engine.require("gate")
            engine.population.on(settings.gate.criterion)
        forms.form_of(settings)
    except ValueError as error:
        raise Invalid(str(error)) from error


def _check_names(service: Service, job: JobRecord, new: Settings) -> None:
    if job.is_draft:
        _check_without_pool(new)
    else:
        hypotheses = load_header(service.database, job.outline.arrays).hypotheses
        check_names(service.database, job, new, hypotheses)


def _check_without_pool(settings: Settings) -> None:
    if settings.retired or settings.gate or settings.focus:
        raise Invalid("retired, gate and focus can be set only once the job has a pool.")


def _with_its_classes(settings: Settings) -> Settings:
    """Some kinds have the same answers in every job."""
    fixed = list(capabilities.kind(settings).classes)
    if fixed and settings.classes and sorted(map(folded, settings.classes)) != sorted(fixed):
        answers = " and ".join([", ".join(fixed[:-1]), fixed[-1]])
        raise Invalid(f"classes: those of a {settings.task} job are {answers}. Leave them out.")
    return settings.changed(classes=fixed) if fixed else settings


def _check_task_stays(job: JobRecord, changes: dict[str, Any]) -> None:
    for name in () if job.is_draft else changes.keys() & FIXED_BY_A_POOL:
        if changes[name] != getattr(job.settings, name):
            raise Conflict(f"{name}: it cannot change once a job has a pool. Create another job.")


def _check_new_names(new: Settings, old: Settings) -> None:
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
