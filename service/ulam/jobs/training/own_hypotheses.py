"""The hypotheses that are uses of the job's own models, whose predictions the server works out."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from ulam.files import PoolFile
from ulam.jobs.pools.columns import Array, Columns
from ulam.jobs.service import Service
from ulam.schemas.content import readable
from ulam.store import models
from ulam.store.jobs import JobRecord

if TYPE_CHECKING:
    from ulam.learn.model import TrainedModel

OWN_NAME = re.compile(r"ulam-v(\d+)-(alone|combined|cascade)", re.IGNORECASE)


def name_of(version: int, use: str) -> str:
    return f"ulam-v{version}-{use}"


def running(service: Service, job: JobRecord, names: list[str]) -> dict[str, tuple[str, str]]:
    """By the name of each that is not retired: its model's id, and its use."""
    found = models.of_job(service.database, job.id)
    ids = {model.version: model.id for model in found if model.state == "ready"}
    retired = {name.casefold() for name in job.settings.retired}
    matches = (OWN_NAME.fullmatch(name) for name in names if name not in retired)
    return {m[0]: (ids[int(m[1])], m[2]) for m in matches if m and int(m[1]) in ids}


def predictions(
    model: "TrainedModel", use: str, columns: Columns, items: Array, texts: Iterable[str | None]
) -> Array:
    """For items that the model's training never read, which have these texts."""
    names, classes = columns.header.hypotheses, [*model.classes, None]
    read = {name: names.index(name) for name in model.uses if use == "combined"}
    inputs: list[dict[str, Any]] = [
        {
            "text": text or "",
            "features": columns.features[item] if model.feature_names else None,
            "predictions": {
                name: classes[columns.predictions[item, c]] for name, c in read.items()
            },
        }
        for item, text in zip(items, texts, strict=True)
    ]
    predicted, numbers = model.predict(inputs), {name: n for n, name in enumerate(model.classes)}
    labels = np.array([numbers[one["label"]] for one in predicted], int)
    if use != "cascade":
        return labels
    winner = columns.predictions[items, names.index(model.winner or "")]
    return np.where([one["sure"] for one in predicted], labels, winner)


def on_new_items(
    service: Service,
    own: dict[str, tuple[str, str]],
    columns: Columns,
    file: PoolFile,
    rows: Sequence[int],
) -> Columns:
    """With these hypotheses' predictions for the last items, which are those rows of the file."""
    span, absent = (len(columns.gold) - len(rows), len(columns.gold)), dict(columns.header.absent)
    if not (lacking := [name for name in own if span in absent.get(name, ())]):
        return columns
    none = [None] * len(file.ids)
    given, contents = file.texts or none, file.contents or none
    texts, filled = (
        [readable(given[row], contents[row]) for row in rows],
        columns.predictions.copy(),
    )
    for name in lacking:
        model_id, use = own[name]
        labels = predictions(service.loaded_model(model_id), use, columns, np.arange(*span), texts)
        filled[span[0] :, columns.header.hypotheses.index(name)] = labels
        absent[name] = absent[name][:-1]
    header = columns.header.model_copy(update={"absent": {n: s for n, s in absent.items() if s}})
    return replace(columns, header=header, predictions=filled)
