"""Reading the items that a caller gives a model."""

from collections.abc import Iterable, Mapping
from sys import float_info
from typing import Any

import numpy as np

from ulam.learn.examples import Array, LearningError


def folded(name: object) -> str:
    """Names match as a pool's do, whatever their case and outer spaces."""
    return str(name).strip().casefold()


def read_votes(
    predictions: Any, uses: list[str], classes: Mapping[str, int], place: str
) -> list[int] | None:
    """The class that each of `uses` gave, or -1. None if none of them gave one."""
    if predictions is None:
        return None
    if not isinstance(predictions, Mapping):
        raise LearningError(f"The predictions of {place} must be a mapping by hypothesis.")
    given = {folded(name): label for name, label in predictions.items()}
    votes = [_vote(given.get(folded(name)), name, classes, place) for name in uses]
    if max(votes, default=-1) < 0:
        return None
    if missing := [name for name in uses if folded(name) not in given]:
        raise LearningError(
            f"{place} lacks the prediction of {missing[0]!r}. Give one for each of "
            f"{', '.join(uses)}, with null where there is none, or leave them all out."
        )
    return votes


def _vote(label: Any, name: str, classes: Mapping[str, int], place: str) -> int:
    if isinstance(label, float | np.floating):  # as a frame holds whole numbers with gaps
        label = None if np.isnan(label) else int(label) if float(label).is_integer() else label
    if label is None or not folded(label):
        return -1
    if (vote := classes.get(str(label), classes.get(folded(label)))) is None:
        raise LearningError(
            f"In {place}, {name!r} predicts {str(label)[:80]!r}, which is not one of the model's "
            "classes. Give null for a reply that names no class."
        )
    return vote


def read_features(features: Any, names: list[str], place: str) -> Array:
    if isinstance(features, Mapping):
        features = _in_order(features, names, place)
    if isinstance(features, str) or not isinstance(features, Iterable):
        raise LearningError(f"The features of {place} must be a list, or a mapping by name.")
    values = [value.item() if isinstance(value, np.generic) else value for value in features]
    if len(values) != len(names):
        raise LearningError(
            f"{place} has {len(values)} features, and this model was trained on {len(names)}."
        )
    for name, value in zip(names, values, strict=True):
        if value is not None and (
            not isinstance(value, int | float) or abs(value) > float_info.max
        ):
            raise LearningError(f"Feature {name!r} of {place} is not a finite number: {value!r}.")
    return np.array(values, np.float64)


def _in_order(features: Mapping[Any, Any], names: list[str], place: str) -> list[Any]:
    given = {folded(name): value for name, value in features.items()}
    keys = [folded(name) for name in names]
    if unknown := sorted(given.keys() - set(keys)):
        raise LearningError(f"{place} has a feature that this model does not know: {unknown[0]!r}.")
    if missing := [name for name, key in zip(names, keys, strict=True) if key not in given]:
        raise LearningError(
            f"{place} lacks the feature {missing[0]!r}. Give null if its value is not known."
        )
    return [given[key] for key in keys]
