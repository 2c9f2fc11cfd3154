"""Storing a change to a job's pool, with any answers that come with it. It is all or nothing."""

import math
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

import numpy as np

from ulam import files
from ulam.errors import Conflict, Unavailable
from ulam.files import TooLarge
from ulam.jobs.labelling import rounds
from ulam.jobs.lifecycle import FIXED_BY_A_POOL
from ulam.jobs.live import FreshSearch
from ulam.jobs.pools import answer_import, costs, free_text, judges
from ulam.jobs.pools.answer_merging import Merge
from ulam.jobs.pools.columns import Columns, rows_of
from ulam.jobs.pools.previews import preview_of
from ulam.jobs.service import Service
from ulam.schemas.pools import AnswersImport, PoolChange
from ulam.store import answers, jobs, parts
from ulam.store.database import Connection, Readable
from ulam.store.holding import Hold, holding
from ulam.store.jobs import JobRecord
from ulam.store.outputs import StoredOutput
from ulam.store.records import Outline, Settings

# Long enough for a replica that is loading the old arrays to finish.
_GRACE_SECONDS = 60
_GROWTH_TO_TRY_AGAIN = 1.25


@dataclass
class Edit:
    outline: Outline
    columns: Columns | None = None  # None when the pool stays as it is
    file: files.PoolFile | None = None
    new_rows: Sequence[int] = ()  # of the file
    replaces_pool: bool = False
    warnings: list[str] = field(default_factory=list)
    added_gold: int = 0
    costs: dict[str, float] = field(default_factory=dict)  # of new hypotheses
    before: Columns | None = None  # the job's, if the file adds to them


def apply(service: Service, job: JobRecord, edit: Edit, dry_run: bool) -> PoolChange:
    new_outputs = _number_outputs(job, edit)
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
            grown = edit.replaces_pool or _size(outline) != _size(job.outline)
            trial = helper.submit(_tried, _settings(job, outline, edit), edit.columns, grown)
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


def _stored_bytes(edit: Edit, new_outputs: list[StoredOutput]) -> int:
    arrays = vars(edit.columns).values() if edit.columns else ()
    size = sum(array.nbytes for array in arrays if isinstance(array, np.ndarray))
    if (file := edit.file) and edit.new_rows:
        fields = file.ids, file.texts, file.images, file.metadata, file.contents
        whole = sum(parts.text_bytes(field) for field in fields if field)
        size += whole * len(edit.new_rows) // len(file.ids)
    return size + parts.text_bytes([output.text for output in new_outputs])


def _size(outline: Outline) -> list[int]:
    """In coarse steps, of which a pool that grows an item at a time still passes each."""
    counts = outline.items, outline.outputs, outline.hypotheses
    return [int(math.log(count + 1, _GROWTH_TO_TRY_AGAIN)) for count in counts]


def _tried(settings: Settings, columns: Columns, grown: bool) -> FreshSearch:
    """A search of much the same size is known to fit, so its arrays can wait for the old ones'."""
    try:
        fresh = FreshSearch.of(settings, columns)
        return fresh.fitted() if grown else fresh
    except MemoryError as error:
        raise TooLarge(
            "The server lacks the memory to search this pool, and has stored nothing of the "
            "upload. Send fewer items or hypotheses, or give the server more."
        ) from error


def _settings(job: JobRecord, outline: Outline, edit: Edit) -> Settings:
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


def _number_outputs(job: JobRecord, edit: Edit) -> list[StoredOutput]:
    """Turn the codes of an edit's texts into the positions of outputs, and return the new ones."""
    if edit.columns is None or edit.file is None or edit.file.outputs is None:
        return []
    before = edit.before or Columns.of_predictions([], np.zeros((0, 0), np.int32))
    coded, texts = edit.columns.predictions, edit.file.outputs
    predictions, new = free_text.numbered(job, coded, texts, before.predictions)
    numbered = replace(edit.columns, predictions=predictions)
    edit.columns = judges.with_facts(numbered, before, new, edit.file, edit.new_rows)
    edit.outline = edit.outline.model_copy(update={"outputs": int(predictions.max()) + 1})
    return new


def _commit(
    hold: Hold, staging: parts.Staging, before: JobRecord, outline: Outline, edit: Edit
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
        check_unanswered(connection, job)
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


def _switch(connection: Connection, job: JobRecord, outline: Outline, edit: Edit) -> None:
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


def check_unanswered(source: Readable, job: JobRecord) -> None:
    if answers.any_given(source, job.id):
        raise Conflict(
            "This job has answers, so its pool cannot be replaced. "
            "Add items or hypotheses to it, or create another job."
        )
