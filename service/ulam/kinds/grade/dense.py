"""Symmetric matrices with a row for each hypothesis, by Cholesky's factor.

With 500 hypotheses, NumPy's general routines would take most of a refit.
"""

import numpy as np
import scipy

from ulam.arrays import Floats

_MOST_IN_A_SMALL_ONE = 64


class Factored:
    """A positive definite matrix."""

    def __init__(self, matrix: Floats, *, roughly: bool = False) -> None:
        """`roughly` lets a large one be in single precision, which takes half the time."""
        if roughly and len(matrix) > _MOST_IN_A_SMALL_ONE:
            matrix = matrix.astype(np.float32)
        self._potrs, self._trtri = scipy.linalg.get_lapack_funcs(("potrs", "trtri"), [matrix])
        self._lower: Floats = scipy.linalg.cholesky(matrix.T, lower=True, check_finite=False)

    def solve(self, right: Floats) -> Floats:
        return np.asarray(self._potrs(self._lower, right, lower=True)[0], float)

    def log_determinant(self) -> float:
        return float(2 * np.log(self._lower.diagonal()).sum())

    def inverse(self) -> Floats:
        half = self._inverted()
        return np.asarray(half.T @ half)

    def inverse_diagonal(self) -> Floats:
        half = self._inverted()
        return np.asarray(np.vecdot(half.T, half.T), np.float64)

    def _inverted(self) -> Floats:
        return np.asarray(self._trtri(self._lower, lower=True)[0])


def correlated(normals: Floats, covariance: Floats) -> Floats:
    """Rows of independent normals, given this covariance. Some scores may be known exactly."""
    if len(covariance) > _MOST_IN_A_SMALL_ONE:
        ridge = 1e-9 * (1 + covariance.diagonal().max()) * np.eye(len(covariance))
        lower, failed = scipy.linalg.lapack.dpotrf((covariance + ridge).T, lower=True)
        if not failed:
            return np.asarray(scipy.linalg.blas.dtrmm(1, lower, normals.T, lower=True).T)
    values, vectors = np.linalg.eigh(covariance)
    return np.asarray(normals @ (vectors * np.sqrt(values.clip(0)) @ vectors.T))
