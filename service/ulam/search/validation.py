"""Turn callers' arguments into clean values, or raise a ValueError that names the cause."""

import math
import secrets
from collections.abc import Collection
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ulam.search.arrays import Floats, Indices, Votes
from ulam.search.claims import class_measurement
from ulam.search.claims.base import Goal
from ulam.search.metrics import ACCURACY, CLASS_METRICS, METRICS, class_of
from ulam.search.metrics.base import Metric
from ulam.search.outputs import DistinctOutputs, GradedPool
from ulam.search.pool import Pool

MOST_CLASSES = 32_767
BY_POSTERIOR = "modified-ngbs", "ngbs", "random"  # the others count mistakes to find their leader
_WHOLE, _FLOAT = (int, np.integer, np.bool_), (float, np.floating)


def whole(name: str, value: Any, lowest: int, highest: float = math.inf) -> int:
    if not isinstance(value, _WHOLE) and not (isinstance(value, _FLOAT) and value.is_integer()):
        raise ValueError(f"{name} must be a whole number, not {value!r}")
    number = int(value)
    if not lowest <= number <= highest:
        limits = f"at least {lowest}" if highest == math.inf else f"from {lowest} to {highest}"
        raise ValueError(f"{name} must be {limits}, not {number}")
    return number


def fraction(name: str, value: Any, below: float, *, zero: bool = False) -> float:
    if not isinstance(value, Real) or not (0 < float(value) < below or (zero and value == 0)):
        lowest = "at least 0" if zero else "above 0"
        raise ValueError(f"{name} must be a number {lowest} and below {below:g}, not {value!r}")
    return float(value)


def seed(value: Any) -> int:
    """Any whole number, or None for a fresh one."""
    return secrets.randbits(63) if value is None else whole("seed", value, -(2**63)) % 2**64


def one_of(name: str, value: Any, options: Collection[str]) -> str:
    if not isinstance(value, str) or value not in options:
        raise ValueError(f"{name} must be one of {', '.join(options)}, not {value!r}")
    return value


def annotator_name(value: Any) -> str:
    if not isinstance(value, str):
        raise ValueError(f"annotator must be a string, not {value!r}")
    return value


def numbers(name: str, values: ArrayLike) -> NDArray[Any]:
    try:
        array = np.asarray(values)
    except ValueError:
        raise ValueError(f"the rows of {name} differ in length") from None
    if array.dtype.kind not in "biuf":
        raise ValueError(f"{name} must hold numbers, not values of type {array.dtype}")
    return array


def indices(name: str, values: ArrayLike, lowest: int, highest: int, hint: str = "") -> Votes:
    """Whole numbers in a range, in the type they came in."""
    array = numbers(name, values)
    fractional = array.dtype.kind == "f" and bool((array != np.round(array)).any())
    if array.size and (fractional or array.min() < lowest or array.max() > highest):
        bad = (array < lowest) | (array > highest)
        if fractional:
            bad |= array != np.round(array)
        place = tuple(int(axis) for axis in np.unravel_index(bad.argmax(), array.shape))
        raise ValueError(
            f"{name}[{', '.join(map(str, place))}] is {array[place]}, but must be a whole number "
            f"from {lowest} to {highest}{hint}"
        )
    return array


def prediction_matrix(values: ArrayLike, n_classes: int) -> Votes:
    array = numbers("predictions", values)
    if array.ndim != 2:
        raise ValueError(f"predictions must be items × hypotheses, not of shape {array.shape}")
    if not len(array):
        raise ValueError("predictions has no items")
    hint = f" (n_classes is {n_classes}, and -1 abstains)"
    array = indices("predictions", array, -1, n_classes - 1, hint)
    if n_classes > 127 or array.dtype == np.int16:
        return array.astype(np.int16, copy=False)
    return array.astype(np.int8, copy=False)


def item_labels(name: str, values: ArrayLike, n_items: int, n_classes: int, lowest: int) -> Indices:
    array = indices(name, values, lowest, n_classes - 1)
    if array.shape != (n_items,):
        raise ValueError(f"{name} needs a label for each of {n_items} items, not {array.shape}")
    return array.astype(np.intp)


def _prior_weights(values: ArrayLike, n_columns: int) -> Floats:
    array = numbers("prior", values).astype(float)
    if array.shape != (n_columns,):
        raise ValueError(
            f"prior needs a weight for each of {n_columns} hypotheses, not {array.shape}"
        )
    if not np.isfinite(array).all() or (array < 0).any():
        raise ValueError("prior weights must be finite and not negative")
    if n_columns and not array.any():
        raise ValueError("prior weights must not all be zero")
    return np.asarray(array / array.max(initial=0))


def output_matrix(values: ArrayLike) -> Votes:
    array = numbers("outputs", values)
    if array.ndim != 2:
        raise ValueError(f"outputs must be items × hypotheses, not of shape {array.shape}")
    if not (indices("outputs", array, -1, 2**63 - 2, " (-1 is none)") >= 0).any():
        raise ValueError("outputs has nothing to grade")
    return array


