"""The covariance of the label model's weights."""

import numpy as np
import scipy

from ulam.arrays import Floats
from ulam.kinds.classify.loops import Singles


class Covariance:
    """(diag(1 / prior) + root'root)⁻¹, inverted over rows (Woodbury) or columns, if fewer."""

    def __init__(self, prior: Floats, root: Singles) -> None:
        self._deviation, self._root = np.sqrt(prior).astype(np.float32), root
        self._prior, self._few_rows = self._deviation**2, len(root) < len(prior)
        if not len(root):
            self._factor = root
        elif self._few_rows:
            scaled = root * self._prior
            self._factor = _whitener(scaled @ root.T, 1.0) @ scaled
        else:
            self._factor = _whitener(root.T @ root, 1 / prior)

    def times(self, rows: Singles) -> Singles:
        product: Singles = rows @ self._factor.T @ self._factor
        return rows * self._prior - product if self._few_rows else product

    def diagonal(self) -> Floats:
        squares: Floats = np.einsum("ij,ij->j", self._factor, self._factor).astype(float)
        return np.maximum(self._prior - squares, 1e-9) if self._few_rows else squares

    def draw(self, count: int, rng: np.random.Generator) -> Singles:
        from_prior = rng.standard_normal((count, len(self._prior)), np.float32) / self._deviation
        from_data = rng.standard_normal((count, len(self._root)), np.float32) @ self._root
        return self.times(from_prior + from_data)


def cholesky(matrix: Floats, ridge: Floats | float) -> Floats:
    """The lower factor of matrix + diag(ridge), allowing for sums in single precision."""
    matrix = matrix.astype(float)
    matrix.flat[:: len(matrix) + 1] += ridge + 1e-5 * matrix.diagonal()
    lower: Floats
    lower, failed = scipy.linalg.lapack.dpotrf(matrix.T, lower=1)
    if failed:  # rounding left an eigenvalue below zero
        lowest = np.linalg.eigvalsh(matrix)[0]
        lower = np.linalg.cholesky(matrix + (1e-14 - 2 * lowest) * np.eye(len(matrix))).astype(
            float
        )
    return lower


def _whitener(gram: Singles, ridge: Floats | float) -> Singles:
    lower = cholesky(gram.astype(float), ridge).astype(np.float32)
    inverse: Singles = scipy.linalg.lapack.strtri(lower, lower=1, overwrite_c=1)[0]
    return inverse
