"""Which models learned from answers that no longer count."""

from ulam.errors import Conflict
from ulam.schemas.models import Model
from ulam.store import answers, members, models
from ulam.store.database import Readable
from ulam.wording import counted

# A slip or two that people take back must not stop a model that is serving traffic.
MOST_WITHDRAWN_SHARE = 0.02


def marked(source: Readable, job_id: str, found: list[Model]) -> list[Model]:
    """These models of one job, each saying how many of its answers have been withdrawn."""
    if not (ready := [model for model in found if model.state == "ready"]):
        return found
    left_out = [one.name for one in members.by_name(source, job_id).values() if not one.counts]
    theirs = answers.revisions_by(source, job_id, left_out) if left_out else set()
    if withdrawn := theirs | answers.overruled(source, job_id):
        for model in ready:
            seen = models.answers_seen(source, model.id)
            model.excluded_answers = len(theirs.intersection(seen))
            model.withdrawn_answers = len(withdrawn.intersection(seen))
            too_many = model.withdrawn_answers > MOST_WITHDRAWN_SHARE * len(seen)
            model.outdated = too_many or model.excluded_answers > 0
    return found


def of_job(source: Readable, job_id: str) -> list[Model]:
    """Newest first."""
    return marked(source, job_id, models.of_job(source, job_id))


def load(source: Readable, model_id: str) -> Model:
    model = models.load(source, model_id)
    return marked(source, model.job, [model])[0]


def needs_replacing(source: Readable, job_id: str) -> bool:
    """Whether the job's newest model, if that is ready, learned from answers since withdrawn."""
    newest = marked(source, job_id, models.of_job(source, job_id)[:1])
    return any(model.withdrawn_answers for model in newest)


def refuse_if_outdated(source: Readable, model_id: str) -> None:
    if not (model := load(source, model_id)).outdated:
        return
    others = [
        one for one in of_job(source, model.job) if one.state != "failed" and not one.outdated
    ]
    instead = "A new one will train once the job has enough labels again"
    if others:
        verb = "Use" if others[0].state == "ready" else "Wait for"
        instead = f"{verb} version {others[0].version}, whose id is {others[0].id}"
    raise Conflict(
        f"This model is outdated: {model.withdrawn_answers:,} of its "
        f"{counted(model.answers or 0, 'answer')} have been withdrawn. {instead}. To use this one "
        "all the same, pass allow_outdated."
    )
