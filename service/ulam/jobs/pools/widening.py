"""A pool with more hypotheses."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ulam.errors import Conflict, Invalid
from ulam.files import folded, listed, quoted
from ulam.jobs.pools.columns import Array, Columns, Header, check_limits, summed
from ulam.schemas.pools import Halfspace
from ulam.search.theory.halfspaces import halfspace_predictions


def with_hypotheses(
    old: Columns, added: Header, predictions: Array, probabilities: Mapping[str, Array]
) -> Columns:
    existing = {folded(name): column for column, name in enumerate(old.header.hypotheses)}
    new = []
    for column, name in enumerate(added.hypotheses):
        if folded(name) not in existing:
            new.append(column)
        elif not np.array_equal(predictions[:, column], old.predictions[:, existing[folded(name)]]):
            raise Conflict(
                f"The job already has a hypothesis {quoted(name)}, with other predictions. "
                "Give the new one a name of its own."
            )
    names = [added.hypotheses[column] for column in new]
    check_limits(len(predictions), len(existing) + len(new))
    planes = {name: added.halfspaces[name] for name in names if name in added.halfspaces}
    hypotheses = old.header.hypotheses + names
    untuned = {*map(folded, old.header.untuned + added.untuned)}
    header = Header(
        hypotheses=hypotheses,
        halfspaces=old.header.halfspaces | planes,
        untuned=[name for name in hypotheses if folded(name) in untuned],
        absent=old.header.absent | {n: added.absent[n] for n in names if n in added.absent},
        additions=old.header.additions,
        judges=old.header.judges,
    )
    wider = np.hstack([old.predictions, predictions[:, new]])
    sums = [old.probabilities, *(probabilities[name] for name in names if name in probabilities)]
    return replace(old, header=header, predictions=wider, probabilities=summed(len(wider), sums))


def with_halfspaces(
    old: Columns, features: list[str], halfspaces: list[Halfspace], untuned: bool
) -> Columns:
    if len({folded(halfspace.name) for halfspace in halfspaces}) < len(halfspaces):
        raise Invalid("halfspaces: two have the same name.")
    check_limits(len(old.features), len(halfspaces))
    planes = {half.name: [*_weights(half, features), half.bias] for half in halfspaces}
    added = Header(hypotheses=list(planes), halfspaces=planes, untuned=list(planes) * untuned)
    return with_hypotheses(old, added, sides(old.features, planes), {})


def _weights(halfspace: Halfspace, features: list[str]) -> list[float]:
    weights, place = halfspace.weights, f"The halfspace {quoted(halfspace.name)}"
    if isinstance(weights, list):
        if len(weights) != len(features):
            raise Invalid(f"{place} has {len(weights)} weights for {len(features)} features.")
        return weights
    by_name = {folded(name): weight for name, weight in weights.items()}
    if unknown := by_name.keys() - map(folded, features):
        raise Invalid(f"{place} names features that the pool lacks: {listed(sorted(unknown))}.")
    return [by_name.get(folded(name), 0.0) for name in features]


def sides(features: Array, planes: dict[str, list[float]]) -> Array:
    """A halfspace abstains on an item that lacks a feature which it weighs."""
    coefficients = np.array(list(planes.values()))
    weights, missing = coefficients[:, :-1], np.isnan(features)
    sides = halfspace_predictions(np.where(missing, 0, features), weights, coefficients[:, -1])
    return np.where(missing @ (weights != 0).T, np.int8(-1), sides)
