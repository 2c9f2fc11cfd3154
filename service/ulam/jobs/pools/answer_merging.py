"""Which of a file's answers are new to a job, which correct one, and which it already has."""

import time
import unicodedata
from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace
from typing import get_args

from ulam.errors import Invalid
from ulam.files import ANONYMOUS, AnswerRow, label_key, listed, quoted
from ulam.jobs.labelling.recording import checked_width, stored_note, stored_vector
from ulam.schemas.pools import AnswersImport
from ulam.store import answers, members, parts
from ulam.store.answers import Entry
from ulam.store.asks import Purpose
from ulam.store.database import Readable
from ulam.store.jobs import JobRecord
from ulam.wording import counted

_NOTES = ("note", "note_vector")
_SAME_TIME = 0.002  # exports round times


class Merge:
    def __init__(
        self,
        source: Readable,
        job: JobRecord,
        rows: list[AnswerRow],
        pool: parts.Pool | None = None,
        *,
        anew: bool = False,
    ) -> None:
        """`pool` is the one that the job is about to have, and `anew` says that it is another."""
        self._job, self._now = job, time.time()
        names, doubts = _spellings(
            {row.annotator: None for row in rows}, members.by_name(source, job.id)
        )
        self.rows = rows = [
            row
            if names[row.annotator] == row.annotator
            else replace(row, annotator=names[row.annotator])
            for row in rows
        ]
        self.annotators = set(names.values())
        self._future: list[str] = []
        self.outcome = AnswersImport(answers=0, added=0, corrected=0, unchanged=0, warnings=[])
        self.entries: list[Entry] = []
        self.new_queries: set[str] = set()
        self.note_width: int | None = job.note_width
        self._ignored: defaultdict[str, list[AnswerRow]] = defaultdict(list)  # by reason
        self._premises = self._premises_in(source, job)

        incoming = self._by_annotator_and_item(rows, _questions(source, job, rows, pool or job.id))
        existing = defaultdict(list)
        for query in () if anew else answers.latest(source, job.id).values():
            existing[query.annotator, query.item].append(query)
        for (annotator, item), group in incoming.items():
            self._merge(item, group, existing[annotator, item])
        if self._future:
            doubts.append(
                f"Left out of {counted(len(self._future), 'row')}, the first at {self._future[0]}: "
                "an `answered_at` in the future. A time with no zone is taken to be in UTC."
            )
        self.outcome.warnings = doubts + [
            f"Ignored {counted(len(ignored), 'row')}, the first at {ignored[0].place}: {reason}."
            for reason, ignored in self._ignored.items()
        ]

    def still_holds(self, source: Readable, job: JobRecord) -> bool:
        return self._premises == self._premises_in(source, job)

    def _premises_in(self, source: Readable, job: JobRecord) -> object:
        """Changes with the pool, and whenever one of the file's annotators does anything."""
        activity = answers.activity(source, job.id)
        return job.epoch, job.note_width, {name: activity.get(name) for name in self.annotators}

    def _by_annotator_and_item(
        self, rows: list[AnswerRow], positions: list[int]
    ) -> dict[tuple[str, int], list[AnswerRow]]:
        groups = defaultdict(list)
        for row, position in zip(rows, positions, strict=True):
            place = f"The note_vector at {row.place}"
            self.note_width = checked_width(self.note_width, row.note_vector, place)
            if (row.answered_at or 0) > self._now:
                self._future.append(row.place)
                row = replace(row, answered_at=None)
            groups[row.annotator, position].append(row)
        return groups

    def _merge(self, item: int, rows: list[AnswerRow], asked: list[Entry]) -> None:
        """One annotator's rows about one item, and the queries that they have had about it."""
        # A person has one opinion of an item. Repeats, and rows by unnamed people, are readings.
        are_readings = self._job.settings.reask or rows[0].annotator == ANONYMOUS
        if not are_readings and len(rows) > 1:
            *earlier, last = sorted(rows, key=lambda r: (r.label is not None, r.answered_at or 0))
            reason = "the file has a later answer by that annotator, and `reask` is off"
            self._ignored[reason] += earlier
            rows = [last]
        # Counting down keeps clear of the repeats that leases number.
        repeat = min([1, *(query.repeat for query in asked)])
        unmatched = []
        for row in rows:
            if twin := next((query for query in asked if self._is_same(row, query)), None):
                asked.remove(twin)
                self.outcome.unchanged += 1
            else:
                unmatched.append(row)
        for row in unmatched:
            if asked and not self._job.settings.reask:
                self._revise(asked.pop(), row)
                continue
            repeat -= 1
            query_id = answers.query_id_for(self._job, row.annotator, item, repeat)
            self.new_queries.add(query_id)
            self._append(self._entry(query_id, item, row, repeat))

    def _is_same(self, row: AnswerRow, query: Entry) -> bool:
        if query.action != ("skip" if row.label is None else "answer"):
            return False
        when = row.answered_at if self._job.settings.reask else None
        if when is not None and abs(when - query.created_at) > _SAME_TIME:
            return False
        # A file without notes says nothing against the notes that the job has.
        return (
            row.label == query.label
            and stored_note(row.note) in (None, query.note)
            and stored_vector(row.note_vector) in (None, query.note_vector)
        )

    def _revise(self, query: Entry, row: AnswerRow) -> None:
        entry = self._entry(query.query_id, query.item, row)._replace(replaces=query.label)
        if query.action and entry.created_at < query.created_at - _SAME_TIME < self._now:
            reason = "the job has a newer answer from them; drop `answered_at` to overrule it"
            self._ignored[reason].append(row)
        elif row.label is None and query.action == "answer":
            self._ignored["a skip does not withdraw an answer"].append(row)
        elif row.label == query.label:
            notes = {name: getattr(entry, name) or getattr(query, name) for name in _NOTES}
            self._append(entry._replace(**notes))
        else:
            self._append(entry)

    def _entry(self, query_id: str, item: int, row: AnswerRow, repeat: int = 0) -> Entry:
        return Entry(
            0,
            query_id,
            item,
            row.annotator,
            "skip" if row.label is None else "answer",
            label=row.label,
            note=stored_note(row.note),
            note_vector=stored_vector(row.note_vector),
            seconds=row.seconds,
            created_at=row.answered_at or self._now,
            repeat=repeat,
            # Kept only to be exported again: nothing that a file says makes a fair sample.
            purpose=next((each for each in get_args(Purpose) if each == row.purpose), "import"),
        )

    def _append(self, entry: Entry) -> None:
        self.outcome.added += entry.label is not None and entry.replaces is None
        self.outcome.corrected += entry.replaces is not None
        self.entries.append(entry)


