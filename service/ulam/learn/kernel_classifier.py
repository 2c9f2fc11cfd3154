"""What SVMPlus and OracleSVM share as scikit-learn estimators."""

import warnings
from itertools import combinations
from numbers import Real
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from ulam.learn.examples import Array
from ulam.learn.kernels import Kernel
from ulam.learn.solver.problem import Solution

POSITIVE = Interval(Real, 0, None, closed="neither")
WIDTH = [StrOptions({"scale", "auto"}), Interval(Real, 0, None, closed="left")]


class KernelClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """One two-class machine for each pair of classes, and a vote among them."""

    kernel: str
    gamma: float | str
    tol: float

    def decision_function(self, X: Any) -> Array:
        """How firmly each row falls on the side of each class.

        Args:
            X: Rows × features; or their kernel against the training rows, if it is precomputed.

        Returns:
            One value for each row, positive for `classes_[1]`. With more than two classes, there is
            a column for each class, as in SVC.
        """
        values = self._pair_values(X)
        if len(self.classes_) == 2:
            return values[:, 0]
        sides = self._sides()
        totals = values @ sides
        return np.asarray(self._votes(values) + totals / (3 * (np.abs(totals) + 1)))

    def predict(self, X: Any) -> Array:
        """The class that wins most of its pairs.

        Args:
            X: As for `decision_function`.

        Returns:
            Each row's class.
        """
        votes = self._votes(self._pair_values(X))
        return np.asarray(self.classes_[votes.argmax(axis=1)])

    @property
    def coef_(self) -> Array:
        """w, a row for each pair of classes. Only a linear kernel has it."""
        if self.kernel != "linear":
            raise AttributeError("coef_ exists only with kernel='linear'.")
        return np.asarray(self.dual_coef_ @ self._support.rows)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        tags.input_tags.sparse = self.kernel != "precomputed"
        return tags

    def _read(self, X: Any, y: Any) -> tuple[Any, Array]:
        """Check the parameters and the data. Returns X, and y as indices into `classes_`."""
        self._validate_params()
        X, y = validate_data(self, X, y, accept_sparse=self._sparse_format(), dtype=np.float64)
        check_classification_targets(y)
        if self.kernel == "precomputed" and X.shape[0] != X.shape[1]:
            raise ValueError(f"A precomputed kernel must be square, and X is {X.shape}.")
        self.classes_, labels = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("Training needs two classes or more, and y has only one class.")
        return X, labels

    def _keep(self, kernel: Kernel, coefficients: Array, solutions: list[Solution]) -> None:
        self.support_ = np.flatnonzero(coefficients.any(axis=0))
        self._support = kernel.restricted(self.support_)
        self.dual_coef_ = coefficients[:, self.support_]
        self.intercept_ = np.array([solution.intercept for solution in solutions])
        self.objective_ = np.array([solution.objective for solution in solutions])
        self.duality_gap_ = float(np.max([solution.gap for solution in solutions]))
        self.n_iter_ = np.array([solution.steps for solution in solutions])
        self.solver_ = [solution.solver for solution in solutions]
        self.converged_ = self.duality_gap_ <= self.tol
        if not self.converged_:
            warnings.warn(
                f"{type(self).__name__} did not converge: its relative duality gap is "
                f"{self.duality_gap_:.1e}, over tol={self.tol:g}. Scale the inputs, make the "
                "penalties less extreme, or allow more steps.",
                ConvergenceWarning,
                stacklevel=3,
            )

    def _pair_values(self, X: Any) -> Array:
        check_is_fitted(self)
        X = validate_data(
            self, X, accept_sparse=self._sparse_format(), dtype=np.float64, reset=False
        )
        return np.asarray(self._support.expand(X, self.dual_coef_.T) + self.intercept_)

    def _sparse_format(self) -> str | bool:
        return False if self.kernel == "precomputed" else "csr"

    def _pairs(self) -> list[tuple[int, int]]:
        return list(combinations(range(len(self.classes_)), 2))

    def _sides(self) -> Array:
        """Pairs × classes: −1 for a pair's first class and +1 for its second."""
        first, second = np.eye(len(self.classes_))[np.transpose(self._pairs())]
        return np.asarray(second - first)

    def _votes(self, values: Array) -> Array:
        sides = self._sides()
        return np.asarray((values > 0) @ sides + (sides < 0).sum(axis=0))
