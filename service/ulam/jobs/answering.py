"""What an annotator does: ask, answer, correct, undo and skip. All are safe to repeat."""

import time
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from sqlalchemy import Row, bindparam, func, select

from ulam import metrics
from ulam.errors import Conflict, Invalid, NotFound
from ulam.jobs import answer_log, rounds
from ulam.jobs.access import Access
from ulam.jobs.answer_log import QUERIES, STANDING, Action, Entry
from ulam.jobs.members import add_member
from ulam.jobs.pool import shown_item
from ulam.jobs.records import load_job, moment
from ulam.jobs.service import Service
from ulam.schemas.queries import Answer, OwnAnswer, OwnAnswers, Turn
from ulam.store import parts
from ulam.store.schema import answers, queries
from ulam.tables.labels import class_matcher

_QUERY = QUERIES.where(queries.c.id == bindparam("query"))
_CLASSES_NAMED = 20


def ask(service: Service, access: Access) -> Turn:
    name = access.member_name or add_member(service, access, access.user.id)
    return rounds.next_turn(service, access.job.id, name)


def answer(service: Service, access: Access, query_id: str, given: Answer) -> Turn:
    classes = access.job.classes
    label = _matcher(tuple(classes))(given.label)
    if label is None:
        named = ", ".join(classes[:_CLASSES_NAMED]) + (", …" if classes[_CLASSES_NAMED:] else "")
        raise Invalid(f"label: {given.label!r} is not one of this job's classes: {named}.")
    note = answer_log.stored_note(given.note)
    return _record(service, access, query_id, "answer", label, note, given.note_vector)


def undo(service: Service, access: Access, query_id: str) -> Turn:
    return _record(service, access, query_id, "undo")


def skip(service: Service, access: Access, query_id: str) -> Turn:
    return _record(service, access, query_id, "skip")


def own_answers(service: Service, access: Access, limit: int) -> OwnAnswers:
    job = access.job
    own = STANDING.where(queries.c.job_id == job.id, queries.c.annotator == access.member_name)
    with service.database.read() as connection:
        count = connection.scalar(select(func.count()).select_from(own.subquery()), {"job": job.id})
        newest = own.order_by(answers.c.revision.desc()).limit(limit)
        rows = connection.execute(newest, {"job": job.id}).all()
        items = parts.items_at(connection, job.id, {row.item for row in rows})
    recent = [
        OwnAnswer(
            query=row.query_id,
            item=shown_item(items[row.item], job.settings.show),
            label=job.classes[row.label],
            note=row.note,
            answered_at=moment(row.created_at),
        )
        for row in rows
    ]
    return OwnAnswers(count=count or 0, recent=recent)


@lru_cache(256)
def _matcher(classes: tuple[str, ...]) -> Callable[[str], int | None]:
    return class_matcher(classes)


def _record(
    service: Service,
    access: Access,
    query_id: str,
    action: Action,
    label: int | None = None,
    note: str | None = None,
    vector: list[float] | None = None,
) -> Turn:
    """Commit first, so that nothing that goes wrong in choosing the next query loses this."""
    with service.database.write() as connection:
        job = load_job(connection, access.job.id, lock=True)
        query = connection.execute(_QUERY, {"query": query_id}).first()
        if query is None:
            raise NotFound(f"Query {query_id!r} belonged to a pool that has been replaced.")
        now = time.time()
        entry = Entry(
            query_id,
            query.item,
            query.annotator,
            action,
            created_at=now,
            label=label,
            replaces=query.label,
            note=note,
            note_vector=answer_log.stored_vector(vector),
            # A correction is not timed: it would measure how long the mistake went unnoticed.
            seconds=query.seconds if query.action else max(0.0, now - query.asked_at),
        )
        is_change = _is_change(query, entry)
        if is_change:
            width = answer_log.checked_width(job.row.note_width, vector, "note_vector")
            answer_log.append(connection, job, [entry], width)
    if is_change:
        is_correction = action == "answer" and query.action == "answer"
        metrics.ANSWERS.labels(action="correct" if is_correction else action).inc()
    return rounds.next_turn(service, job.id, query.annotator)


def _is_change(query: Row[*tuple[Any, ...]], entry: Entry) -> bool:
    if entry.action == "undo":
        return bool(query.action == "answer")
    if entry.action == "skip" and query.action == "answer":
        raise Conflict("This query has been answered. Undo the answer before skipping it.")
    content = ("action", "label", "note", "note_vector")
    return any(getattr(query, name) != getattr(entry, name) for name in content)
