"""Taking back a whole import of answers. Like any undo, it appends to the log."""

from ulam.auth.access import Access
from ulam.errors import NotFound
from ulam.jobs.labelling import rounds
from ulam.jobs.service import Service
from ulam.schemas.pools import ImportUndone
from ulam.store import answers, jobs
from ulam.store.answers import Entry
from ulam.store.database import Connection
from ulam.store.holding import holding
from ulam.store.jobs import JobRecord

_REMEMBERED = 20


def remember(connection: Connection, job: JobRecord, first: int, entries: int) -> int:
    """Note the entries just appended as one import, and return its id: its first revision."""
    imports = [*job.outline.imports.items(), (first, first + entries - 1)][-_REMEMBERED:]
    jobs.update(
        connection, job.id, outline=job.outline.model_copy(update={"imports": dict(imports)})
    )
    return first


def undo(service: Service, access: Access, first: int) -> ImportUndone:
    with holding(service.database, access.job.id) as hold:
        connection, job = hold.connection, hold.job
        last = job.outline.imports.get(first) if not job.is_draft else None
        if last is None:
            raise NotFound(f"The job has no import {first} among its last {_REMEMBERED}.")
        with hold.paused():
            latest = answers.latest(connection, job.id).values()
            standing = [e for e in latest if first <= e.revision <= last and e.action == "answer"]
            before = answers.overruled_by(connection, job.id, first, last)
            entries = [_reversed(entry, before.get(entry.query_id)) for entry in standing]
        hold.append(entries)
    restored = sum(entry.action == "answer" for entry in entries)
    return ImportUndone(
        answers=rounds.refresh(service, job.id).summary.answers,
        withdrawn=len(entries) - restored,
        restored=restored,
    )


def _reversed(imported: Entry, before: Entry | None) -> Entry:
    if before and before.action == "answer":
        return before._replace(replaces=imported.label)
    # Undated, so that no answer in a mended file counts as older than the undo.
    return Entry(*imported[:4], "undo", replaces=imported.label, created_at=0.0)
