"""Answers that were collected elsewhere. Importing the same ones again changes nothing."""

from ulam import files, metrics
from ulam.auth.access import Access
from ulam.errors import Conflict, Invalid
from ulam.files import quoted
from ulam.jobs.labelling import rounds
from ulam.jobs.pools.answer_merging import Merge
from ulam.jobs.service import Service
from ulam.schemas.pools import AnswersImport
from ulam.store import answers, jobs, members
from ulam.store.database import Connection
from ulam.store.members import Member


def import_answers(
    service: Service, access: Access, source: files.Source, dry_run: bool
) -> AnswersImport:
    job = access.job
    job.check_started()
    with service.import_slots:
        file = files.read_answers(source, job.classes)
        merge = Merge(service.database, job, file.rows)
        if dry_run:
            known, outcome = members.by_name(service.database, job.id), merge.outcome
            known |= _newcomers(known, file.rows)
            added = (e for e in merge.entries if e.label is not None and e.replaces is None)
            outcome.answers = job.summary.answers + sum(known[e.annotator].counts for e in added)
        else:
            with service.database.write() as connection:
                outcome = store(connection, job.id, file.rows, merge)
            outcome.answers = rounds.refresh(service, job.id).summary.answers
    outcome.warnings[:0] = file.warnings
    return outcome


def store(
    connection: Connection, job_id: str, rows: list[files.AnswerRow], merge: Merge | None = None
) -> AnswersImport:
    """A merge that was worked out before the lock was taken is used, if it still holds."""
    job = jobs.load(connection, job_id, lock=True)
    if merge is None or not merge.still_holds(connection, job):
        merge = Merge(connection, job, rows)
    newcomers = _newcomers(members.by_name(connection, job.id), rows)
    members.save(connection, job.id, newcomers.values())
    if merge.entries:
        job.note_width = merge.note_width
        answers.append(connection, job, merge.entries, merge.new_queries)
    if not all(member.counts for member in newcomers.values()):
        jobs.update(connection, job.id, epoch=job.epoch + 1)  # searches learn of such on loading
    metrics.ANSWERS.labels(action="import").inc(len(merge.entries))
    return merge.outcome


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
