"""Putting a pool into a job, and adding items or hypotheses to it. Each is all or nothing."""

import hashlib
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

import numpy as np

from ulam import files
from ulam.auth.access import Access
from ulam.errors import Conflict, Invalid, Unavailable
from ulam.files import TooLarge
from ulam.jobs import capabilities
from ulam.jobs.labelling import progress, rounds
from ulam.jobs.lifecycle import FIXED_BY_A_POOL, check_settings
from ulam.jobs.live import FreshSearch
from ulam.jobs.naming import check_group
from ulam.jobs.pools import answer_import, costs, free_text, gold, judges, merging
from ulam.jobs.pools.answer_merging import Merge
from ulam.jobs.pools.columns import (
    Array,
    Columns,
    Header,
    columns_of,
    load_columns,
    prior_weights,
    rows_of,
)
from ulam.jobs.pools.previews import Sources, check_shown, for_task, preview_of
from ulam.jobs.service import Service
from ulam.jobs.training import own_hypotheses
from ulam.schemas.pools import (
    AnswersImport,
    Halfspaces,
    PoolChange,
)
from ulam.search.population import NEVER
from ulam.store import answers, jobs, members, parts
from ulam.store.database import Connection, Database, Readable
from ulam.store.holding import Hold, holding
from ulam.store.jobs import JobRecord
from ulam.store.outputs import StoredOutput
from ulam.store.parts import StoredItem
from ulam.store.records import Outline, Settings
from ulam.wording import counted

# Long enough for a replica that is loading the old arrays to finish.
_GRACE_SECONDS = 60


@dataclass
class _Edit:
    outline: Outline
    columns: Columns | None = None  # None when the pool stays as it is
    file: files.PoolFile | None = None
    new_rows: Sequence[int] = ()  # of the file
    replaces_pool: bool = False
    warnings: list[str] = field(default_factory=list)
    added_gold: int = 0
    costs: dict[str, float] = field(default_factory=dict)  # of new hypotheses


def put_pool(service: Service, access: Access, sources: Sources, dry_run: bool) -> PoolChange:
    job, sources = access.job, for_task(sources, access.job.settings.task)
    inferred = job.settings.classes is None if job.is_draft else job.outline.classes_inferred
    digest = _digest(sources)
    if not job.is_draft and job.outline.uploads[:1] == [digest]:
        same = _Edit(job.outline, warnings=["This file is already the job's pool."])
        if dry_run:
            same.file = files.read_pool(sources, job.classes)
        return _apply(service, job, same, dry_run)
    _check_unanswered(service.database, job)
    file = files.read_pool(sources, None if inferred else job.classes)
    file = free_text.with_cases_joined(job, file)
    _check_pool(file, job)
    check_group(job.settings.group, file.metadata)
    warnings = progress.too_few_hypotheses(len(file.hypotheses))
    warnings += check_shown(file, job.settings.show)
    outline = Outline(
        arrays=0,
        items=len(file.ids),
        hypotheses=len(file.hypotheses),
        features=file.feature_names,
        has_text=file.texts is not None,
        classes_inferred=inferred,
        uploads=[digest],
    )
    edit = _Edit(outline, columns_of(file), file, range(len(file.ids)), True, warnings)
    return _apply(service, job, edit, dry_run)


def add_items(service: Service, access: Access, sources: Sources, dry_run: bool) -> PoolChange:
    job, outline = access.job, access.job.outline
    sources = for_task(sources, job.settings.task)
    digest, file = _digest(sources), files.read_pool(sources, job.classes)
    if digest in outline.uploads:
        again = _Edit(outline, warnings=["This file has been added before."])
        return _apply(service, job, replace(again, file=file if dry_run else None), dry_run)
    check_group(job.settings.group, file.metadata)
    old = load_columns(service.database, outline)
    if file.has_ids and not file.ids_are_index:
        stored = alike = parts.items_named(service.database, job, file.ids)
    else:
        alike = merging.alike(stored := _stored_items(service, job), file)
    old, file = free_text.in_common_codes(service.database, job, old, file, alike)
    own = own_hypotheses.running(service, job, old.header.hypotheses)
    file, new_rows, columns = merging.with_items(
        old, outline, stored, file, [*job.settings.retired, *own]
    )
    columns = own_hypotheses.on_new_items(service, own, columns, file, new_rows)
    grown = {"items": len(columns.gold), "uploads": [*outline.uploads, digest]}
    edit = _Edit(outline.model_copy(update=grown), columns, file, new_rows)
    if not new_rows:
        edit = _Edit(outline, file=file)
    if known := len(file.ids) - len(new_rows):
        edit.warnings.append(f"Left out {counted(known, 'row')} that the job already has.")
    return _apply(service, job, edit, dry_run)


