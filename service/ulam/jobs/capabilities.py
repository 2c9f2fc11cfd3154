"""A job's kind, and what it can do with its settings and its pool."""

from typing import get_args

from ulam.errors import Conflict, Invalid
from ulam.kinds import KINDS, Kind, kind_of
from ulam.kinds.base import Refusals
from ulam.schemas.choices import Capability
from ulam.schemas.jobs import TaskChoice
from ulam.store.jobs import JobRecord
from ulam.store.records import Outline, Settings


def kind(settings: Settings) -> Kind:
    try:
        return kind_of(settings.task, settings.target)
    except ValueError as error:
        raise Invalid(f"{error}.") from error


def n_units(settings: Settings, outline: Outline) -> int:
    return kind(settings).n_units(outline.items, outline.outputs)


def refusals(job: JobRecord) -> Refusals:
    """Each as a sentence."""
    settings, found = job.settings, Refusals()
    if not job.is_draft and not job.outline.has_inputs:
        found["train"] = "The items have neither text nor feature: columns for a model to read"
    if not job.is_draft and not job.outline.features:
        found["halfspaces"] = "Halfspaces need a pool with feature: columns"
    if kind(settings).outputs:
        found["gold"] = "Gold is one label for an item. Import an expert's answers instead"
    found |= kind(settings).refusals(settings.strategy, settings.metric, len(job.classes))
    return {capability: f"{reason}." for capability, reason in found.items()}


def offered(job: JobRecord) -> list[Capability]:
    refused = refusals(job)
    return [capability for capability in get_args(Capability) if capability not in refused]


def require(job: JobRecord, capability: Capability) -> None:
    if reason := refusals(job).get(capability):
        raise Conflict(reason)


def tasks() -> list[TaskChoice]:
    return [
        TaskChoice(task=each.task, title=each.words.task, settings=list(each.settings))
        for each in KINDS
        if each is kind_of(each.task)
    ]
