"""Answers that were collected elsewhere. Importing the same ones again changes nothing."""

from ulam import files, metrics
from ulam.auth.access import Access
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
            outcome = merge.outcome
            outcome.answers = job.summary.answers + outcome.added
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
    known = members.by_name(connection, job.id).keys()
    excluded = {row.annotator for row in rows if row.excluded}
    newcomers = (Member(name, excluded=name in excluded) for name in merge.annotators - known)
    members.save(connection, job.id, newcomers)
    if merge.entries:
        job.note_width = merge.note_width
        answers.append(connection, job, merge.entries, merge.new_queries)
    if excluded - known:
        jobs.update(connection, job.id, epoch=job.epoch + 1)  # searches read exclusions on loading
    metrics.ANSWERS.labels(action="import").inc(len(merge.entries))
    return merge.outcome