def add_gold(service: Service, access: Access, source: files.Source, dry_run: bool) -> PoolChange:
    job = access.job
    job.check_started()
    capabilities.require(job, "gold")
    old, stored = load_columns(service.database, job.outline), _stored_items(service, job)
    labels, warnings = gold.with_gold(old.gold, stored, source, job.classes)
    added = int((labels != old.gold).sum())
    columns = replace(old, gold=labels) if added else None
    edit = _Edit(job.outline, columns, added_gold=added, warnings=warnings)
    return _apply(service, job, edit, dry_run)


def add_hypotheses(
    service: Service, access: Access, sources: Sources, dry_run: bool, untuned: bool = False
) -> PoolChange:
    job, sources = access.job, for_task(sources, access.job.settings.task)
    old = before_a_hypothesis(service.database, job)
    file = files.read_pool(sources, job.classes, named_by_file=True)
    stored = _stored_items(service, job)
    old, file = free_text.in_common_codes(service.database, job, old, file, stored)
    new, first = merging.aligned(file, stored, old.header.additions)
    names = file.hypotheses
    if untuned and (own := own_hypotheses.running(service, job, names)):
        raise Invalid(f"{min(own)} was trained on this job's labels, so it cannot be `untuned`.")
    absent = {name: [(0, first)] for name in names if first}
    header = Header(hypotheses=names, untuned=names * untuned, absent=absent)
    wider = merging.with_hypotheses(old, header, new.predictions, new.probabilities)
    edit = _widened(job, old, wider)
    edit = _Edit(job.outline, wider) if new.judges and not edit.columns else edit
    edit.file = replace(file, answers=new.answers, warnings=new.warnings, judges=new.judges)
    return _apply(service, job, edit, dry_run)


def add_own_model(
    service: Service, job: JobRecord, old: Columns, name: str, labels: Array, cost: float | None
) -> PoolChange:
    """`old` is from `before_a_hypothesis`. A `cost` joins the job's."""
    new = merging.with_hypotheses(old, Header(hypotheses=[name]), labels[:, None], {})
    edit = _widened(job, old, new)
    if edit.columns:
        edit.warnings, edit.costs = [], {} if cost is None else {name: cost}
    if (logged := job.outline.costs) and job.settings.costs == logged.amounts:
        # The setting stays the logs' to fill in, since its owner has not touched it.
        logged = logged.model_copy(update={"amounts": logged.amounts | edit.costs})
        edit.outline = edit.outline.model_copy(update={"costs": logged})
    return _apply(service, job, edit, dry_run=False)


def add_halfspaces(service: Service, access: Access, added: Halfspaces) -> PoolChange:
    job = access.job
    job.check_started()
    capabilities.require(job, "halfspaces")
    old, features = before_a_hypothesis(service.database, job), job.outline.features
    columns = merging.with_halfspaces(old, features, added.halfspaces, added.untuned)
    return _apply(service, job, _widened(job, old, columns), dry_run=False)


def before_a_hypothesis(database: Database, job: JobRecord) -> Columns:
    """The pool, with a note of the items whose labels the next hypothesis may have seen."""
    units = answers.units_answered(database, job.id, but_by=members.machines(database, job.id))
    columns, kind = load_columns(database, job.outline), capabilities.kind(job.settings)
    shown = [output for unit in units for output in kind.outputs_of(unit)]
    items = np.isin(columns.predictions, shown).any(1) if kind.outputs else np.array(units, int)
    return columns.seen_now(np.asarray(items))


def _stored_items(service: Service, job: JobRecord) -> list[StoredItem]:
    return list(parts.items_between(service.database, job.id, 0, job.outline.items))


