"""A job's kind, and what it can do with its settings and its pool."""

import json
from functools import lru_cache
from typing import get_args

from ulam.errors import Conflict, Invalid
from ulam.kinds import KINDS, Kind, kind_of
from ulam.kinds.base import Refusals
from ulam.schemas.choices import Capability
from ulam.schemas.jobs import TaskChoice
from ulam.search.rubric import Rubric
from ulam.store.jobs import JobRecord
from ulam.store.records import Settings


def kind(settings: Settings) -> Kind:
    try:
        weights = json.dumps(settings.weights)
        criteria = settings.criteria and tuple(settings.criteria)
        return _kind(settings.task, settings.target, settings.scale, criteria or None, weights)
    except ValueError as error:
        raise Invalid(f"{error}.") from error


@lru_cache(256)
def _kind(
    task: str,
    target: str,
    scale: tuple[float, float],
    criteria: tuple[str, ...] | None,
    weights: str,
) -> Kind:
    found, usual = kind_of(task, target), Rubric()
    given = {"scale": scale != (usual.low, usual.high), "criteria": bool(criteria)}
    for name in (name for name, is_given in given.items() if is_given):
        if name not in found.settings:
            tasks = " or ".join(each.task for each in KINDS if name in each.settings)
            raise ValueError(f"{name}: it is for the task {tasks}, not {task}")
    return found.with_rubric(
        Rubric.of(scale if "scale" in found.settings else (0, 1), criteria, json.loads(weights))
    )


def refusals(job: JobRecord) -> Refusals:
    """Each as a sentence."""
    settings, found = job.settings, Refusals()
    if not job.is_draft and not job.outline.has_inputs:
        found["train"] = "The items have neither text nor feature: columns for a model to read"
    if not job.is_draft and not job.outline.features:
        found["halfspaces"] = "Halfspaces need a pool with feature: columns"
    if kind(settings).outputs:
        found["gold"] = "Gold is one label for an item. Import an expert's answers instead"
    else:
        found["head-to-head"] = "Only free text is set head to head. Use compare, or the gate"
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
        TaskChoice(
            task=each.task,
            title=each.words.task,
            settings=list(each.settings),
            tolerance=each.tolerance,
        )
        for each in KINDS
        if each is kind_of(each.task)
    ]
