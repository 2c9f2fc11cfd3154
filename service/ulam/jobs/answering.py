"""What an annotator does: ask, answer, correct, undo and skip. All are safe to repeat."""

from sqlalchemy import func, select

from ulam.jobs import rounds
from ulam.jobs.access import Access
from ulam.jobs.answer_log import STANDING
from ulam.jobs.desks import Visit
from ulam.jobs.members import add_member
from ulam.jobs.pool import shown_item
from ulam.jobs.recording import Submission
from ulam.jobs.records import moment
from ulam.jobs.service import Service
from ulam.schemas.queries import OwnAnswer, OwnAnswers, Turn
from ulam.store import parts
from ulam.store.schema import answers, queries


def take_turn(service: Service, access: Access, submission: Submission | None = None) -> Turn:
    """Record the submission, if there is one, and say what comes next."""
    name = access.member_name or add_member(service, access, access.user.id)
    return rounds.next_turn(service, access.job.id, Visit(name, submission))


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
