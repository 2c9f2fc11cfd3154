"""Answers that were collected elsewhere. Importing the same ones again changes nothing."""

from collections import Counter
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace

from ulam import files, metrics
from ulam.auth.access import Access
from ulam.errors import Conflict, Invalid
from ulam.files import quoted
from ulam.jobs.labelling import rounds
from ulam.jobs.members import save_change
from ulam.jobs.pools import import_undoing
from ulam.jobs.pools.answer_merging import Merge
from ulam.jobs.pools.matching import ItemMatcher
from ulam.jobs.pools.previews import for_task
from ulam.jobs.service import Service
from ulam.schemas.pools import AnswersImport, AnswersPreview, PreviewedAnswer
from ulam.store import answers, jobs, members, parts
from ulam.store.holding import Hold, holding
from ulam.store.members import Member

_PREVIEWED_ANSWERS = 5


def import_answers(
    service: Service, access: Access, source: files.Source, dry_run: bool
) -> AnswersImport:
    job = access.job
    job.check_started()
    matcher = ItemMatcher(parts.items_between(service.database, job.id, 0, job.outline.items))
    [source] = for_task([source], job.settings.task)
    file = files.read_answers(source, job.classes, matcher.shown_as)
    matcher.check_numbers(file)
    rows = [_on_its_item(matcher, row) for row in file.rows]
    merge = Merge(service.database, job, rows)
    if dry_run:
        known, outcome = members.by_name(service.database, job.id), merge.outcome
        _to_exclude(known, merge)
        known |= _newcomers(known, merge.rows)
        added = (e for e in merge.entries if e.label is not None and e.replaces is None)
        outcome.answers = job.summary.answers + sum(known[e.annotator].counts for e in added)
        outcome.preview = _preview(file, merge.rows, job.classes)
    else:
        service.database.check_room(sum(map(answers.stored_bytes, merge.entries)))
        with holding(service.database, job.id) as hold:
            with hold.paused():
                if not merge.still_holds(hold.connection, hold.job):
                    merge = Merge(hold.connection, hold.job, rows)
            outcome = store(hold, merge)
        outcome.answers = rounds.refresh(service, job.id).summary.answers
    outcome.warnings[:0] = file.warnings + matcher.warnings()
    return outcome


def _preview(
    file: files.AnswerFile, rows: list[files.AnswerRow], classes: list[str]
) -> AnswersPreview:
    return AnswersPreview(
        format=file.format,
        encoding=file.encoding,
        annotators=Counter(row.annotator for row in rows),
        named=file.named,
        first_answers=[
            PreviewedAnswer(
                item=row.item,
                annotator=row.annotator,
                label=None if row.label is None else classes[row.label],
                note=row.note,
            )
            for row in rows[:_PREVIEWED_ANSWERS]
        ],
    )


def _on_its_item(matcher: ItemMatcher, row: files.AnswerRow) -> files.AnswerRow:
    if row.item and not (row.text or row.image):
        return row
    return replace(row, item=matcher.find(row.item, row.text, row.image, row.place).id)


def store(
    hold: Hold,
    merge: Merge,
    switching_pool: Callable[[], AbstractContextManager[None]] = nullcontext,
) -> AnswersImport:
    """Answers that come with a new pool, or with more of one, appear in the same transaction."""
    connection, job_id = hold.connection, hold.job.id
    with hold.paused():
        known = members.by_name(connection, job_id)
        newcomers, to_exclude = _newcomers(known, merge.rows), _to_exclude(known, merge)
    first, hold.job.note_width = hold.job.revision + 1, merge.note_width
    with switching_pool():
        hold.append(merge.entries, merge.new_queries)
    job = jobs.load(connection, job_id)
    members.save(connection, job.id, newcomers.values())
    if merge.entries:
        merge.outcome.id = import_undoing.remember(connection, job, first, len(merge.entries))
    if not all(member.counts for member in newcomers.values()):
        jobs.update(connection, job.id, epoch=job.epoch + 1)  # searches learn of such on loading
    for member in to_exclude:
        save_change(
            connection, jobs.load(connection, job_id), member, member._replace(excluded=True)
        )
    metrics.ANSWERS.labels(action="import").inc(len(merge.entries))
    return merge.outcome


def _to_exclude(known: dict[str, Member], merge: Merge) -> list[Member]:
    """Those whom the job counts and the file does not. The outcome names them."""
    marked = {row.annotator for row in merge.rows if row.excluded} & known.keys()
    if names := sorted(name for name in marked if not known[name].excluded):
        merge.outcome.warnings.append(f"Excluded, as the file says: {files.listed(names)}.")
    return [known[name] for name in names]


def _newcomers(known: dict[str, Member], rows: list[files.AnswerRow]) -> dict[str, Member]:
    """A name is a person's or a program's throughout, and a file cannot change which."""
    excluded, first = {row.annotator for row in rows if row.excluded}, dict[str, files.AnswerRow]()
    for row in rows:
        if row.machine != (other := first.setdefault(row.annotator, row)).machine:
            raise Invalid(
                f"The rows of {quoted(row.annotator)} differ in `machine` ({other.place} and "
                f"{row.place}). Give the program an annotator's name of its own."
            )
    for name, row in first.items():
        if row.machine and name in known and not known[name].machine:
            raise Conflict(
                f"{quoted(name)} is a machine in the file ({row.place}), but a person in the job. "
                "Mark that annotator as a machine first, or use another name."
            )
    return {
        name: Member(name, excluded=name in excluded, machine=row.machine)
        for name, row in first.items()
        if name not in known
    }
