"""Models in the database, where the queue of those still to be trained also lives."""

import json
import time
from typing import TYPE_CHECKING, Any

from sqlalchemy import Connection, func, insert, select

from ulam.errors import Conflict
from ulam.jobs.live import LiveJob
from ulam.jobs.records import JobRecord, new_id, update_job
from ulam.schemas.jobs import Method
from ulam.schemas.reports import Convergence
from ulam.store.database import Database
from ulam.store.schema import models

if TYPE_CHECKING:
    from ulam.learn.model import TrainedModel

_GROWTH_TO_RETRAIN = 1.25
_FEWEST_NEW_LABELS = 10


def queue(connection: Connection, job: JobRecord, method: Method) -> str:
    """The id of a run that will see all answers so far. The job must be locked."""
    of_job = models.c.job_id == job.id
    waiting = select(models.c.id).where(
        of_job, models.c.state == "queued", models.c.method == method
    )
    if model_id := connection.scalar(waiting):
        return str(model_id)
    latest = connection.scalar(select(func.max(models.c.version)).where(of_job)) or 0
    model_id = new_id()
    connection.execute(
        insert(models).values(
            id=model_id,
            job_id=job.id,
            version=latest + 1,
            state="queued",
            method=method,
            created_at=time.time(),
        )
    )
    return model_id


def queue_if_due(
    connection: Connection, job: JobRecord, summary: Convergence, live: LiveJob
) -> bool:
    """Train when labels first suffice, whenever they have grown by a quarter, and at the end."""
    if not (summary.labels_suffice and job.outline.has_inputs):
        return False
    before, labelled = job.row.trained_items, summary.labelled_items
    grown = labelled >= max(before * _GROWTH_TO_RETRAIN, before + _FEWEST_NEW_LABELS)
    now = evidence(live.epoch, live.last_change)
    if before and not grown and (summary.state != "done" or now == job.row.trained_on):
        return False
    queue(connection, job, job.settings.method)
    update_job(connection, job.id, trained_items=labelled, trained_on=now)
    return True


def evidence(epoch: int, last_change: int) -> str:
    """Differs whenever there is something new to train on."""
    return f"{epoch}:{last_change}"


def ready_values(model: "TrainedModel", file: bytes, answer_revisions: list[int]) -> dict[str, Any]:
    return {
        "state": "ready",
        "method": model.method,
        "report": json.dumps(model.report),
        "file": file,
        "answers": len(answer_revisions),
        "answer_revisions": json.dumps(answer_revisions),
    }


def read_ready(database: Database, model_id: str, column: str) -> Any:
    """A column that only a ready model has."""
    with database.read() as connection:
        found = select(models.c.state, models.c[column]).where(models.c.id == model_id)
        row = connection.execute(found).first()
    if row is None or row.state != "ready":
        raise Conflict(f"This model is not ready: its state is {row.state if row else 'deleted'}.")
    return row[1]


def load(database: Database, model_id: str) -> "TrainedModel":
    from ulam.learn.model_file import load_model  # scikit-learn is slow to import

    return load_model(read_ready(database, model_id, "file"))
