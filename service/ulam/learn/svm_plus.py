"""SVM+ as a scikit-learn estimator. docs/reference/svm-plus.md is its reference."""

from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.validation import _check_sample_weight, check_array, check_is_fitted

from ulam.learn.examples import Array
from ulam.learn.kernel_classifier import POSITIVE, WIDTH, KernelClassifier
from ulam.learn.kernels import KERNELS, Kernel
from ulam.learn.solver.problem import DualProblem
from ulam.learn.solver.solve import solve


class SVMPlus(KernelClassifier):
    """Vapnik's SVM+: a support vector classifier that learns from privileged input.

    The privileged input is needed only in training, where it explains each row's slack. Without it
    this is scikit-learn's SVC. See V. Vapnik, "Learning with Nontrivial Teacher: Learning Using
    Privileged Information", slides 17 and 18.

    Args:
        C: The cost of slack.
        slack_penalty: Vapnik's γ, the penalty on the slack function's norm. Small values let the
            slacks vary more freely.
        slack: "hinge" charges for the positive part of a slack. "nonnegative" forbids the rest.
        kernel: "rbf", "linear" or "precomputed".
        gamma: The RBF kernel's width: a number, "scale" or "auto", as in SVC.
        privileged_kernel: As `kernel`, for the privileged input.
        privileged_gamma: As `gamma`, for the privileged input.
        class_weight: "balanced", or a mapping from class to weight. It multiplies `C`.
        tol: The relative duality gap at which to stop.
        max_iter: SMO steps before the interior-point fallback. None is 20,000 + 200 × rows.
        cache_size: Megabytes for each of the two kernel caches.
        warm_start: Whether to start from the last fit, if it had the same labels, rows with notes
            and `slack`.

    Example:
        >>> X, y = [[-2], [-1], [0.5], [-0.5], [1], [2]], [0, 0, 0, 1, 1, 1]
        >>> difficulty = [0, 0, 1, 1, 0, 0]
        >>> svm = ulam.SVMPlus(kernel="linear", slack_penalty=0.1).fit(X, y, privileged=difficulty)
        >>> svm.predict([[-3], [3]])
        array([0, 1])
        >>> svm.slack_function([0, 1]).round(1) + 0.0
        array([0. , 1.5])
    """

    __metadata_request__fit: ClassVar = {"privileged": True}
    _parameter_constraints: ClassVar = {
        "C": [POSITIVE],
        "slack_penalty": [POSITIVE],
        "slack": [StrOptions({"hinge", "nonnegative"})],
        "kernel": [StrOptions(KERNELS)],
        "gamma": WIDTH,
        "privileged_kernel": [StrOptions(KERNELS)],
        "privileged_gamma": WIDTH,
        "class_weight": [StrOptions({"balanced"}), dict, None],
        "tol": [POSITIVE],
        "max_iter": [Interval(Integral, 0, None, closed="left"), None],
        "cache_size": [POSITIVE],
        "warm_start": ["boolean"],
    }

    def __init__(
        self,
        C: float = 1.0,
        *,
        slack_penalty: float = 1.0,
        slack: str = "hinge",
        kernel: str = "rbf",
        gamma: float | str = "scale",
        privileged_kernel: str = "rbf",
        privileged_gamma: float | str = "scale",
        class_weight: str | dict[Any, float] | None = None,
        tol: float = 1e-6,
        max_iter: int | None = None,
        cache_size: float = 200,
        warm_start: bool = False,
    ):
        self.C = C
        self.slack_penalty = slack_penalty
        self.slack = slack
        self.kernel = kernel
        self.gamma = gamma
        self.privileged_kernel = privileged_kernel
        self.privileged_gamma = privileged_gamma
        self.class_weight = class_weight
        self.tol = tol
        self.max_iter = max_iter
        self.cache_size = cache_size
        self.warm_start = warm_start

    def fit(self, X: Any, y: Any, sample_weight: Any = None, *, privileged: Any = None) -> Self:
        """Train one machine for each pair of classes.

        Args:
            X: Rows × features, dense or sparse; or a square kernel matrix, if it is precomputed.
            y: Each row's class.
            sample_weight: Each row's weight, which acts as repeating the row would.
            privileged: Row for row with `X`. A row of NaN, or an empty sparse one, has no note.

        Returns:
            This estimator, fitted.
        """
        X, labels = self._read(X, y)
        weights = _check_sample_weight(sample_weight, X, dtype=np.float64, ensure_non_negative=True)
        costs = self._costs(labels, weights)
        notes, noted = self._read_privileged(privileged, len(labels))
        noted &= costs > 0
        kernel = Kernel.fit(self.kernel, self.gamma, X, weights)
        note_kernel = None
        if noted.any():
            note_kernel = Kernel.fit(
                self.privileged_kernel, self.privileged_gamma, notes, weights * noted
            )
        shape = (self.slack, labels.tobytes(), noted.tobytes(), (costs > 0).tobytes())
        starts = getattr(self, "_last_fit", {}).get(shape) if self.warm_start else None

        solutions = []
        coefficients, slack_coefficients = np.zeros((2, len(self._pairs()), len(labels)))
        for pair, (first, second) in enumerate(self._pairs()):
            rows = np.flatnonzero(((labels == first) | (labels == second)) & (costs > 0))
            problem = DualProblem(
                kernel.restricted(rows).gram(X, self.cache_size),
                signs=np.where(labels[rows] == second, 1.0, -1.0),
                costs=costs[rows],
                noted=noted[rows],
                privileged_kernel=(
                    note_kernel.restricted(rows).gram(notes, self.cache_size)
                    if note_kernel
                    else None
                ),
                slack_penalty=self.slack_penalty,
                nonnegative=self.slack == "nonnegative",
            )
            solution = solve(problem, self.tol, self.max_iter, starts and starts[pair])
            solutions.append(solution)
            coefficients[pair, rows] = solution.alpha * problem.signs
            slack_coefficients[pair, rows] = (solution.alpha - solution.beta) / self.slack_penalty

        self._last_fit = {shape: solutions}
        used = np.flatnonzero(slack_coefficients.any(axis=0) & noted)
        self._slack_support = note_kernel and note_kernel.restricted(used)
        self._slack_coefficients = slack_coefficients[:, used]
        self._privileged_width = None if notes is None else notes.shape[1]
        self.slack_intercept_ = np.array([solution.slack_intercept for solution in solutions])
        self._keep(kernel, coefficients, solutions)
        return self

    def slack_function(self, privileged: Any) -> Array:
        """The learned ξ(x*): how hard each note says that its row is.

        Args:
            privileged: Notes, in the form that `fit` was given.

        Returns:
            Each row's slack, or NaN where there is no note. With more than two classes, there is a
            column for each pair of them.
        """
        check_is_fitted(self)
        if self._slack_support is None:
            raise ValueError("There is no slack function: fit was given no privileged input.")
        notes, noted = _split_off_blanks(
            privileged, whole_rows=self.privileged_kernel != "precomputed"
        )
        if notes.shape[1] != self._privileged_width:
            raise ValueError(
                f"privileged has {notes.shape[1]} columns, and had {self._privileged_width} in fit."
            )
        slacks = self._slack_support.expand(notes, self._slack_coefficients.T)
        slacks = np.where(noted[:, None], slacks + self.slack_intercept_, np.nan)
        return slacks[:, 0] if len(self.classes_) == 2 else slacks

    def _costs(self, labels: Array, weights: Array) -> Array:
        totals = np.bincount(labels, weights)
        if self.class_weight == "balanced":
            by_class = totals.sum() / len(totals) / np.where(totals > 0, totals, 1)
        else:
            y = self.classes_[labels]
            by_class = compute_class_weight(self.class_weight, classes=self.classes_, y=y)
        if (weightless := self.classes_[~(totals * by_class > 0)]).size:
            raise ValueError(f"Every class needs some weight, and class {weightless[0]} has zero.")
        return np.asarray(self.C * weights * by_class[labels])

    def _read_privileged(self, privileged: Any, n_rows: int) -> tuple[Any, Array]:
        if privileged is None:
            return None, np.zeros(n_rows, bool)
        precomputed = self.privileged_kernel == "precomputed"
        notes, noted = _split_off_blanks(privileged, whole_rows=not precomputed)
        if notes.shape[0] != n_rows:
            raise ValueError(f"privileged has {notes.shape[0]} rows, and X has {n_rows}.")
        if precomputed and notes.shape[1] != n_rows:
            raise ValueError(
                f"A precomputed privileged kernel must be square, and this one is {notes.shape}. "
                "Cross-validation cuts only its rows, so give it the notes' vectors instead."
            )
        return notes, noted


def _split_off_blanks(privileged: Any, whole_rows: bool) -> tuple[Any, Array]:
    """The privileged input with zeros for NaN, and a mask of the rows that have a note."""
    notes = check_array(
        privileged,
        accept_sparse="csr" if whole_rows else False,
        dtype=np.float64,
        ensure_2d=False,
        ensure_all_finite=True if sparse.issparse(privileged) else "allow-nan",
        input_name="privileged",
    )
    if sparse.issparse(notes):
        return notes, np.diff(notes.indptr) > 0
    notes = notes.reshape(len(notes), -1)
    missing = np.isnan(notes)
    noted = ~missing.all(axis=1)
    # In a kernel matrix a row with no note leaves a column of NaN too.
    stray = missing[noted] if whole_rows else missing[noted][:, ~missing.all(axis=0)]
    if stray.any():
        row = np.flatnonzero(noted)[stray.any(axis=1)][0]
        raise ValueError(f"Row {row} of privileged is partly NaN. Fill it in, or make it all NaN.")
    return np.where(missing, 0.0, notes) if missing.any() else notes, noted
