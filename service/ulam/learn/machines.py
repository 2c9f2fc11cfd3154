"""Fitting one recipe to some of the labelled items."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ulam.learn.examples import Array
from ulam.learn.notes import Notes
from ulam.learn.scores import machines
from ulam.learn.solver.gram import Gram
from ulam.learn.solver.problem import Problem
from ulam.learn.solver.solve import solve

TOLERANCE = 1e-3
View = Literal["all", "text", "features"]


@dataclass(frozen=True)
class Recipe:
    """One point of the search. With no `slack_penalty` it is a plain SVM, and reads no note."""

    view: View
    pool_labels: bool
    C: float
    slack_penalty: float | None = None
    evidence_weight: float = 0.0
    shuffled: bool = False


@dataclass(frozen=True)
class Fit:
    """The decision values are prior + K[:, points] @ coefficients + intercepts."""

    points: Array
    coefficients: Array
    intercepts: Array
    gap: float


@dataclass(frozen=True)
class Material:
    """The labelled items, ready for the solver.

    The *points* are the n labelled items and then the evidence rows, and `evidence` gives each
    item's evidence row, or -1. `prior` holds the pool prior's decision values at every point.
    """

    n_classes: int
    labels: Array
    weights: Array
    kernels: dict[View, Array]
    prior: Array | None
    notes: Notes
    evidence: Array
    shuffle: Array

    def fit(self, recipe: Recipe, rows: Array) -> Fit:
        """Train on `rows` alone: no other item's label or note is read."""
        authors = self._authors(recipe, rows)
        quoted = np.flatnonzero((self.evidence[authors] >= 0) & (recipe.evidence_weight > 0))
        points = np.concatenate([rows, self.evidence[authors[quoted]]])
        labels = np.concatenate([self.labels[rows], self.labels[rows[quoted]]])
        weights = self.weights[rows]
        costs = recipe.C * np.concatenate([weights, recipe.evidence_weight * weights[quoted]])
        # Two rows at the origin, one of each sign, pin the intercept to the pool prior's. The
        # items that the search asked about say nothing of how common each class is.
        pins = np.array([1.0, -1.0] if recipe.pool_labels else [])
        size = len(points) + len(pins)
        kernel = Gram.of(_padded(self.kernels[recipe.view][np.ix_(points, points)], size))
        noted, note_kernel = np.zeros(size, bool), None
        if recipe.slack_penalty is not None:
            noted[: len(rows)] = self.notes.present[authors]
            note_kernel = Gram.of(_padded(self.notes.kernel(authors), size))
        costs = np.concatenate([costs, np.abs(pins) * costs.sum()])

        prior = self._prior(recipe, points)
        coefficients, intercepts, gap = np.zeros(prior.shape), np.zeros(prior.shape[1]), 0.0
        for machine, label in enumerate(machines(self.n_classes)):
            signs = np.where(labels == label, 1.0, -1.0)
            if (signs == signs[0]).all():
                intercepts[machine] = 0.0 if recipe.pool_labels else signs[0]
                continue
            margins = np.concatenate([1 - signs * prior[:, machine], 0 * pins])
            problem = Problem(
                kernel,
                np.concatenate([signs, pins]),
                costs,
                noted,
                margins,
                note_kernel,
                recipe.slack_penalty or 1.0,
            )
            solution = solve(problem, TOLERANCE)
            coefficients[:, machine] = solution.alpha[: len(points)] * signs
            intercepts[machine], gap = solution.intercept, max(gap, solution.gap)
        return Fit(points, coefficients, intercepts, gap)

    def decide(self, recipe: Recipe, fit: Fit, rows: Array) -> Array:
        """Decision values, rows × machines."""
        learned = self.kernels[recipe.view][np.ix_(rows, fit.points)] @ fit.coefficients
        return np.asarray(self._prior(recipe, rows) + learned + fit.intercepts)

    def _prior(self, recipe: Recipe, points: Array) -> Array:
        if recipe.pool_labels and self.prior is not None:
            return np.asarray(self.prior[points])
        return np.zeros((len(points), len(machines(self.n_classes))))

    def _authors(self, recipe: Recipe, rows: Array) -> Array:
        """Whose note each row gets. The control deals the notes out again among the same rows."""
        authors = rows.copy()
        if recipe.shuffled:
            noted = self.notes.present[rows]
            authors[noted] = rows[noted][np.argsort(self.shuffle[rows[noted]])]
        return authors


def _padded(matrix: Array, size: int) -> Array:
    padded = np.zeros((size, size))
    padded[: len(matrix), : len(matrix)] = matrix
    return padded
