"""Writing down what annotators submit. All that arrives together shares one durable commit."""

import time
from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

from sqlalchemy import Row, bindparam

from ulam import metrics
from ulam.errors import Conflict, Invalid, NotFound, UlamError
from ulam.files.errors import listed
from ulam.files.labels import class_matcher
from ulam.jobs import answer_log
from ulam.jobs.answer_log import QUERIES, Action, Entry
from ulam.jobs.records import JobRecord, load_job
from ulam.schemas.queries import Answer
from ulam.store.database import Database
from ulam.store.schema import queries

_QUERIES = QUERIES.where(queries.c.id.in_(bindparam("ids", expanding=True)))
_CONTENT = ("action", "label", "note", "note_vector")
Query = Row[*tuple[Any, ...]]


class Submission(NamedTuple):
    query_id: str
    action: Action
    answer: Answer | None = None


def record(
    database: Database, job_id: str, submissions: dict[int, Submission]
) -> dict[int, UlamError]:
    """Commit the submissions in order. Returns why some were refused, under the same keys."""
    refusals: dict[int, UlamError] = {}
    entries: list[Entry] = []
    with database.write() as connection:
        job = load_job(connection, job_id, lock=True)
        ids = [submission.query_id for submission in submissions.values()]
        asked = {query.id: query for query in connection.execute(_QUERIES, {"ids": ids})}
        latest: dict[str, Query | Entry] = dict(asked)
        width = job.row.note_width
        for key, (query_id, action, answer) in submissions.items():
            try:
                if query_id not in asked:
                    raise NotFound(f"Query {query_id!r} belonged to a pool that was replaced.")
                entry = _entry(job, asked[query_id], latest[query_id], action, answer)
                if _is_change(latest[query_id], entry):
                    vector = answer.note_vector if answer else None
                    width = answer_log.checked_width(width, vector, "note_vector")
                    entries.append(entry)
                    latest[query_id] = entry
            except UlamError as refusal:
                refusals[key] = refusal
        if entries:
            answer_log.append(connection, job, entries, width)
    for entry in entries:
        is_correction = entry.action == "answer" and entry.replaces is not None
        metrics.ANSWERS.labels(action="correct" if is_correction else entry.action).inc()
    return refusals


def _entry(
    job: JobRecord, query: Query, before: Query | Entry, action: Action, answer: Answer | None
) -> Entry:
    now = time.time()
    # A correction is not timed: it would measure how long the mistake went unnoticed.
    seconds = before.seconds if before.action else max(0.0, now - query.asked_at)
    entry = Entry(
        *(query.id, query.item, query.annotator, action),
        replaces=before.label,
        seconds=seconds,
        created_at=now,
    )
    if answer is None:
        return entry
    label = _matcher(tuple(job.classes))(answer.label)
    if label is None:
        known = listed(job.classes)
        raise Invalid(f"label: {answer.label!r} is not one of this job's classes: {known}.")
    return entry._replace(
        label=label,
        note=answer_log.stored_note(answer.note),
        note_vector=answer_log.stored_vector(answer.note_vector),
    )


def _is_change(before: Query | Entry, entry: Entry) -> bool:
    if entry.action == "undo":
        return bool(before.action == "answer")
    if entry.action == "skip" and before.action == "answer":
        raise Conflict("This query has been answered. Undo the answer before skipping it.")
    return any(getattr(before, name) != getattr(entry, name) for name in _CONTENT)


@lru_cache(256)
def _matcher(classes: tuple[str, ...]) -> Callable[[str], int | None]:
    return class_matcher(classes)
