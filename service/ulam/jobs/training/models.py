"""When a model is trained, and predicting with one."""

from ulam.auth.access import Access
from ulam.errors import Conflict
from ulam.jobs import capabilities
from ulam.jobs.live import LiveJob
from ulam.jobs.service import Service
from ulam.jobs.training import outdated
from ulam.learn.teaching import FEWEST_LABELS
from ulam.schemas.jobs import Method
from ulam.schemas.models import Input, Model, Prediction
from ulam.schemas.reports import Convergence
from ulam.store import jobs, models
from ulam.store.database import Connection
from ulam.store.jobs import JobRecord

_GROWTH_TO_RETRAIN = 1.25
_FEWEST_NEW_LABELS = 10


def queue_if_due(
    connection: Connection, job: JobRecord, summary: Convergence, live: LiveJob
) -> bool:
    """Train when labels first suffice, whenever they have grown by a quarter, and at the end.

    A job that has spent its budget, or whose model has lost answers, makes do with fewer labels.
    """
    if capabilities.refusals(job).get("train"):
        return False
    before, labelled = job.trained_items, summary.labelled_items
    will_do = labelled >= FEWEST_LABELS and (live.engine.ledger.class_counts > 0).sum() > 1
    if not (summary.labels_suffice or will_do):
        return False
    grown = not before or labelled >= max(before * _GROWTH_TO_RETRAIN, before + _FEWEST_NEW_LABELS)
    last = summary.state == "done" and live.evidence != job.trained_on
    due = (grown or last) if summary.labels_suffice else last and job.budget_spent(summary.answers)
    withdrawals, live.withdrawals = live.withdrawals, False
    if not (due or (withdrawals and outdated.needs_replacing(connection, job.id))):
        return False
    models.queue(connection, job.id, job.settings.method)
    trained_items = labelled * summary.labels_suffice
    jobs.update(connection, job.id, trained_items=trained_items, trained_on=live.evidence)
    return True


def request_training(service: Service, access: Access, method: Method | None) -> Model:
    capabilities.require(access.job, "train")
    with service.live(access.job.id) as (job, live):
        labelled = [job.classes[label] for label in live.engine.ledger.class_counts.nonzero()[0]]
    if len(labelled) < 2:
        so_far = f"only one class, {labelled[0]!r}" if labelled else "no class yet"
        raise Conflict(f"Training needs labels of two classes or more, and the job has {so_far}.")
    with service.database.write() as connection:
        job = jobs.load(connection, job.id, lock=True)
        model_id = models.queue(connection, job.id, method or job.settings.method)
    service.training_due.set()
    return models.load(service.database, model_id)


def predict(service: Service, model_id: str, items: list[Input]) -> list[Prediction]:
    model = service.loaded_model(model_id)
    predicted = model.predict([item.model_dump(exclude_none=True) for item in items])
    return [Prediction.model_validate(prediction) for prediction in predicted]
