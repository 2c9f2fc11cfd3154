"""A sparse matrix with a row for each output, and the few products that a refit needs.

A refit takes hundreds of small ones, on which SciPy would spend most of the time on overhead.
"""

from typing import NamedTuple

import numpy as np
import scipy

from ulam.arrays import Floats, Indices, Mask, kernel

_FEWEST_IN_A_LONG_ROW = 64


class SparseRows(NamedTuple):
    """Some rows of a compressed matrix, which is shared and not copied."""

    first: Indices
    end: Indices
    columns: Indices
    values: Floats
    width: int

    @classmethod
    def of(cls, matrix: "scipy.sparse.csr_array") -> "SparseRows":
        start, columns = matrix.indptr.astype(np.intp), matrix.indices.astype(np.intp)
        return cls(start[:-1], start[1:], columns, matrix.data, matrix.shape[1])

    def take(self, rows: Indices) -> "SparseRows":
        return SparseRows(self.first[rows], self.end[rows], self.columns, self.values, self.width)

    def times(self, matrix: Floats) -> Floats:
        return _times(*self, np.ascontiguousarray(matrix))

    def dot(self, vectors: Floats, which: Indices | None = None) -> Floats:
        """Each row with one vector, or with `vectors[which]`."""
        which = np.zeros(len(self.first), np.intp) if which is None else which
        return _dot(*self, np.atleast_2d(vectors), which)

    def sums(self, weights: Floats, start: Indices) -> Floats:
        """The weighted sum of each run of rows, from one `start` to the next."""
        return _sums(*self, weights, start)

    def total(self, weights: Floats) -> Floats:
        return np.asarray(self.sums(weights, np.array([0, len(weights)]))[0])

    def cross(self, weights: Floats, other: "SparseRows") -> Floats:
        """selfᵀ diag(weights) other."""
        if (long := self._long()) is None:
            return _cross(*self, weights, *other)
        product = (self._dense(long).T * weights[long]) @ other._dense(long)
        return np.asarray(product + _cross(*self, np.where(long, 0, weights), *other))

    def quadratic(self, matrix: Floats) -> Floats:
        """rowᵀ matrix row, for each."""
        if (long := self._long()) is None:
            return _quadratic(*self, matrix)
        dense, forms = self._dense(long), np.empty(len(long))
        forms[long] = np.vecdot(dense @ matrix, dense)
        forms[~long] = _quadratic(*self.take(np.flatnonzero(~long)), matrix)
        return forms

    def _long(self) -> Mask | None:
        """The rows that are quicker as dense ones: outputs that many hypotheses wrote."""
        if self.width <= _FEWEST_IN_A_LONG_ROW:
            return None
        long = self.end - self.first > max(_FEWEST_IN_A_LONG_ROW, self.width // 5)
        return long if long.any() else None

    def _dense(self, rows: Mask) -> Floats:
        some = self.take(np.flatnonzero(rows))
        return some.sums(np.ones(len(some.first)), np.arange(len(some.first) + 1))


@kernel
def _times(
    first: Indices, end: Indices, columns: Indices, values: Floats, _: int, matrix: Floats
) -> Floats:
    product = np.zeros((len(first), matrix.shape[1]))
    for row in range(len(first)):
        for at in range(first[row], end[row]):
            for k in range(matrix.shape[1]):
                product[row, k] += values[at] * matrix[columns[at], k]
    return product


@kernel
def _dot(
    first: Indices,
    end: Indices,
    columns: Indices,
    values: Floats,
    _: int,
    vectors: Floats,
    which: Indices,
) -> Floats:
    products = np.zeros(len(first))
    for row in range(len(first)):
        for at in range(first[row], end[row]):
            products[row] += values[at] * vectors[which[row], columns[at]]
    return products


@kernel
def _sums(
    first: Indices,
    end: Indices,
    columns: Indices,
    values: Floats,
    width: int,
    weights: Floats,
    start: Indices,
) -> Floats:
    sums = np.zeros((len(start) - 1, width))
    for run in range(len(sums)):
        for row in range(start[run], start[run + 1]):
            for at in range(first[row], end[row]):
                sums[run, columns[at]] += weights[row] * values[at]
    return sums


@kernel
def _cross(
    first: Indices,
    end: Indices,
    columns: Indices,
    values: Floats,
    width: int,
    weights: Floats,
    other_first: Indices,
    other_end: Indices,
    other_columns: Indices,
    other_values: Floats,
    other_width: int,
) -> Floats:
    product = np.zeros((width, other_width))
    for row in np.flatnonzero(weights):
        for at in range(first[row], end[row]):
            line, factor = product[columns[at]], weights[row] * values[at]
            for to in range(other_first[row], other_end[row]):
                line[other_columns[to]] += factor * other_values[to]
    return product


@kernel
def _quadratic(
    first: Indices, end: Indices, columns: Indices, values: Floats, _: int, matrix: Floats
) -> Floats:
    forms = np.zeros(len(first))
    for row in range(len(first)):
        total = 0.0
        for at in range(first[row], end[row]):
            line, inner = matrix[columns[at]], 0.0
            for to in range(first[row], at):
                inner += values[to] * line[columns[to]]
            total += values[at] * (2 * inner + values[at] * line[columns[at]])
        forms[row] = total
    return forms
