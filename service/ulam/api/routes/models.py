from typing import get_args

from fastapi import APIRouter, Response

from ulam.api import batches
from ulam.api.dependencies import Id, Manager, ModelWatcher, Ulam, Watcher
from ulam.api.downloads import download, serves
from ulam.jobs.reports import exports
from ulam.jobs.reports.exports import TableFormat
from ulam.jobs.training import models as training
from ulam.jobs.training.outdated import with_exclusions
from ulam.schemas.models import Inputs, Model, Models, NewModel, Predictions
from ulam.store import models

router = APIRouter(prefix="/v1", tags=["models"])


@router.post("/jobs/{job}/models", status_code=202)
def train_model(service: Ulam, access: Manager, order: NewModel | None = None) -> Model:
    """Train now, in the background. Training also starts by itself once labels suffice."""
    return training.request_training(service, access, order.method if order else None)


@router.get("/jobs/{job}/models")
def list_models(service: Ulam, access: Watcher) -> Models:
    """The job's models, newest first."""
    found = models.of_job(service.database, access.job.id)
    return Models(models=with_exclusions(service.database, access.job.id, found))


@router.get("/models/{model}")
def read_model(service: Ulam, _: ModelWatcher, model: Id) -> Model:
    """The model's state and, once it is ready, its report."""
    found = models.load(service.database, model)
    return with_exclusions(service.database, found.job, [found])[0]


@router.post("/models/{model}/predict", openapi_extra=batches.documented(Inputs))
def predict(service: Ulam, _: ModelWatcher, model: Id, inputs: batches.InputsBatch) -> Predictions:
    """Predict from text or features. Notes are used only in training."""
    return Predictions(predictions=training.predict(service, model, inputs.items))


@router.get("/models/{model}/file", **serves("model"))
def download_model(service: Ulam, _: ModelWatcher, model: Id) -> Response:
    """One file, with no pickle in it, for `ulam.load_model`."""
    return download([models.file_of(service.database, model)], f"model-{model}", "model")


@router.get("/models/{model}/answers", **serves(*get_args(TableFormat)))
def export_answers_seen(
    service: Ulam, access: ModelWatcher, model: Id, format: TableFormat = "jsonl"
) -> Response:
    """The answers that the model was trained on, as they stood then."""
    seen = set(models.answers_seen(service.database, model))
    content = exports.export_answers(service, access, format, seen)
    return download(content, f"answers-of-model-{model}", format)
