"""Which models learned from answers that no longer count."""

from ulam.schemas.models import Model
from ulam.store import answers, members, models
from ulam.store.database import Database


def with_exclusions(database: Database, job_id: str, found: list[Model]) -> list[Model]:
    """These models of one job, with their `excluded_answers` filled in."""
    ready = [model for model in found if model.state == "ready"]
    if ready and (names := members.excluded(database, job_id)):
        theirs = answers.revisions_by(database, job_id, names)
        for model in ready:
            model.excluded_answers = len(
                theirs.intersection(models.answers_seen(database, model.id))
            )
    return found