def gold_verdicts(values: ArrayLike | None, outputs: DistinctOutputs) -> Indices:
    """Per distinct output: its known verdict, or -1."""
    verdicts, rows = np.full(len(outputs.item), -1), outputs.row_of
    if values is not None:
        gold = indices("gold", values, -1, 1)
        if gold.shape != rows.shape:
            raise ValueError(f"gold needs the shape of outputs, {rows.shape}, not {gold.shape}")
        known = (gold >= 0) & (rows >= 0)
        verdicts[rows[known]] = gold[known]
        if (clash := known & (verdicts[rows] != gold)).any():
            raise ValueError(f"gold differs for equal outputs of item {clash.any(1).argmax()}")
    return verdicts


def pool(predictions: ArrayLike | Pool, n_classes: int, gold: ArrayLike | None) -> Pool:
    if isinstance(predictions, Pool):
        return predictions
    n_classes = whole("n_classes", n_classes, 2, MOST_CLASSES)
    matrix = prediction_matrix(predictions, n_classes)
    known = np.full(len(matrix), -1) if gold is None else gold
    return Pool(matrix, n_classes, item_labels("gold", known, len(matrix), n_classes, -1))


def goal(confidence: Any, certify: Any, precision: Any, target: str, strategy: str) -> Goal:
    if certify or precision is not None:
        if target == "exact":
            raise ValueError(
                "certify and precision need the target best: they read each item once, and exact "
                "rests on asking again"
            )
        if strategy == "agnostic":
            raise ValueError(
                "certify and precision cannot share the budget of the strategy agnostic"
            )
    precision = None if precision is None else fraction("precision", precision, 0.5)
    return Goal(fraction("confidence", confidence, 1), bool(certify), precision)


def metric(value: Any, pool: Pool, target: str, strategy: str) -> Metric:
    name, _, label = str(value).partition(":")
    if name in CLASS_METRICS and label.isdecimal():
        chosen = CLASS_METRICS[name](whole("the metric's class", int(label), 0, pool.n_classes - 1))
    else:
        offered = [*METRICS, *(f"{name}:CLASS" for name in CLASS_METRICS)]
        if value not in list(METRICS):
            raise ValueError(f"metric must be one of {', '.join(offered)}, not {value!r}")
        chosen = METRICS[name]
    if chosen != ACCURACY:
        if isinstance(pool, GradedPool):
            raise ValueError(
                "metric must be accuracy when outputs are graded: they have no classes"
            )
        if target == "exact":
            raise ValueError("metric needs the target best: one that is exactly right wins by any")
        if strategy not in BY_POSTERIOR:
            raise ValueError(f"metric cannot steer the strategy {strategy}, which counts mistakes")
    return chosen


NO_AUDIT = (
    "a mean over the classes divides by the unknown size of each, so no audit can prove it. "
    "Use accuracy, or the f1, precision or recall of one class"
)


def auditable(metric: Metric) -> bool:
    return metric == ACCURACY or class_of(metric) is not None


def reachable(goal: Goal, metric: Metric, n_classes: int) -> Goal:
    if goal.certify and not auditable(metric):
        raise ValueError(f"certify cannot go with this metric: {NO_AUDIT}")
    most = class_measurement.MOST_CLASSES
    if goal.precision is not None and not auditable(metric) and n_classes > most:
        raise ValueError(
            f"precision can measure a mean over {most} classes at most, not {n_classes}"
        )
    return goal


def costs(values: ArrayLike | None, n_columns: int, target: str, strategy: str) -> Floats | None:
    """Per column. One that is not known counts as infinite."""
    if values is None:
        return None
    if target == "exact" or strategy not in BY_POSTERIOR:
        raise ValueError(
            "costs need the target best, and the strategy modified-ngbs, ngbs or random"
        )
    array = numbers("costs", values).astype(float)
    if array.shape != (n_columns,) or (array < 0).any():
        raise ValueError(f"costs needs a number from 0, or NaN, for each of {n_columns} hypotheses")
    return np.where(np.isnan(array), np.inf, array)


def probabilities(values: ArrayLike | None, pool: Pool) -> Floats | None:
    if values is None:
        return None
    array, shape = (
        np.asarray(numbers("probabilities", values), float),
        (pool.n_items, pool.n_classes),
    )
    if array.shape != shape or (array < 0).any() or (array > 1 + 1e-3).any():
        raise ValueError(f"probabilities must be items × classes, {shape}, from 0 to 1 or NaN")
    return array


def merged_prior(pool: Pool, prior: ArrayLike | None) -> tuple[Floats, Floats]:
    """The prior of each distinct hypothesis, and each column's share of its hypothesis.

    Stated weights add up over duplicates. Without them, submitting a model twice gains it nothing.
    """
    if prior is None:
        weights = 1 / np.bincount(pool.hypothesis_of)[pool.hypothesis_of]
    else:
        weights = _prior_weights(prior, pool.n_columns)
    merged = np.bincount(pool.hypothesis_of, weights).astype(float)
    return merged / merged.sum(), weights / np.maximum(merged, 1e-300)[pool.hypothesis_of]
