"""Adding a model to its job as a hypothesis, so that the gate and the certificate can judge it.

It joins as any late hypothesis does, and is never `untuned`. Its predictions are made without each
item's own label, but they depend on all the other labels, and so does the choice to add it. Only
labels that are given afterwards are independent of it.
"""

from typing import TYPE_CHECKING

import numpy as np

from ulam.auth.access import Access
from ulam.errors import Conflict
from ulam.jobs.naming import costs_of
from ulam.jobs.pools import importing
from ulam.jobs.service import Service
from ulam.jobs.training import outdated, own_hypotheses
from ulam.schemas.choices import Use
from ulam.schemas.content import readable
from ulam.schemas.models import AddedModel
from ulam.store import parts
from ulam.store.jobs import JobRecord

if TYPE_CHECKING:
    from ulam.learn.model import TrainedModel


def add_as_hypothesis(
    service: Service, access: Access, model_id: str, use: Use | None
) -> AddedModel:
    outdated.refuse_if_outdated(service.database, model_id)
    job, model = access.job, service.loaded_model(model_id)
    if model.unseen is None:
        raise Conflict(
            "This model is from an earlier release, which kept no held-out predictions. "
            "Train again, and add the new version."
        )
    use = use or model.report["deploy"]
    if use not in model.unseen.labels:
        raise Conflict(
            f"The report advises the winner, {model.winner}, which the job already has. To add the "
            "model all the same, name a use: alone, combined or cascade."
            if model.winner
            else "This model was trained without hypotheses, so its only use is alone."
        )
    name = own_hypotheses.name_of(outdated.load(service.database, model_id).version, use)
    columns = importing.before_a_hypothesis(service.database, job)
    labels = np.full(job.outline.items, -1, columns.predictions.dtype)
    labels[model.unseen.items] = model.unseen.labels[use]
    is_new = np.ones(len(labels), bool)
    is_new[model.unseen.items] = False
    if len(new := np.flatnonzero(is_new)):
        stored = parts.items_between(service.database, job.id, int(new[0]), len(labels))
        texts = (readable(item.text, item.content) for item in stored if is_new[item.position])
        labels[new] = own_hypotheses.predictions(model, use, columns, new, texts)
    change = importing.add_own_model(service, job, columns, name, labels, _cost(job, model, use))
    return AddedModel(**change.model_dump(), name=name, use=use, baseline=model.winner)


def _cost(job: JobRecord, model: "TrainedModel", use: str) -> float | None:
    """In the job's unit, if it has costs: what its calls to the other hypotheses come to."""
    if (
        costs := costs_of(job.settings, model.uses if use == "combined" else [model.winner or ""])
    ) is None:
        return None
    calls = next(option["calls"] for option in model.report["options"] if option["use"] == use)
    cost = float(f"{costs.mean() * calls:.4g}") if calls else 0.0
    return None if np.isnan(cost) else cost
