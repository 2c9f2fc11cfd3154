"""The estimators' kernels."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import row_norms, safe_sparse_dot

from ulam.learn.examples import Array
from ulam.learn.solver.gaussian import to_gaussian
from ulam.learn.solver.gram import Gram

KERNELS = {"linear", "rbf", "precomputed"}
ENTRIES_AT_ONCE = 2**22


@dataclass(frozen=True)
class Kernel:
    """A kernel and the rows it is evaluated against. "precomputed" needs only their indices."""

    name: str
    gamma: float
    indices: Array
    rows: Any
    centre: Array | None

    @classmethod
    def fit(cls, name: str, gamma: float | str, X: Any, weights: Array) -> "Kernel":
        """Rows of no weight count for nothing."""
        indices = np.arange(X.shape[0])
        if name == "precomputed":
            return cls(name, 0.0, indices, None, None)
        used = X[weights > 0]
        # Distances lose precision far from the origin, as with timestamps.
        centre = used.mean(axis=0) if name == "rbf" and not sparse.issparse(X) else None
        if gamma == "auto":
            gamma = 1 / X.shape[1]
        elif gamma == "scale":
            variance = _variance(used, weights[weights > 0])
            gamma = 1 / (X.shape[1] * variance) if variance > 0 else 1.0
        return cls(name, float(gamma), indices, X if centre is None else X - centre, centre)

    def restricted(self, keep: Array) -> "Kernel":
        rows = None if self.rows is None else self.rows[keep]
        return Kernel(self.name, self.gamma, self.indices[keep], rows, self.centre)

    def gram(self, X: Any, megabytes: float) -> Gram:
        """The kernel among its own rows. `X` is read only if it is precomputed."""
        if self.name == "precomputed":

            def compute(rows: Array) -> Array:
                return np.asarray(X[self.indices[rows]][:, self.indices])
        else:
            own, norms = self._transposed(), row_norms(self.rows, squared=True)

            def compute(rows: Array) -> Array:
                values: Array = np.asarray(safe_sparse_dot(self.rows[rows], own, dense_output=True))
                if self.name == "rbf":
                    to_gaussian(values, norms[rows], norms, self.gamma)
                return values

        return Gram(compute, len(self.indices), megabytes)

    def expand(self, X: Any, coefficients: Array) -> Array:
        """K(X, rows) @ coefficients, a bounded piece at a time."""
        if len(self.indices) == 0:
            return np.zeros((X.shape[0], coefficients.shape[1]))
        if self.name == "precomputed":
            return np.asarray(X[:, self.indices] @ coefficients)
        if self.name == "linear":
            return np.asarray(X @ (self.rows.T @ coefficients))
        own, norms = self._transposed(), row_norms(self.rows, squared=True)
        step = max(1, ENTRIES_AT_ONCE // max(len(self.indices), X.shape[1]))
        pieces = (self._centred(X[start : start + step]) for start in range(0, X.shape[0], step))
        return np.vstack([self._evaluate(piece, own, norms) @ coefficients for piece in pieces])

    def _transposed(self) -> Any:
        return self.rows.T.tocsr() if sparse.issparse(self.rows) else self.rows.T

    def _centred(self, X: Any) -> Any:
        return X if self.centre is None else np.asarray(X - self.centre)

    def _evaluate(self, X: Any, own: Any, own_norms: Array) -> Array:
        values: Array = np.asarray(safe_sparse_dot(X, own, dense_output=True))
        if self.name == "rbf":
            values *= 2 * self.gamma
            values -= self.gamma * own_norms
            values -= self.gamma * row_norms(X, squared=True)[:, None]
            np.exp(values, out=values)
        return values


def _variance(X: Any, weights: Array) -> float:
    """Of all X's entries, as if each row were repeated by its weight."""
    mean = np.average(np.asarray(X.mean(axis=1)).ravel(), weights=weights)
    if sparse.issparse(X):
        squares = row_norms(X, squared=True) - X.shape[1] * mean**2
    else:
        squares = row_norms(X - mean, squared=True)
    return float(np.average(squares, weights=weights)) / int(X.shape[1])
