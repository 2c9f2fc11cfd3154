"""Turn callers' arguments into clean values, or raise a ValueError that names the cause."""

import math
import secrets
from collections.abc import Collection
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ulam.arrays import Indices, Votes
from ulam.search.outputs import DistinctOutputs

MOST_CLASSES = 32_767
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
    return indices("predictions", array, -1, n_classes - 1, hint)


def item_labels(name: str, values: ArrayLike, n_items: int, n_classes: int, lowest: int) -> Indices:
    array = indices(name, values, lowest, n_classes - 1)
    if array.shape != (n_items,):
        raise ValueError(f"{name} needs a label for each of {n_items} items, not {array.shape}")
    return array.astype(np.intp)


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
