"""The settings that name a job's classes, hypotheses or metadata, as the search's numbers."""

import json
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from ulam.errors import Invalid
from ulam.files import folded, listed, quoted
from ulam.jobs.pools.columns import Array, metadata_text, prior_weights
from ulam.store import parts
from ulam.store.database import Database
from ulam.store.jobs import JobRecord
from ulam.store.records import Settings

MOST_SLICES = 50


def position(name: str, names: Sequence[str]) -> int | None:
    return next((at for at, each in enumerate(names) if folded(each) == folded(name)), None)


def column_of(name: str, hypotheses: Sequence[str], field: str) -> int:
    if (column := position(name, hypotheses)) is None:
        raise Invalid(
            f"{field}: the pool has no hypothesis {quoted(name)}, only {listed(hypotheses)}."
        )
    return column


def metric_of(settings: Settings, classes: Sequence[str] | None) -> str:
    """With its class by number. Any will do while the classes are not known."""
    name, colon, label = settings.metric.partition(":")
    if not colon or not label.strip():
        return settings.metric
    if (number := position(label.strip(), classes) if classes else 0) is None:
        raise Invalid(
            f"metric: {quoted(label)} is not one of the classes, {listed(classes or [])}."
        )
    return f"{name}:{number}"


def prior_of(settings: Settings, hypotheses: list[str]) -> Array | None:
    """A retired hypothesis cannot win, but its votes still inform the label model."""
    weights, retired = prior_weights(settings.prior, hypotheses), {*map(folded, settings.retired)}
    running = np.array([folded(name) not in retired for name in hypotheses])
    if running.all() or not running.any():  # the latter, if the pool has been replaced
        return weights
    return np.asarray(running * (1.0 if weights is None else weights))


def costs_of(settings: Settings, hypotheses: list[str]) -> Array | None:
    costs = {folded(name): cost for name, cost in (settings.costs or {}).items()}
    return np.array([costs.get(folded(name), np.nan) for name in hypotheses]) if costs else None


def slices_of(database: Database, job: JobRecord, by: str) -> dict[str | None, Array]:
    """The items under each value of a metadata column, the commonest first."""
    slices: defaultdict[str | None, list[int]] = defaultdict(list)
    headers: dict[str, bool] = {}
    for item in parts.items_between(database, job.id, 0, job.outline.items):
        metadata = json.loads(item.metadata or "{}")
        headers |= {name: folded(name) == folded(by) for name in metadata.keys() - headers.keys()}
        value = next((metadata_text(metadata[name]) for name in metadata if headers[name]), None)
        slices[value].append(item.position)
        if len(slices) > MOST_SLICES:
            raise Invalid(f"by: {quoted(by)} has over {MOST_SLICES} values, too many to slice by.")
    if not any(headers.values()):
        has = f"only {listed(sorted(headers))}" if headers else "nor any other"
        raise Invalid(f"by: the pool has no metadata column {quoted(by)}, {has}.")
    return {
        value: np.array(slices[value]) for value in sorted(slices, key=lambda v: -len(slices[v]))
    }


def check_names(database: Database, job: JobRecord, new: Settings, hypotheses: list[str]) -> None:
    """Refuse a change of the settings that names what the pool lacks."""
    old = job.settings
    prior_weights(new.prior, hypotheses)
    for name in (new.costs or {}).keys() - (old.costs or {}).keys():
        column_of(name, hypotheses, "costs")
    if new.retired != old.retired:
        retired = {column_of(name, hypotheses, "retired") for name in new.retired}
        if retired and len(retired) == len(hypotheses):
            raise Invalid("retired: at least one hypothesis must stay.")
    if new.gate and new.gate != old.gate:
        column_of(new.gate.candidate, hypotheses, "gate.candidate")
        column_of(new.gate.baseline, hypotheses, "gate.baseline")
    if new.focus and new.focus != old.focus:
        values = slices_of(database, job, new.focus.by)
        if new.focus.value not in values:
            raise Invalid(f"focus.value: it must be one of {listed([v for v in values if v])}.")
