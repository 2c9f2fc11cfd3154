"""Vapnik's Oracle SVM: the most that any privileged input could achieve."""

from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils._param_validation import StrOptions
from sklearn.utils.validation import check_array

from ulam.learn.kernel_classifier import POSITIVE, WIDTH, KernelClassifier
from ulam.learn.kernels import KERNELS, Kernel
from ulam.learn.solver.problem import DualProblem
from ulam.learn.solver.solve import solve

CACHE_MEGABYTES = 200
# The margins are hard. They are solved as soft ones, at a rising cost, until none is violated.
COSTS = (1e1, 1e3, 1e5, 1e7, 1e9)


class OracleSVM(KernelClassifier):
    """min |w|² subject to yᵢf(xᵢ) ≥ 1 − ξᵢ, for two classes, where the slacks ξ are given.

    See V. Vapnik, "Learning with Nontrivial Teacher: Learning Using Privileged Information",
    slide 9.

    Args:
        kernel: "rbf", "linear" or "precomputed".
        gamma: The RBF kernel's width: a number, "scale" or "auto", as in SVC.
        tol: The relative duality gap at which to stop.

    Example:
        >>> X, y = [[-1], [0.5], [-0.5], [1]], [0, 0, 1, 1]
        >>> ulam.OracleSVM(kernel="linear").fit(X, y, slacks=[0, 1.5, 1.5, 0]).coef_.round(3)
        array([[1.]])
    """

    __metadata_request__fit: ClassVar = {"slacks": True}
    _parameter_constraints: ClassVar = {
        "kernel": [StrOptions(KERNELS)],
        "gamma": WIDTH,
        "tol": [POSITIVE],
    }

    def __init__(self, *, kernel: str = "rbf", gamma: float | str = "scale", tol: float = 1e-6):
        self.kernel = kernel
        self.gamma = gamma
        self.tol = tol

    def fit(self, X: Any, y: Any, *, slacks: Any) -> Self:
        """Find the simplest function that meets the margins which the slacks leave.

        Args:
            X: Rows × features, dense or sparse; or a square kernel matrix, if it is precomputed.
            y: Each row's class.
            slacks: Each row's slack under the best decision function.

        Returns:
            This estimator, fitted.

        Raises:
            ValueError: No function of this kernel meets those margins.
        """
        X, labels = self._read(X, y)
        if len(self.classes_) > 2:
            raise ValueError(f"OracleSVM takes two classes, and y has {len(self.classes_)}.")
        slacks = check_array(slacks, ensure_2d=False, dtype=np.float64, input_name="slacks")
        if slacks.shape != labels.shape:
            raise ValueError(f"slacks must have shape {labels.shape}, and has {slacks.shape}.")
        ones, signs = np.ones(len(labels)), 2.0 * labels - 1
        kernel = Kernel.fit(self.kernel, self.gamma, X, ones)
        gram = kernel.gram(X, CACHE_MEGABYTES)
        for cost in COSTS:
            problem = DualProblem(gram, signs, cost * ones, noted=ones == 0, margins=1 - slacks)
            solution = solve(problem, self.tol)
            if solution.alpha.max() < cost:
                self._keep(kernel, (solution.alpha * signs)[None], [solution])
                return self
        raise ValueError("No function of this kernel meets the margins that these slacks leave.")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags
