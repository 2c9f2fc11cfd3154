"""Checking an archive's two logs, and storing them with the queries and members that they imply."""

from collections.abc import Collection

from ulam.errors import Invalid
from ulam.jobs import capabilities, forms
from ulam.jobs.archive.layout import AskRow, LogRow, Manifest, QueryRow
from ulam.jobs.labelling.recording import checked_width, stored_vector
from ulam.store import answers, asks, members
from ulam.store.answers import Entry
from ulam.store.asks import AskEvent
from ulam.store.inserting import slices
from ulam.store.jobs import JobRecord
from ulam.store.members import Member
from ulam.store.parts import Staging

_ROW_BYTES = 200  # of a query or an ask, with its indexes


def replay(
    staging: Staging,
    job: JobRecord,
    manifest: Manifest,
    log: list[LogRow],
    events: list[AskRow],
) -> int | None:
    """Returns the width of the notes' vectors."""
    latest: dict[str, Entry] = {}  # of each query
    asked, entries, width = [], list[Entry](), None
    for event in events:
        require((event.event == "ask") == bool(event.purpose), "an ask's purpose is wrong")
        query = _query(job, event)
        latest[query.query_id] = query
        asked.append(AskEvent(query.query_id, **event.model_dump(exclude={"repeat"})))
    for row in log:
        place, query = f"revision {row.revision} of the log", _query(job, row)
        in_order = row.revision > (entries[-1].revision if entries else 0)
        has_label = row.label is not None and forms.is_answer(job, row.label)
        well_formed = has_label if row.action == "answer" else row.label is None
        require(in_order and well_formed, f"{place} is wrong")
        width = checked_width(width, row.note_vector, f"The note_vector at {place}")
        said = row.model_dump()
        said["note_vector"] = stored_vector(row.note_vector)
        entries.append(query._replace(**said, replaces=latest.get(query.query_id, query).label))
        latest[query.query_id] = entries[-1]
    names = {entry.annotator for entry in latest.values()}
    # An expert who has yet to answer keeps their place, or claims would fall back on the others.
    awaited = {*manifest.experts} - {e.annotator for e in latest.values() if e.action == "answer"}
    people = (
        Member(
            name,
            admitted=name in awaited,
            excluded=name in manifest.excluded,
            machine=name in manifest.machines,
            expert=name in manifest.experts,
        )
        for name in names | awaited
    )
    with staging.writing(0) as connection:
        members.save(connection, job.id, people)
    for some in slices(entries, answers.stored_bytes):
        with staging.writing(sum(map(answers.stored_bytes, some))) as connection:
            answers.insert(connection, job.id, some, ())
    for some in slices(latest.values(), lambda _: _ROW_BYTES):
        with staging.writing(len(some) * _ROW_BYTES) as connection:
            answers.insert(connection, job.id, (), some)
    for some_asks in slices(asked, lambda _: _ROW_BYTES):
        with staging.writing(len(some_asks) * _ROW_BYTES) as connection:
            asks.append(connection, job.id, some_asks)
    return width


def asks_of_format_1(log: list[LogRow], rounds: Collection[int]) -> list[AskRow]:
    """Format 1 does not tell Ulam's queries from a file's, but its history has a point a round.

    So a query is taken to be Ulam's where its first entry was timed and had a round to itself.
    """
    first = {(row.annotator, row.item, row.repeat): row for row in reversed(log)}
    events = []
    for row in reversed(first.values()):
        alone = row.revision in rounds and row.revision - 1 in rounds
        if alone and row.seconds and row.repeat >= 0 and row.purpose != "import":
            query = row.model_dump(include=set(QueryRow.model_fields))
            before = {"revision": row.revision - 1, "created_at": row.created_at - row.seconds}
            events.append(AskRow(**query | before, event="ask", purpose=row.purpose))
            if row.action == "skip":
                events.append(AskRow(**query, event="skip", purpose=None))
    return sorted(events, key=lambda event: event.revision)


def require(holds: object, otherwise: str) -> None:
    if not holds:
        raise Invalid(f"The archive is damaged: {otherwise}.")


def _query(job: JobRecord, row: QueryRow) -> Entry:
    asked = capabilities.kind(job.settings).is_question(
        row.item, job.outline.items, job.outline.outputs
    )
    require(asked, f"revision {row.revision} of the log names no item")
    query_id = answers.query_id_for(job, row.annotator, row.item, row.repeat)
    return Entry(0, query_id, row.item, row.annotator, None, repeat=row.repeat)
