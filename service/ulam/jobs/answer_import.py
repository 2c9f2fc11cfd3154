"""Answers that were collected elsewhere. Importing the same ones again changes nothing."""

import time
from collections import defaultdict
from typing import Any

from sqlalchemy import Connection, Row, insert, select

from ulam import metrics, tables
from ulam.errors import Invalid
from ulam.jobs import answer_log, rounds
from ulam.jobs.access import Access
from ulam.jobs.answer_log import QUERIES, Entry
from ulam.jobs.records import JobRecord, load_job, update_job
from ulam.jobs.service import Service
from ulam.schemas.pools import AnswersImport
from ulam.store import parts
from ulam.store.schema import members, queries
from ulam.tables import AnswerRow
from ulam.tables.errors import quoted

_PURPOSES = {"search", "teach", "judge"}
_SAME_MOMENT = 0.002  # exports round times


def import_answers(
    service: Service, access: Access, source: tables.Source, dry_run: bool
) -> AnswersImport:
    job = access.job
    job.check_started()
    with service.import_slots:
        file = tables.read_answers(source, job.classes)
        if dry_run:
            with service.database.read() as connection:
                outcome = _Import(connection, job, file.rows).outcome
            outcome.answers = job.summary.answers + outcome.added
        else:
            with service.database.write() as connection:
                outcome = store(connection, job.id, file.rows)
            outcome.answers = rounds.refresh(service, job.id).summary.answers
    outcome.warnings = file.warnings
    return outcome


def store(connection: Connection, job_id: str, rows: list[AnswerRow]) -> AnswersImport:
    job = load_job(connection, job_id, lock=True)
    planned = _Import(connection, job, rows)
    known = set(connection.scalars(select(members.c.name).where(members.c.job_id == job.id)))
    excluded = {row.annotator for row in rows if row.excluded}
    newcomers = [
        {"job_id": job.id, "name": name, "admitted": False, "excluded": name in excluded}
        for name in {row.annotator for row in rows} - known
    ]
    for table, new_rows in ((members, newcomers), (queries, planned.new_queries)):
        if new_rows:
            connection.execute(insert(table), new_rows)
    if planned.entries:
        answer_log.append(connection, job, planned.entries, planned.note_width)
    if excluded - known:
        update_job(connection, job.id, epoch=job.epoch + 1)  # searches read exclusions on loading
    metrics.ANSWERS.labels(action="import").inc(len(planned.entries))
    return planned.outcome


class _Import:
    """Works out which rows are new, which correct an answer, and which the job already has."""

    def __init__(self, connection: Connection, job: JobRecord, rows: list[AnswerRow]) -> None:
        self._job, self._now = job, time.time()
        self.outcome = AnswersImport(answers=0, added=0, corrected=0, unchanged=0, warnings=[])
        self.entries: list[Entry] = []
        self.new_queries: list[dict[str, Any]] = []
        self.note_width: int | None = job.row.note_width

        positions = parts.positions_by_id(connection, job.id)
        incoming: defaultdict[tuple[str, int], list[AnswerRow]] = defaultdict(list)
        for row in rows:
            if row.item not in positions:
                raise Invalid(f"The job has no item {quoted(row.item)} ({row.place}).")
            place = f"The note_vector at {row.place}"
            self.note_width = answer_log.checked_width(self.note_width, row.note_vector, place)
            incoming[row.annotator, positions[row.item]].append(row)
        existing = defaultdict(list)
        for query in connection.execute(QUERIES.where(queries.c.job_id == job.id)):
            existing[query.annotator, query.item].append(query)
        for (annotator, item), group in incoming.items():
            self._merge(item, group, existing[annotator, item])

    def _merge(self, item: int, rows: list[AnswerRow], asked: list[Row[*tuple[Any, ...]]]) -> None:
        """One annotator's rows about one item, and the queries that they have had about it."""
        # Counting down keeps clear of the repeats that leases number.
        repeat = min([1, *(query.repeat for query in asked)])
        unmatched = []
        for row in rows:
            if twin := next((query for query in asked if self._repeats(row, query)), None):
                asked.remove(twin)
                self.outcome.unchanged += 1
            else:
                unmatched.append(row)
        for row in unmatched:
            # Where repeats are wanted, another answer is another reading, not a correction.
            if asked and not self._job.settings.reask:
                self._revise(asked.pop(), row)
                continue
            repeat -= 1
            query_id = answer_log.query_id_for(self._job.id, row.annotator, item, repeat)
            question = {"id": query_id, "job_id": self._job.id, "item": item, "repeat": repeat}
            purpose = row.purpose if row.purpose in _PURPOSES else "import"
            self.new_queries.append(
                {**question, "annotator": row.annotator, "purpose": purpose, "asked_at": self._now}
            )
            self._append(query_id, item, row, replaces=None)

    def _repeats(self, row: AnswerRow, query: Row[*tuple[Any, ...]]) -> bool:
        if query.action != ("skip" if row.label is None else "answer"):
            return False
        timed = self._job.settings.reask and row.answered_at is not None
        if timed and abs(row.answered_at - query.created_at) > _SAME_MOMENT:
            return False
        # A file without notes says nothing against the notes that the job has.
        note, vector = answer_log.stored_note(row.note), answer_log.stored_vector(row.note_vector)
        return (
            row.label == query.label
            and note in (None, query.note)
            and vector in (None, query.note_vector)
        )

    def _revise(self, query: Row[*tuple[Any, ...]], row: AnswerRow) -> None:
        """Neither a skip nor an older export overrules what has been said since."""
        outdated = query.action and (row.answered_at or self._now) < query.created_at - _SAME_MOMENT
        if outdated or (row.label is None and query.action == "answer"):
            self.outcome.unchanged += 1
        else:
            self._append(query.id, query.item, row, replaces=query.label)

    def _append(self, query_id: str, item: int, row: AnswerRow, replaces: int | None) -> None:
        self.outcome.added += row.label is not None and replaces is None
        self.outcome.corrected += replaces is not None
        self.entries.append(
            Entry(
                query_id,
                item,
                row.annotator,
                "skip" if row.label is None else "answer",
                created_at=row.answered_at or self._now,
                label=row.label,
                replaces=replaces,
                note=answer_log.stored_note(row.note),
                note_vector=answer_log.stored_vector(row.note_vector),
                seconds=row.seconds,
            )
        )
