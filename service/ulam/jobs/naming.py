"""The settings that name a job's classes, hypotheses or metadata, as the search's numbers."""

import json
from collections import defaultdict
from collections.abc import Collection, Sequence

import numpy as np

from ulam.errors import Invalid
from ulam.files import folded, label_key, listed, quoted
from ulam.jobs import capabilities
from ulam.jobs.pools.columns import Array, Header, metadata_text, prior_weights
from ulam.schemas.jobs import Score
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


def metric_name(settings: Settings) -> str:
    """As replies give it. Other weights make it another metric."""
    kind = capabilities.kind(settings)
    if kind.rubric and len(set(kind.rubric.weights)) > 1:
        weights = zip(kind.rubric.criteria, kind.rubric.weights, strict=True)
        return f"{kind.words.metric} ({', '.join(f'{name} {w:.0%}' for name, w in weights)})"
    return kind.words.metric if settings.metric == "accuracy" else settings.metric


def score_of(settings: Settings) -> Score:
    kind = capabilities.kind(settings)
    name = kind.words.score if settings.metric == "accuracy" else settings.metric
    return Score(name=name, **kind.scale._asdict(), averaged=kind.averages, margin=kind.tolerance)


def prior_of(settings: Settings, header: Header) -> Array | None:
    """One that is retired or lacks items cannot win, but its votes still inform the label model."""
    names, retired = header.hypotheses, {*map(folded, settings.retired)}
    weights = prior_weights(settings.prior, names)
    lacking = np.array([sum(b - a for a, b in header.absent.get(name, ())) for name in names])
    running = np.array([folded(name) not in retired for name in names], bool)
    if not running.any():  # as when the pool has been replaced
        return weights
    whole = running & (lacking == 0)
    # If all lack some, no race is fair, and the one that lacks fewest runs alone.
    fullest = np.arange(len(names)) == np.where(running, lacking, np.inf).argmin()
    if (running := whole if whole.any() else fullest).all():
        return weights
    return np.asarray(running * (1.0 if weights is None else weights))


def costs_of(settings: Settings, hypotheses: list[str]) -> Array | None:
    costs = {folded(name): cost for name, cost in (settings.costs or {}).items()}
    return np.array([costs.get(folded(name), np.nan) for name in hypotheses]) if costs else None


def metadata_values(database: Database, job: JobRecord, by: str, field: str) -> list[str | None]:
    """Each item's, in a metadata column."""
    values, headers = [], dict[str, bool]()
    for item in parts.items_between(database, job.id, 0, job.outline.items):
        metadata = json.loads(item.metadata or "{}")
        headers |= {name: folded(name) == folded(by) for name in metadata.keys() - headers.keys()}
        values.append(next((metadata_text(metadata[n]) for n in metadata if headers[n]), None))
    _require_column(by, headers, field)
    return values


def _require_column(name: str, headers: Collection[str], field: str) -> None:
    if position(name, list(headers)) is None:
        has = f"only {listed(sorted(headers))}" if headers else "nor any other"
        raise Invalid(f"{field}: the pool has no metadata column {quoted(name)}, {has}.")


def slices_of(database: Database, job: JobRecord, by: str) -> dict[str | None, Array]:
    """The items under each value of a metadata column, the commonest first."""
    slices: defaultdict[str | None, list[int]] = defaultdict(list)
    for item, value in enumerate(metadata_values(database, job, by, "by")):
        slices[value].append(item)
    if len(slices) > MOST_SLICES:
        raise Invalid(f"by: {quoted(by)} has over {MOST_SLICES} values, too many to slice by.")
    return {
        value: np.array(slices[value]) for value in sorted(slices, key=lambda v: -len(slices[v]))
    }


def items_where(database: Database, job: JobRecord, where: str | None, field: str) -> Array | None:
    """A mask, from `COLUMN=VALUE`. Case and 7.0 for 7 count only if some value is exactly that."""
    if where is None:
        return None
    by, _, wanted = where.partition("=")
    values = [value or "" for value in metadata_values(database, job, by.strip(), field)]
    distinct = dict.fromkeys(values)
    alike = {wanted} & distinct.keys() or {v for v in distinct if label_key(v) == label_key(wanted)}
    if not alike:
        raise Invalid(f"{field}: no item has {quoted(wanted)} there, only {listed(distinct)}.")
    return np.array([value in alike for value in values])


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
        items_where(database, job, new.gate.where, "gate.where")
    if new.group and new.group != old.group:
        metadata_values(database, job, new.group, "group")
    if new.focus and new.focus != old.focus:
        values = slices_of(database, job, new.focus.by)
        if new.focus.value not in values:
            raise Invalid(f"focus.value: it must be one of {listed([v for v in values if v])}.")
