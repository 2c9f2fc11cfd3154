"""A job's latest imports of answers, and taking one back. An undo appends to the log."""

from datetime import UTC, datetime
from typing import Literal

from ulam.auth.access import Access
from ulam.claims.measurement import FEWEST_DRAWS
from ulam.claims.shuffle import Shuffle
from ulam.errors import NotFound
from ulam.jobs.labelling import rounds
from ulam.jobs.labelling.shuffling import count_retry
from ulam.jobs.service import Service
from ulam.schemas.pools import ImportUndone, PastImport
from ulam.store import answers, jobs, members, shuffles
from ulam.store.answers import Entry
from ulam.store.database import Connection
from ulam.store.holding import holding
from ulam.store.jobs import JobRecord
from ulam.store.records import ImportRecord

_REMEMBERED = 20
_Loss = Literal["one of the experts", "every expert", "known labels"]


def remember(
    connection: Connection, job: JobRecord, first: int, last: int, record: ImportRecord
) -> int:
    """Note the entries just appended as one import, and return its id: its first revision."""
    imports = dict([*job.outline.imports.items(), (first, last)][-_REMEMBERED:])
    _save(connection, job, imports, {first: record})
    return first


def listed(service: Service, access: Access) -> list[PastImport]:
    """Newest first."""
    job = access.job
    if job.is_draft:
        return []

    def described(first: int, last: int) -> PastImport:
        record = job.outline.import_records.get(first, ImportRecord())
        standing = (
            {}
            if record.undone
            else answers.count_standing_from(service.database, job.id, first, last)
        )
        return PastImport(
            id=first,
            file=record.file,
            imported_by=record.by,
            imported_at=datetime.fromtimestamp(record.at, UTC) if record.at else None,
            rows=last - first + 1,
            standing=standing,
            undone=record.undone,
        )

    return [described(*span) for span in sorted(job.outline.imports.items(), reverse=True)]


def undo(service: Service, access: Access, first: int) -> ImportUndone:
    with holding(service.database, access.job.id) as hold:
        connection, job = hold.connection, hold.job
        last = job.outline.imports.get(first) if not job.is_draft else None
        if last is None:
            raise NotFound(f"The job has no import {first} among its last {_REMEMBERED}.")
        record = job.outline.import_records.get(first, ImportRecord())
        with hold.paused():
            # The same file may have been imported again since, and a retry must not take that back.
            standing = (
                [] if record.undone else answers.standing_from(connection, job.id, first, last)
            )
            before = answers.overruled_by(connection, job.id, first, last)
            entries = [_reversed(entry, before.get(entry.query_id)) for entry in standing]
            loss = _loss(connection, job, entries)
        hold.append(entries)
        if loss == "one of the experts":  # which is as if they had been unmarked
            count_retry(connection, job)
        if loss:
            jobs.start_epoch(connection, jobs.load(connection, job.id))
            jobs.void_shuffle(connection, job.id)
        undone = record.model_copy(update={"undone": True})
        _save(connection, job, job.outline.imports, {first: undone})
    restored = sum(entry.action == "answer" for entry in entries)
    return ImportUndone(
        answers=rounds.refresh(service, job.id).summary.answers,
        withdrawn=len(entries) - restored,
        restored=restored,
    )


def _save(
    connection: Connection, job: JobRecord, imports: dict[int, int], new: dict[int, ImportRecord]
) -> None:
    known = job.outline.import_records | new
    records = {first: record for first, record in known.items() if first in imports}
    outline = job.outline.model_copy(update={"imports": imports, "import_records": records})
    jobs.update(connection, job.id, outline=outline)


def _answers(latest: dict[str, Entry]) -> list[Entry]:
    return [entry for entry in latest.values() if entry.action == "answer"]


def _loss(connection: Connection, job: JobRecord, undoing: list[Entry]) -> _Loss | None:
    """What goes with these answers, if it voids the shuffle.

    Known labels are never drawn, so a claim must ask for each again. If they are many, new draws
    cost less.
    """
    people, latest = members.by_name(connection, job.id), answers.latest(connection, job.id)
    left = _answers(latest | {entry.query_id: entry for entry in undoing})
    answered, staying = ({entry.annotator for entry in one} for one in (_answers(latest), left))
    experts = members.experts(people.values(), answered)
    if experts & answered - staying:
        return "one of the experts" if experts & staying else "every expert"
    if job.shuffle is None:
        return None
    counting = experts or {name for name, person in people.items() if person.counts}
    labelled = {entry.item for entry in left if entry.annotator in counting}
    known = set(Shuffle.from_json(shuffles.load(connection, job)).known.tolist())
    lost = known & {entry.item for entry in undoing} - labelled
    return "known labels" if len(lost) > max(len(labelled - known), FEWEST_DRAWS) else None


def _reversed(imported: Entry, before: Entry | None) -> Entry:
    if before and before.action == "answer":
        return before._replace(replaces=imported.label)
    # Undated, so that no answer in a mended file counts as older than the undo.
    return Entry(*imported[:4], "undo", replaces=imported.label, created_at=0.0)
