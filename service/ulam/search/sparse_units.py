"""Arrays with an entry for each unit, where units are too many to list, as pairs of outputs are.

Nearly all the entries are equal, so only the others are kept. These arrays do what the engine does
with a dense one: indexing by units, and elementwise arithmetic. Anything else raises a TypeError.
"""

from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import NDArray

from ulam.arrays import Indices, Mask


class Among:
    """In place of the list of a part's units, where those keep their numbers."""

    def __init__(self, holds: Callable[[Indices], Mask], size: int) -> None:
        self.holds, self.size = holds, size

    def __getitem__(self, units: Any) -> Any:
        return units


class SparseArray(NDArrayOperatorsMixin):
    def __init__(self, keys: Indices, values: NDArray[Any], fill: Any, size: int) -> None:
        """`keys` are in order, and `values` has them on its last axis."""
        self.keys, self.values, self.fill, self.size = keys, values, fill, size

    def __getitem__(self, index: Any) -> Any:
        *leading, units = index if isinstance(index, tuple) else (index,)
        keys, values = self.keys, self.values[(*leading, slice(None))]
        if isinstance(units, Among):
            held = units.holds(keys)
            return SparseArray(keys[held], values[..., held], self.fill, units.size)
        wanted = np.atleast_1d(np.asarray(units, np.intp))
        found = np.full((*values.shape[:-1], len(wanted)), self.fill, values.dtype)
        if len(wanted) > len(keys) and (wanted[1:] > wanted[:-1]).all():
            places, there = _find(keys, wanted)
            found[..., places] = values[..., there]
        else:
            places, there = _find(wanted, keys)
            found[..., there] = values[..., places]
        return found if np.ndim(units) else found[..., 0][()]

    def __setitem__(self, units: Any, values: Any) -> None:
        places = self._places_for(units)
        self.values[..., places] = values

    def _places_for(self, units: Any) -> Indices:
        wanted = np.atleast_1d(np.asarray(units, np.intp))
        new = np.unique(wanted[~_find(wanted, self.keys).there])
        filled = np.full((*self.values.shape[:-1], len(new)), self.fill, self.values.dtype)
        order = (keys := np.concatenate([self.keys, new])).argsort(stable=True)
        self.keys, self.values = keys[order], np.concatenate([self.values, filled], -1)[..., order]
        return np.asarray(self.keys.searchsorted(units))

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, out: Any = None) -> Any:
        if method == "at":
            places = self._places_for(inputs[1])
            return ufunc.at(self.values, places, *inputs[2:])
        result = _elementwise(ufunc, inputs) if method == "__call__" else NotImplemented
        if out is not None:
            vars(self).update(vars(result))
        return result if out is None else self

    def __array_function__(self, function: Any, _types: Any, given: Any, _options: Any) -> Any:
        if function is np.flatnonzero and not self.fill:
            return self.keys[self.values != 0]
        if function is np.count_nonzero:
            return (self != 0).sum()
        if function is np.stack:
            return _elementwise(
                lambda *rows: np.stack(rows) if np.ndim(rows[0]) else rows[0], *given
            )
        return _elementwise(function, given) if function is np.where else NotImplemented

    def __array__(self, *_: object, **__: object) -> NDArray[Any]:
        raise TypeError("there are too many units to list")

    def copy(self) -> "SparseArray":
        return SparseArray(self.keys, self.values.copy(), self.fill, self.size)

    def sum(self) -> Any:
        return self.values.sum() + self.fill * (self.size - len(self.keys))

    def any(self) -> bool:
        return bool(np.count_nonzero(self))

    def all(self) -> bool:
        return bool(np.count_nonzero(self) == self.size)


def sparse(size: int, fill: Any, keys: Indices | None = None, values: Any = ()) -> Any:
    """It stands in for an array, and is typed as one by its callers."""
    if keys is None:
        keys, values = np.zeros(0, np.intp), np.full(0, fill)
    return SparseArray(keys, values, fill, size)


def places_among(units: Indices | Among, wanted: Indices) -> Indices:
    """Where each wanted unit is among a part's units, which are in order, or -1."""
    if isinstance(units, Among):
        return np.where(units.holds(wanted), wanted, -1)
    found, (places, there) = np.full(len(wanted), -1), _find(wanted, units)
    found[there] = places
    return found


class _Found(NamedTuple):
    places: Indices  # of those that are there
    there: Mask


def _find(wanted: Indices, among: Indices) -> _Found:
    places = among.searchsorted(wanted)
    there = places < len(among)
    there[there] = among[places[there]] == wanted[there]
    return _Found(places[there], there)


def _elementwise(function: Callable[..., Any], given: Sequence[Any]) -> SparseArray:
    arrays = [each for each in given if isinstance(each, SparseArray)]
    keys = reduce(np.union1d, [a.keys for a in arrays if len(a.keys)] or [arrays[0].keys])
    values = (each[keys] if isinstance(each, SparseArray) else each for each in given)
    fill = function(*(each.fill if isinstance(each, SparseArray) else each for each in given))
    return SparseArray(keys, function(*values), np.asarray(fill)[()], arrays[0].size)
