from typing import Annotated, get_args

from fastapi import APIRouter, Depends, Query, Response

from ulam.api import batches
from ulam.api.dependencies import Id, Manager, ModelManager, ModelWatcher, Ulam, Watcher
from ulam.api.downloads import download, serves
from ulam.jobs.reports import exports
from ulam.jobs.reports.exports import TableFormat
from ulam.jobs.training import models as training
from ulam.jobs.training import outdated, proof
from ulam.schemas.models import AddedModel, Inputs, Model, Models, ModelToAdd, NewModel, Predictions
from ulam.store import models

router = APIRouter(prefix="/v1", tags=["models"])


def _served(
    service: Ulam,
    _: ModelWatcher,
    model: Id,
    allow_outdated: Annotated[
        bool, Query(description="Serve a model whose labels have been withdrawn.")
    ] = False,
) -> str:
    if not allow_outdated:
        outdated.refuse_if_outdated(service.database, model)
    return model


ServedId = Annotated[str, Depends(_served)]


@router.post("/jobs/{job}/models", status_code=202)
def train_model(service: Ulam, access: Manager, order: NewModel | None = None) -> Model:
    """Train now, in the background. Training also starts by itself once labels suffice."""
    return training.request_training(service, access, order.method if order else None)


@router.get("/jobs/{job}/models")
def list_models(service: Ulam, access: Watcher) -> Models:
    """The job's models, newest first. The first that is ready and not `outdated` is current."""
    return Models(models=outdated.of_job(service.database, access.job.id))


@router.get("/models/{model}")
def read_model(service: Ulam, _: ModelWatcher, model: Id) -> Model:
    """The model's state and, once it is ready, its report."""
    return outdated.load(service.database, model)


@router.post("/models/{model}/predict", openapi_extra=batches.documented(Inputs))
def predict(
    service: Ulam, _: ModelWatcher, model: ServedId, inputs: batches.InputsBatch
) -> Predictions:
    """Predict from text or features, and from the `predictions` of those that the model uses."""
    return Predictions(predictions=training.predict(service, model, inputs.items))


@router.post("/models/{model}/hypothesis")
def add_model_as_hypothesis(
    service: Ulam, access: ModelManager, model: Id, order: ModelToAdd | None = None
) -> AddedModel:
    """Add the model to its job as a hypothesis, which only labels given since can prove."""
    return proof.add_as_hypothesis(service, access, model, order.use if order else None)


@router.get("/models/{model}/file", **serves("model"))
def download_model(service: Ulam, _: ModelWatcher, model: ServedId) -> Response:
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
