"""A round's first transaction: all that annotators submit together shares one durable commit."""

import json
import time
from collections.abc import Sequence

from ulam import metrics
from ulam.errors import Conflict, Invalid, NotFound, UlamError
from ulam.jobs import forms
from ulam.jobs.labelling.batching import Submission, Ticket
from ulam.schemas.queries import MAX_NOTE_LENGTH
from ulam.store import answers, asks, jobs
from ulam.store.answers import Entry
from ulam.store.asks import AskEvent
from ulam.store.database import Database
from ulam.store.jobs import JobRecord

_CONTENT = ("action", "label", "note", "note_vector")


def commit_answers(
    database: Database, job_id: str, batch: list[Ticket]
) -> tuple[JobRecord, list[Entry]]:
    """The job as the submissions leave it, and their entries. A refused ticket is told why."""
    submissions = {ticket: ticket.submission for ticket in batch if ticket.submission}
    if not submissions:
        return jobs.load(database, job_id), []
    entries: list[Entry] = []
    with database.write() as connection:
        job = jobs.load(connection, job_id, lock=True)
        latest = answers.latest(connection, job_id, [s.query_id for s in submissions.values()])
        for ticket, submission in submissions.items():
            try:
                if entry := _entry(job, latest.get(submission.query_id), submission):
                    entries.append(entry)
                    latest[entry.query_id] = entry
            except UlamError as refusal:
                ticket.set_exception(refusal)
        if entries:
            entries = answers.append(connection, job, entries)
            asks.append(connection, job_id, (_skip(e) for e in entries if e.action == "skip"))
    for entry in entries:
        is_correction = entry.action == "answer" and entry.replaces is not None
        metrics.ANSWERS.labels(action="correct" if is_correction else entry.action).inc()
    return job, entries


def checked_width(width: int | None, vector: Sequence[float] | None, place: str) -> int | None:
    """The length of the job's note vectors, once this one is among them."""
    if vector is None:
        return width
    if width not in (None, len(vector)):
        raise Invalid(f"{place} has {len(vector)} numbers, but this job's others have {width}.")
    return len(vector)


def stored_note(note: str | None) -> str | None:
    return note if note and not note.isspace() else None


def stored_vector(vector: Sequence[float] | None) -> str | None:
    return None if vector is None else json.dumps([float(number) for number in vector])


def _entry(job: JobRecord, before: Entry | None, submission: Submission) -> Entry | None:
    """None if the submission changes nothing."""
    (query_id, action, answer), now = submission, time.time()
    if before is None:
        raise NotFound(f"Query {query_id!r} belonged to a pool that was replaced.")
    if action == "undo" and before.action != "answer":
        return None
    if action == "skip" and before.action == "answer":
        raise Conflict("This query has been answered. Undo the answer before skipping it.")
    # A correction is not timed: it would measure how long the mistake went unnoticed.
    seconds = before.seconds if before.action else max(0.0, now - before.created_at)
    entry = Entry(*before[:4], action, replaces=before.label, seconds=seconds, created_at=now)
    if answer:
        label = forms.number_of(job, answer.label, answer.labels)
        job.note_width = checked_width(job.note_width, answer.note_vector, "note_vector")
        note, vector = stored_note(answer.note), stored_vector(answer.note_vector)
        if answer.keep_note and before.action == "answer":
            note, vector = _both(before.note, note), vector or before.note_vector
        entry = entry._replace(label=label, note=note, note_vector=vector)
    is_change = any(getattr(before, name) != getattr(entry, name) for name in _CONTENT)
    if is_change and answer and not answer.overwrite and before.action == "answer":
        raise Conflict("This query has a different answer already.")
    return entry if is_change else None


def _both(earlier: str | None, later: str | None) -> str | None:
    """Nothing is said twice, so sending the same answer again changes nothing."""
    if not earlier or earlier in (later or ""):
        return later
    return earlier if not later or later in earlier else f"{earlier}\n{later}"[:MAX_NOTE_LENGTH]


def _skip(entry: Entry) -> AskEvent:
    return AskEvent(*entry[1:4], "skip", None, entry.revision, entry.created_at)
