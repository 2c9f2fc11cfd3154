"""Asking for a model, listing the models, and predicting with one."""

import json
from typing import Any

from sqlalchemy import Row, select

from ulam.errors import Conflict, NotFound
from ulam.jobs import model_store, rounds
from ulam.jobs.access import Access
from ulam.jobs.records import load_job, moment
from ulam.jobs.service import Service
from ulam.schemas.jobs import Method
from ulam.schemas.models import Input, Model, Prediction
from ulam.store.schema import models

_SHOWN = ("id", "version", "state", "method", "answers", "error")
_MODELS = select(*models.c[*_SHOWN, "job_id", "report", "created_at"])


def request_training(service: Service, access: Access, method: Method | None) -> Model:
    with rounds.current(service, access.job.id) as (job, live):
        labelled = [job.classes[label] for label in live.tally.class_counts.nonzero()[0]]
    if not job.outline.has_inputs:
        raise Conflict("The items have neither text nor feature: columns for a model to read.")
    if len(labelled) < 2:
        so_far = f"only one class, {labelled[0]!r}" if labelled else "no class yet"
        raise Conflict(f"Training needs labels of two classes or more, and the job has {so_far}.")
    with service.database.write() as connection:
        job = load_job(connection, job.id, lock=True)
        model_id = model_store.queue(connection, job, method or job.settings.method)
    service.training_due.set()
    return read_model(service, model_id)


def list_models(service: Service, access: Access) -> list[Model]:
    of_job = _MODELS.where(models.c.job_id == access.job.id).order_by(models.c.version.desc())
    with service.database.read() as connection:
        return [_view(row) for row in connection.execute(of_job)]


def read_model(service: Service, model_id: str) -> Model:
    with service.database.read() as connection:
        row = connection.execute(_MODELS.where(models.c.id == model_id)).first()
    if row is None:
        raise NotFound(f"The model {model_id!r} has been deleted.")
    return _view(row)


def answers_seen(service: Service, model_id: str) -> set[int]:
    """The revisions of the answers that a model was trained on."""
    return set(json.loads(model_store.read_ready(service.database, model_id, "answer_revisions")))


def predict(service: Service, model_id: str, items: list[Input]) -> list[Prediction]:
    model = service.loaded_model(model_id)
    predicted = model.predict([item.model_dump(exclude_none=True) for item in items])
    return [Prediction.model_validate(prediction) for prediction in predicted]


def _view(row: Row[*tuple[Any, ...]]) -> Model:
    return Model(
        **{name: getattr(row, name) for name in _SHOWN},
        job=row.job_id,
        report=json.loads(row.report or "null"),
        created_at=moment(row.created_at),
    )
