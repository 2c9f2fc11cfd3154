"""Nested cross-validation: each item is judged by models that were tuned and trained without it.

Varma and Simon (2006), "Bias in Error Estimation When Using Cross-Validation for Model Selection".
"""

from dataclasses import replace

import numpy as np

from ulam.learn.examples import Array
from ulam.learn.machines import Material, Recipe
from ulam.learn.scores import SHARPNESSES, log_losses, machines

SVM_PLUS, SVM, CONTROL = "svm+", "svm", "control"

# Each grid starts with its default, which only a clearly lower loss displaces.
C_WITH_POOL_LABELS = (0.3, 0.05, 1.5)
C_ALONE = (4.0, 1.0, 20.0)
SLACK_PENALTIES = (0.03, 0.5)  # As multiples of C.
EVIDENCE_WEIGHTS = (0.3, 0.0, 1.0)
# How much lower, in standard errors. Disputed items favour a model that departs from the pool's
# labels, so it takes more to move away from those.
CLEARLY = 1.0
CLEARLY_WITH_POOL_LABELS = 2.0
CLEARLY_TO_DROP_POOL_LABELS = 3.0


class Tuner:
    """Chooses and judges recipes, fitting each at most once for each set of held-out folds."""

    def __init__(self, material: Material, certainty: Array, folds: Array):
        self._material, self._certainty, self._folds = material, certainty, folds
        self._values: dict[tuple[Recipe, frozenset[int]], Array] = {}

    def held_out_values(self, contender: str) -> Array:
        """Every item's decision values, from a recipe chosen and fitted without its fold."""
        values = self._blank()
        for fold in np.unique(self._folds).tolist():
            hidden = frozenset([fold])
            rows = self._folds == fold
            values[rows] = self._fitted_without(self.choose(contender, hidden), hidden)[rows]
        return values

    def choose(self, contender: str, hidden: frozenset[int] = frozenset()) -> Recipe:
        """The contender's best recipe, by cross-validation among the folds that are not hidden."""
        material = self._material
        if material.prior is None:
            best = self._best([Recipe("all", False, C) for C in C_ALONE], hidden)
        else:
            recipes = [Recipe("all", True, C) for C in C_WITH_POOL_LABELS]
            best = self._best(recipes, hidden, CLEARLY_WITH_POOL_LABELS)
            alone = Recipe("all", False, C_ALONE[0])
            best = self._best([best, alone], hidden, CLEARLY_TO_DROP_POOL_LABELS)
        if not best.pool_labels:
            best = self._best([replace(best, view=view) for view in material.kernels], hidden)
        if contender == SVM or not material.notes.present.any():
            return best
        best = replace(
            best, slack_penalty=SLACK_PENALTIES[0] * best.C, shuffled=contender == CONTROL
        )
        if (material.evidence >= 0).any() and best.view != "features":
            best = self._best([replace(best, evidence_weight=w) for w in EVIDENCE_WEIGHTS], hidden)
        return self._best(
            [replace(best, slack_penalty=p * best.C) for p in SLACK_PENALTIES], hidden
        )

    def _best(
        self, recipes: list[Recipe], hidden: frozenset[int], clearly: float = CLEARLY
    ) -> Recipe:
        if len(recipes) == 1 or len(set(self._folds.tolist()) - hidden) < 2:
            return recipes[0]
        losses = np.array([self._losses(recipe, hidden) for recipe in recipes])
        excess = losses - losses[0]
        margin = clearly * excess.std(axis=1, ddof=1) / np.sqrt(losses.shape[1])
        return recipes[int(np.argmin(excess.mean(axis=1) + margin))]

    def _losses(self, recipe: Recipe, hidden: frozenset[int]) -> Array:
        """Each visible item's log loss. Accuracy is too coarse to choose by on a hundred items."""
        values = self._blank()
        for fold in set(self._folds.tolist()) - hidden:
            rows = self._folds == fold
            values[rows] = self._fitted_without(recipe, hidden | {fold})[rows]
        rows = ~np.isin(self._folds, list(hidden))
        judged = values[rows], self._material.labels[rows], self._certainty[rows]
        return min((log_losses(*judged, sharpness) for sharpness in SHARPNESSES), key=np.sum)

    def _fitted_without(self, recipe: Recipe, hidden: frozenset[int]) -> Array:
        if (recipe, hidden) not in self._values:
            held_out = np.isin(self._folds, list(hidden))
            values = self._values[recipe, hidden] = self._blank()
            if not held_out.all():
                fit = self._material.fit(recipe, np.flatnonzero(~held_out))
                values[held_out] = self._material.decide(recipe, fit, np.flatnonzero(held_out))
        return self._values[recipe, hidden]

    def _blank(self) -> Array:
        return np.zeros((len(self._folds), len(machines(self._material.n_classes))))


def deal_folds(labels: Array, families: Array) -> Array:
    """A fold for each item. Classes are spread evenly, and the items of a family stay together."""
    n_folds = 5 if len(labels) * len(machines(len(set(labels.tolist())))) <= 600 else 3
    _, first, family = np.unique(families, return_index=True, return_inverse=True)
    folds = np.zeros(len(first), int)
    folds[np.lexsort((first, labels[first]))] = np.arange(len(first)) % n_folds
    return np.asarray(folds[family])
