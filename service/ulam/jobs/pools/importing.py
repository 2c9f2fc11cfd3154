"""Putting a pool into a job, and adding items or hypotheses to it."""

import hashlib
from dataclasses import replace

import numpy as np

from ulam import files
from ulam.auth.access import Access
from ulam.errors import Invalid
from ulam.jobs import capabilities
from ulam.jobs.groups import check_group, undeclared
from ulam.jobs.labelling import progress
from ulam.jobs.lifecycle import check_settings
from ulam.jobs.pools import aligning, free_text, gold, lengthening, widening
from ulam.jobs.pools.columns import Array, Columns, Header, columns_of, load_columns, prior_weights
from ulam.jobs.pools.edits import Edit, apply, check_unanswered
from ulam.jobs.pools.previews import Sources, check_shown, for_task
from ulam.jobs.service import Service
from ulam.jobs.training import own_hypotheses
from ulam.schemas.pools import Halfspaces, PoolChange
from ulam.search.population import NEVER
from ulam.store import answers, members, parts
from ulam.store.database import Database
from ulam.store.jobs import JobRecord
from ulam.store.parts import StoredItem
from ulam.store.records import Outline
from ulam.wording import counted


def put_pool(service: Service, access: Access, sources: Sources, dry_run: bool) -> PoolChange:
    job, sources = access.job, for_task(sources, access.job.settings.task)
    inferred = job.settings.classes is None if job.is_draft else job.outline.classes_inferred
    digest = _digest(sources)
    if not job.is_draft and job.outline.uploads[:1] == [digest]:
        same = Edit(job.outline, warnings=["This file is already the job's pool."])
        if dry_run:
            same.file = files.read_pool(sources, job.classes)
        return apply(service, job, same, dry_run)
    check_unanswered(service.database, job)
    file = files.read_pool(sources, None if inferred else job.classes)
    file = free_text.with_cases_joined(job, file)
    _check_pool(file, job)
    check_group(job.settings.group, file.metadata)
    warnings = progress.too_few_hypotheses(len(file.hypotheses))
    warnings += check_shown(file, job.settings.show) + undeclared(job.settings, file.metadata or ())
    outline = Outline(
        arrays=0,
        items=len(file.ids),
        hypotheses=len(file.hypotheses),
        features=file.feature_names,
        has_text=file.texts is not None,
        classes_inferred=inferred,
        uploads=[digest],
    )
    edit = Edit(outline, columns_of(file), file, range(len(file.ids)), True, warnings)
    return apply(service, job, edit, dry_run)


def add_items(service: Service, access: Access, sources: Sources, dry_run: bool) -> PoolChange:
    job, outline = access.job, access.job.outline
    sources = for_task(sources, job.settings.task)
    digest, file = _digest(sources), files.read_pool(sources, job.classes)
    if digest in outline.uploads:
        again = Edit(outline, warnings=["This file has been added before."])
        return apply(service, job, replace(again, file=file if dry_run else None), dry_run)
    check_group(job.settings.group, file.metadata)
    before = load_columns(service.database, outline)
    if file.has_ids and not file.ids_are_index:
        stored = alike = parts.items_named(service.database, job, file.ids)
    else:
        alike = lengthening.alike(stored := _stored_items(service, job), file)
    old, file = free_text.in_common_codes(service.database, job, before, file, alike)
    own = own_hypotheses.running(service, job, old.header.hypotheses)
    file, new_rows, columns = lengthening.with_items(
        old, outline, stored, file, [*job.settings.retired, *own]
    )
    columns = own_hypotheses.on_new_items(service, own, columns, file, new_rows)
    grown = {"items": len(columns.gold), "uploads": [*outline.uploads, digest]}
    edit = Edit(outline.model_copy(update=grown), columns, file, new_rows, before=before)
    if not new_rows:
        edit = Edit(outline, file=file)
    if known := len(file.ids) - len(new_rows):
        edit.warnings.append(f"Left out {counted(known, 'row')} that the job already has.")
    return apply(service, job, edit, dry_run)


def add_gold(service: Service, access: Access, source: files.Source, dry_run: bool) -> PoolChange:
    job = access.job
    job.check_started()
    capabilities.require(job, "gold")
    old, stored = load_columns(service.database, job.outline), _stored_items(service, job)
    labels, warnings = gold.with_gold(old.gold, stored, source, job.classes)
    added = int((labels != old.gold).sum())
    columns = replace(old, gold=labels) if added else None
    edit = Edit(job.outline, columns, added_gold=added, warnings=warnings)
    return apply(service, job, edit, dry_run)


