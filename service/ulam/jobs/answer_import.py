"""Answers that were collected elsewhere. Importing the same ones again changes nothing."""

from sqlalchemy import Connection, insert, select

from ulam import files, metrics
from ulam.jobs import answer_log, rounds
from ulam.jobs.access import Access
from ulam.jobs.answer_merging import Merge
from ulam.jobs.records import load_job, update_job
from ulam.jobs.service import Service
from ulam.schemas.pools import AnswersImport
from ulam.store.schema import members


def import_answers(
    service: Service, access: Access, source: files.Source, dry_run: bool
) -> AnswersImport:
    job = access.job
    job.check_started()
    with service.import_slots:
        file = files.read_answers(source, job.classes)
        with service.database.read() as connection:
            merge = Merge(connection, job, file.rows)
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
    job = load_job(connection, job_id, lock=True)
    if merge is None or not merge.still_holds(connection, job):
        merge = Merge(connection, job, rows)
    known = set(connection.scalars(select(members.c.name).where(members.c.job_id == job.id)))
    excluded = {row.annotator for row in rows if row.excluded}
    newcomers = [
        {"job_id": job.id, "name": name, "admitted": False, "excluded": name in excluded}
        for name in merge.annotators - known
    ]
    if newcomers:
        connection.execute(insert(members), newcomers)
    if merge.entries:
        answer_log.append(connection, job, merge.entries, merge.note_width, merge.new_queries)
    if excluded - known:
        update_job(connection, job.id, epoch=job.epoch + 1)  # searches read exclusions on loading
    metrics.ANSWERS.labels(action="import").inc(len(merge.entries))
    return merge.outcome