def _widened(job: JobRecord, old: Columns, new: Columns) -> _Edit:
    if new.header == old.header:
        return _Edit(job.outline, warnings=["The job already has these hypotheses."])
    names = new.header.hypotheses
    edit = _Edit(job.outline.model_copy(update={"hypotheses": len(names)}), new)
    origins, last = new.origins(), len(names) - 1
    seen = int(((origins.seen_by != NEVER) & origins.present(last)).sum())
    if seen and len(names) > job.outline.hypotheses and last not in origins.untuned:
        edit.warnings.append(
            f"The labels of {counted(seen, 'item')} came first, so they rank the new hypotheses "
            "but cannot prove them. If those were made without them, add them again as `untuned`."
        )
    return edit


def _apply(service: Service, job: JobRecord, edit: _Edit, dry_run: bool) -> PoolChange:
    new_outputs = _number_outputs(service, job, edit)
    file, outline = edit.file, edit.outline
    if file and edit.columns and (logged := costs.logged(job, file, edit.replaces_pool)):
        outline = outline.model_copy(update={"costs": logged})
        edit.warnings += [costs.NOTICE] * edit.replaces_pool
    kept_hypotheses = 0 if edit.replaces_pool else job.outline.hypotheses
    change = PoolChange(
        items=outline.items,
        hypotheses=outline.hypotheses,
        added_items=len(edit.new_rows),
        added_hypotheses=outline.hypotheses - kept_hypotheses,
        added_answers=0,
        added_gold=edit.added_gold,
        warnings=[*(file.warnings if file else []), *edit.warnings],
    )
    if dry_run:
        if file:
            change.preview = preview_of(file, job.settings.task, job.settings.show)
            if not edit.new_rows:  # The job has the items, and the file may have only their ids.
                change.preview.first_question = None
            change.added_answers = sum(row.label is not None for row in file.answers)
        return change
    service.database.check_room(_stored_bytes(edit, new_outputs))
    with parts.Staging(service.database) as staging, ThreadPoolExecutor(1) as helper:
        trial = None
        if edit.columns is not None:
            # Before the job has the pool, so that one too large to search is refused whole.
            trial = helper.submit(_tried, _settings(job, outline, edit), edit.columns)
            outline = outline.model_copy(update={"arrays": edit.columns.stage(staging)})
        if file and edit.new_rows:
            staging.add_items(rows_of(file, edit.new_rows, outline.items - len(edit.new_rows)))
        if new_outputs:
            staging.add_outputs(new_outputs)
        fresh = trial.result() if trial else None
        with holding(service.database, job.id) as hold:
            if outcome := _commit(hold, staging, job, outline, edit):
                change.added_answers = outcome.added
                change.warnings += outcome.warnings
    try:  # `job` is as it was before the upload, which began the next epoch
        warnings = rounds.refresh(service, job.id, job.epoch + 1, fresh).summary.warnings
    except Unavailable as error:  # the upload is stored, so it must not be reported as failed
        warnings = [f"The upload is stored, but the job has not taken it in yet. {error}"]
    change.warnings += [warning for warning in warnings if warning not in change.warnings]
    return change


def _stored_bytes(edit: _Edit, new_outputs: list[StoredOutput]) -> int:
    arrays = vars(edit.columns).values() if edit.columns else ()
    size = sum(array.nbytes for array in arrays if isinstance(array, np.ndarray))
    if (file := edit.file) and edit.new_rows:
        fields = file.ids, file.texts, file.images, file.metadata, file.contents
        whole = sum(parts.text_bytes(field) for field in fields if field)
        size += whole * len(edit.new_rows) // len(file.ids)
    return size + parts.text_bytes([output.text for output in new_outputs])


def _tried(settings: Settings, columns: Columns) -> FreshSearch:
    try:
        return FreshSearch.of(settings, columns).fitted()
    except MemoryError as error:
        raise TooLarge(
            "The server lacks the memory to search this pool, and has stored nothing of the "
            "upload. Send fewer items or hypotheses, or give the server more."
        ) from error