def add_hypotheses(
    service: Service, access: Access, sources: Sources, dry_run: bool, untuned: bool = False
) -> PoolChange:
    job, sources = access.job, for_task(sources, access.job.settings.task)
    before = before_a_hypothesis(service.database, job)
    file = files.read_pool(sources, job.classes, named_by_file=True)
    stored = _stored_items(service, job)
    old, file = free_text.in_common_codes(service.database, job, before, file, stored)
    new, first = aligning.aligned(file, stored, old.header.additions)
    names = file.hypotheses
    if untuned and (own := own_hypotheses.running(service, job, names)):
        raise Invalid(f"{min(own)} was trained on this job's labels, so it cannot be `untuned`.")
    absent = {name: [(0, first)] for name in names if first}
    header = Header(hypotheses=names, untuned=names * untuned, absent=absent)
    wider = widening.with_hypotheses(old, header, new.predictions, new.probabilities)
    edit = _widened(job, old, wider)
    edit = Edit(job.outline, wider) if new.judges and not edit.columns else edit
    edit.file = replace(file, answers=new.answers, warnings=new.warnings, judges=new.judges)
    edit.before = before
    return apply(service, job, edit, dry_run)


def add_own_model(
    service: Service, job: JobRecord, old: Columns, name: str, labels: Array, cost: float | None
) -> PoolChange:
    """`old` is from `before_a_hypothesis`. A `cost` joins the job's."""
    new = widening.with_hypotheses(old, Header(hypotheses=[name]), labels[:, None], {})
    edit = _widened(job, old, new)
    if edit.columns:
        edit.warnings, edit.costs = [], {} if cost is None else {name: cost}
    if (logged := job.outline.costs) and job.settings.costs == logged.amounts:
        # The setting stays the logs' to fill in, since its owner has not touched it.
        logged = logged.model_copy(update={"amounts": logged.amounts | edit.costs})
        edit.outline = edit.outline.model_copy(update={"costs": logged})
    return apply(service, job, edit, dry_run=False)


def add_halfspaces(service: Service, access: Access, added: Halfspaces) -> PoolChange:
    job = access.job
    job.check_started()
    capabilities.require(job, "halfspaces")
    old, features = before_a_hypothesis(service.database, job), job.outline.features
    columns = widening.with_halfspaces(old, features, added.halfspaces, added.untuned)
    return apply(service, job, _widened(job, old, columns), dry_run=False)


def before_a_hypothesis(database: Database, job: JobRecord) -> Columns:
    """The pool, with a note of the items whose labels the next hypothesis may have seen."""
    units = answers.units_answered(database, job.id, but_by=members.machines(database, job.id))
    columns, kind = load_columns(database, job.outline), capabilities.kind(job.settings)
    shown = [output for unit in units for output in kind.outputs_of(unit)]
    items = np.isin(columns.predictions, shown).any(1) if kind.outputs else np.array(units, int)
    return columns.seen_now(np.asarray(items))


def _stored_items(service: Service, job: JobRecord) -> list[StoredItem]:
    return list(parts.items_between(service.database, job.id, 0, job.outline.items))


def _widened(job: JobRecord, old: Columns, new: Columns) -> Edit:
    if new.header == old.header:
        return Edit(job.outline, warnings=["The job already has these hypotheses."])
    names = new.header.hypotheses
    edit = Edit(job.outline.model_copy(update={"hypotheses": len(names)}), new)
    origins, last = new.origins(), len(names) - 1
    seen = int(((origins.seen_by != NEVER) & origins.present(last)).sum())
    if seen and len(names) > job.outline.hypotheses and last not in origins.untuned:
        edit.warnings.append(
            f"The labels of {counted(seen, 'item')} came first, so they rank the new hypotheses "
            "but cannot prove them. If those were made without them, add them again as `untuned`."
        )
    return edit


def _check_pool(file: files.PoolFile, job: JobRecord) -> None:
    """Refuse a pool that no job could run on."""
    votes = file.predictions
    if len(file.hypotheses) > 1 and all(np.array_equal(votes[:, 0], column) for column in votes.T):
        case = "abstain" if votes.max() < 0 else "agree"
        raise Invalid(
            f"All {len(file.hypotheses)} hypotheses {case} on every item, "
            "so no answer could tell them apart."
        )
    if not (file.hypotheses or file.classes):
        raise Invalid(
            "No column holds predictions, so there are no classes. The headers are "
            f"{files.listed([one.header for one in file.columns], 30)}. Name those of predictions "
            f"pred:NAME, or set the job's `classes`. {files.HOW_TO_MAP}"
        )
    if len(file.classes) < 2:
        found = f"only the class {file.classes[0]!r}" if file.classes else "no classes"
        raise Invalid(
            f"The file shows {found}, and a job needs two or more. Set the job's `classes`, or "
            "name the prediction columns pred:NAME, or map them with `columns`."
        )
    prior_weights(job.settings.prior, file.hypotheses)
    check_settings(job.settings.changed(classes=file.classes))


def _digest(sources: Sources) -> str:
    """Of the files and of how they are to be read. Jobs store it, so it must never change."""
    first, *others = sources
    with first.path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256")
    digest.update(first.fingerprint())
    if others:  # whose names may be those of hypotheses
        digest.update(ascii([first.name, *((o.name, _digest([o])) for o in others)]).encode())
    return digest.hexdigest()
