"""Answers that were collected elsewhere. Importing the same ones again changes nothing."""

import time
from collections import Counter
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace

from ulam import files, metrics
from ulam.auth.access import Access
from ulam.errors import Conflict, Invalid
from ulam.files import quoted
from ulam.jobs import forms
from ulam.jobs.labelling import rounds
from ulam.jobs.members import restarts_draws, save_changes
from ulam.jobs.pools import import_undoing
from ulam.jobs.pools.answer_merging import Merge
from ulam.jobs.pools.matching import ItemMatcher
from ulam.jobs.pools.output_answers import OutputFinder, with_questions
from ulam.jobs.pools.previews import for_task
from ulam.jobs.service import Service
from ulam.schemas.base import MAX_NAME_LENGTH
from ulam.schemas.pools import AnswersImport, AnswersPreview, PreviewedAnswer
from ulam.store import answers, jobs, members, parts
from ulam.store.holding import Hold, holding
from ulam.store.jobs import JobRecord
from ulam.store.members import Member
from ulam.store.records import ImportRecord

_PREVIEWED_ANSWERS = 5


def import_answers(
    service: Service, access: Access, source: files.Source, dry_run: bool, expert: bool = False
) -> AnswersImport:
    job = access.job
    job.check_started()
    matcher = ItemMatcher(parts.items_between(service.database, job.id, 0, job.outline.items))
    [source] = for_task([source], job.settings.task)
    finder = OutputFinder(service.database, job)
    file = files.read_answers(source, job.classes, matcher.shown_as, finder.asks())
    matcher.check_numbers(file)
    rows = [_on_its_item(matcher, row) for row in file.rows]
    rows = [replace(row, expert=True) for row in rows] if expert else rows
    if source.free_text:
        rows, warnings = with_questions(
            job, finder, parts.positions_by_id(service.database, job.id), rows
        )
        file.warnings.extend(warnings)
    merge = Merge(service.database, job, rows)
    if dry_run:
        known, outcome = members.by_name(service.database, job.id), merge.outcome
        now = known | {member.name: member for member in _as_marked(known, merge)}
        added = (e for e in merge.entries if e.label is not None and e.replaces is None)
        outcome.answers = job.summary.answers + sum(now[e.annotator].counts for e in added)
        outcome.preview = _preview(file, merge.rows, job)
        answered = answers.who_answered(service.database, job.id) | {*outcome.preview.annotators}
        outcome.preview.restarts_draws = restarts_draws(known, now, answered)
    else:
        service.database.check_room(sum(map(answers.stored_bytes, merge.entries)))
        name = source.name.rpartition("/")[2][:MAX_NAME_LENGTH]
        with holding(service.database, job.id) as hold:
            with hold.paused():
                if not merge.still_holds(hold.connection, hold.job):
                    merge = Merge(hold.connection, hold.job, rows)
            outcome = store(
                hold, merge, origin=ImportRecord(file=name or None, by=access.user.name)
            )
        outcome.answers = rounds.refresh(service, job.id).summary.answers
    outcome.warnings[:0] = file.warnings + matcher.warnings()
    return outcome


def _preview(file: files.AnswerFile, rows: list[files.AnswerRow], job: JobRecord) -> AnswersPreview:
    return AnswersPreview(
        format=file.format,
        encoding=file.encoding,
        header=file.header,
        annotators=Counter(row.annotator for row in rows),
        named=file.named,
        first_answers=[
            PreviewedAnswer(
                item=row.item,
                annotator=row.annotator,
                **({"label": None} if row.label is None else forms.said(job, row.label)),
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
    origin: ImportRecord | None = None,
) -> AnswersImport:
    """Answers that come with a new pool, or with more of one, appear in the same transaction."""
    connection, job_id = hold.connection, hold.job.id
    with hold.paused():
        known = members.by_name(connection, job_id)
        people = _as_marked(known, merge)
    first, hold.job.note_width = hold.job.revision + 1, merge.note_width
    with switching_pool():
        hold.append(merge.entries, merge.new_queries)
    job = jobs.load(connection, job_id)
    if merge.entries:
        record = (origin or ImportRecord()).model_copy(update={"at": time.time()})
        last = first + len(merge.entries) - 1
        merge.outcome.id = import_undoing.remember(connection, job, first, last, record)
    save_changes(connection, jobs.load(connection, job_id), known, people)
    metrics.ANSWERS.labels(action="import").inc(len(merge.entries))
    return merge.outcome


def _as_marked(known: dict[str, Member], merge: Merge) -> list[Member]:
    """The file's annotators, with its marks added to the job's. The outcome names who changed."""
    people, excluded = [], {row.annotator for row in merge.rows if row.excluded}
    for name, row in _first_rows(merge.rows).items():
        member = known.get(name, Member(name, machine=row.machine))
        if row.machine and not member.machine:
            raise Conflict(
                f"{quoted(name)} is a machine in the file ({row.place}), but a person in the job. "
                "Mark that annotator as a machine first, or use another name."
            )
        if row.expert and member.machine:
            raise Invalid(f"{quoted(name)} is a machine, and so cannot be an expert ({row.place}).")
        if name == files.ANONYMOUS and name in known and row.expert != member.expert:
            raise Conflict(
                "The job has unnamed answers already, and only some would be an expert's. "
                "Say whose these are, with `annotator`."
            )
        marks = member.excluded or name in excluded, member.expert or row.expert
        people.append(member._replace(excluded=marks[0], expert=marks[1]))
    for mark, what in (("excluded", "Excluded"), ("expert", "Now experts, in all their answers")):
        marked = (p.name for p in people if getattr(p, mark) > getattr(known.get(p.name, p), mark))
        if names := sorted(marked):
            merge.outcome.warnings.append(f"{what}, as the file says: {files.listed(names)}.")
    return people


def _first_rows(rows: list[files.AnswerRow]) -> dict[str, files.AnswerRow]:
    """A name is a person's, an expert's or a program's throughout."""
    first: dict[str, files.AnswerRow] = {}
    for row in rows:
        other = first.setdefault(row.annotator, row)
        if row.machine != other.machine or row.expert != other.expert:
            mark, who = ("expert",) * 2 if row.machine == other.machine else ("machine", "program")
            raise Invalid(
                f"The rows of {quoted(row.annotator)} differ in `{mark}` ({other.place} and "
                f"{row.place}). Give the {who} an annotator's name of its own."
            )
    return first