def _settings(job: JobRecord, outline: Outline, edit: _Edit) -> Settings:
    """The job's, once it has taken the edit."""
    changes: dict[str, object] = {}
    if _changes_costs(job, outline):
        changes["costs"] = costs.setting(job, outline.costs)
    if edit.costs:
        changes["costs"] = (job.settings.costs or {}) | edit.costs
    if edit.replaces_pool and edit.file:
        changes["classes"] = edit.file.classes
    return job.settings.changed(**changes)


def _changes_costs(job: JobRecord, outline: Outline) -> bool:
    return outline.costs != (None if job.is_draft else job.outline.costs)


def _number_outputs(service: Service, job: JobRecord, edit: _Edit) -> list[StoredOutput]:
    """Turn the codes of an edit's texts into the positions of outputs, and return the new ones."""
    if edit.columns is None or edit.file is None or edit.file.outputs is None:
        return []
    before = Columns.of_predictions([], np.zeros((0, 0), np.int32))
    if not edit.replaces_pool:
        before = load_columns(service.database, job.outline)
    coded, texts = edit.columns.predictions, edit.file.outputs
    predictions, new = free_text.numbered(job, coded, texts, before.predictions)
    numbered = replace(edit.columns, predictions=predictions)
    edit.columns = judges.with_facts(numbered, before, new, edit.file, edit.new_rows)
    edit.outline = edit.outline.model_copy(update={"outputs": int(predictions.max()) + 1})
    return new


def _commit(
    hold: Hold, staging: parts.Staging, before: JobRecord, outline: Outline, edit: _Edit
) -> AnswersImport | None:
    connection, job = hold.connection, hold.job

    @contextmanager
    def switching() -> Iterator[None]:
        if edit.replaces_pool:  # first, as the file's answers may take the old queries' places
            jobs.forget_queries(connection, job.id)
        yield
        if edit.columns is not None:
            _switch(connection, jobs.load(connection, job.id), outline, edit)
            staging.attach(connection, job.id)

    if edit.columns is not None:
        _check_unchanged(job, before, outline)
    if edit.replaces_pool:
        _check_unanswered(connection, job)
    if not (edit.file and edit.file.answers):
        with switching():
            return None
    with hold.paused():
        pool, coming = None, job
        if edit.columns is not None:
            pool = staging.pool_with(None if edit.replaces_pool else job.id)
            settings = _settings(job, outline, edit).model_dump_json()
            coming = replace(job, outline_json=outline.model_dump_json(), settings_json=settings)
        merge = Merge(connection, coming, edit.file.answers, pool, anew=edit.replaces_pool)
    return answer_import.store(hold, merge, switching)


def _check_unchanged(job: JobRecord, before: JobRecord, outline: Outline) -> None:
    if job.outline_json != before.outline_json or job.classes != before.classes:
        raise Conflict("The job's pool or classes changed during this upload. Send it again.")
    if any(getattr(job.settings, n) != getattr(before.settings, n) for n in FIXED_BY_A_POOL):
        raise Conflict("The job's task changed during this upload. Send it again.")
    if _changes_costs(job, outline) and job.settings != before.settings:
        raise Conflict("The job's settings changed during this upload. Send it again.")


def _switch(connection: Connection, job: JobRecord, outline: Outline, edit: _Edit) -> None:
    values: dict[str, object] = {"outline": outline, "settings": _settings(job, outline, edit)}
    if edit.replaces_pool:
        parts.detach(connection, job.id, grace=_GRACE_SECONDS)
        values["trained_items"] = 0
        values["summary"] = job.summary.model_copy(update={"certificates": []})
    else:
        parts.detach(connection, job.id, grace=_GRACE_SECONDS, only=job.outline.arrays)
    jobs.start_epoch(connection, job, **values)
    # New items fall in among the old ones' draws, and new gold is a second look at some.
    if edit.replaces_pool or outline.hypotheses != job.outline.hypotheses:
        jobs.void_shuffle(connection, job.id)


def _check_unanswered(source: Readable, job: JobRecord) -> None:
    if answers.any_given(source, job.id):
        raise Conflict(
            "This job has answers, so its pool cannot be replaced. "
            "Add items or hypotheses to it, or create another job."
        )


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