def _spellings(
    written: Collection[str], known: Collection[str]
) -> tuple[dict[str, str], list[str]]:
    """Each name as the job or else the file first spells it, and warnings.

    Letter case, how accents are stored, and 7.0 for 7 make no other person. A lost accent may.
    """
    first = {label_key(name): name for name in [*reversed([*written]), *known]}
    names = {name: name if name in known else first[label_key(name)] for name in written}
    warnings = []
    if merged := [f"{name} as {usual}" for name, usual in names.items() if name != usual]:
        warnings.append(f"Took each of these annotators for one person: {listed(merged, 5)}.")
    alike = defaultdict(list)
    for key, name in first.items():
        letters = unicodedata.normalize("NFD", key)
        alike["".join(c for c in letters if not unicodedata.combining(c))].append(name)
    groups = (group for group in alike.values() if len(group) > 1)
    if doubtful := [name for one in groups if not names.keys().isdisjoint(one) for name in one]:
        warnings.append(
            f"Kept apart, though their names differ only in accents: {listed(doubtful)}."
        )
    return names, warnings


def _questions(
    source: Readable, job: JobRecord, rows: list[AnswerRow], pool: parts.Pool
) -> list[int]:
    """The question that each row answers."""
    by_id = parts.positions_by_id(source, pool)
    if lost := next((row for row in rows if row.item not in by_id), None):
        raise Invalid(f"The job has no item {quoted(lost.item)} ({lost.place}).")
    if job.outline.outputs and (vague := next((r for r in rows if r.question is None), None)):
        raise Invalid(
            f"The answer at {vague.place} does not say which output it is about. "
            "Add the pool without it, and then the answers as a file of their own."
        )
    return [by_id[row.item] if row.question is None else row.question for row in rows]
