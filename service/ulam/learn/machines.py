"""Fitting one recipe to some of the labelled items.

Rows made from the words that decided a label go back to Zaidan, Eisner and Piatko (2007), "Using
'Annotator Rationales' to Improve Machine Learning for Text Categorization". Here the note itself is
the row.
"""

from dataclasses import dataclass

import numpy as np

from ulam.learn.examples import Array
from ulam.learn.notes import Notes
from ulam.learn.scores import machines
from ulam.learn.solver.gram import Gram, WholeGram
from ulam.learn.solver.problem import DualProblem
from ulam.learn.solver.solve import solve

TOLERANCE = 1e-3
# Least squares shrinks the prior's values, so with a margin of 1 every item would seem misfitted.
MARGIN_OVER_PRIOR = 1 / 3
# A note holds only the decisive words of its item, so it should be classified with a wider margin.
EVIDENCE_MARGIN = 2.0


@dataclass(frozen=True)
class Recipe:
    """Hyperparameters. With no `slack_penalty` it is a plain SVM, and reads no note."""

    view: str
    pool_labels: bool
    C: float
    slack_penalty: float | None = None
    evidence_weight: float = 0.0
    shuffled: bool = False


@dataclass(frozen=True)
class FittedMachines:
    """The decision values are prior + K[:, points] @ coefficients + intercepts."""

    points: Array
    coefficients: Array
    intercepts: Array
    gap: float


@dataclass(frozen=True)
class SolverRows:
    """The solver's rows as sums of points: the items, then the evidence rows, then the pins.

    An evidence row is a note, shifted by the difference between the average item and the average
    note, so that the style of notes is not mistaken for a class. The two pins are the average item,
    once with each sign. They preserve the pool prior's class balance, because the items that the
    search asked about are no guide to it.
    """

    offsets: Array  # The evidence rows' offset and the pins', as weights on the points.
    takes: Array  # Rows × 2: which offset a row takes.

    @classmethod
    def of(cls, n_items: int, quoted: Array, n_pins: int) -> "SolverRows":
        offsets = np.zeros((2, n_items + len(quoted)))
        offsets[0, quoted] = 1 / max(1, len(quoted))
        offsets[0, n_items:] = -offsets[0, quoted]
        offsets[1, :n_items] = 1 / n_items
        return cls(offsets, np.repeat(np.eye(3)[:, 1:], [n_items, len(quoted), n_pins], axis=0))

    def at_rows(self, values: Array) -> Array:
        """Linear functions' values at the rows, from their values at the points."""
        result: Array = self.takes @ (self.offsets @ values)
        result[: len(values)] += values
        return result

    def on_points(self, coefficients: Array) -> Array:
        """The same weighted sum of rows, as weights on the points."""
        shared = self.offsets.T @ (self.takes.T @ coefficients)
        return np.asarray(shared + coefficients[: len(shared)])


@dataclass(frozen=True)
class Material:
    """The labelled items, ready for the solver.

    The *points* are the labelled items and then their written notes, and `evidence` gives the point
    of each item's note, or -1. `prior` holds the pool prior's decision values at every point.
    """

    n_classes: int
    labels: Array
    weights: Array
    kernels: dict[str, Array]
    prior: Array | None
    notes: Notes
    evidence: Array
    shuffle: Array

    def fit(self, recipe: Recipe, items: Array) -> FittedMachines:
        """Train on `items` alone: no other item's label or note is read."""
        authors = self._authors(recipe, items)
        quoted = np.flatnonzero((self.evidence[authors] >= 0) & (recipe.evidence_weight > 0))
        points = np.append(items, self.evidence[authors[quoted]])
        sources = np.append(items, items[quoted])
        pins = np.array([1.0, -1.0] if recipe.pool_labels else [])
        counts = [len(items), len(quoted), len(pins)]
        layout = SolverRows.of(len(items), quoted, len(pins))

        kernel = self.kernels[recipe.view][np.ix_(points, points)]
        gram = WholeGram(layout.at_rows(layout.at_rows(kernel).T))
        noted, note_gram = self._privileged(recipe, authors, sum(counts))
        costs = recipe.C * np.repeat([1.0, recipe.evidence_weight, len(points)], counts)
        costs[: len(points)] *= self.weights[sources]
        margins = np.repeat([1.0, EVIDENCE_MARGIN, 0.0], counts)
        margins *= MARGIN_OVER_PRIOR if recipe.pool_labels else 1.0
        prior = layout.at_rows(self._prior(recipe, points))
        prior[len(points) :] = 0

        duals, intercepts, gap = np.zeros(prior.shape), np.zeros(prior.shape[1]), 0.0
        for machine, label in enumerate(machines(self.n_classes)):
            signs = np.append(np.where(self.labels[sources] == label, 1.0, -1.0), pins)
            if (signs[: len(points)] == signs[0]).all():  # Nothing here tells this class apart.
                intercepts[machine] = 0.0 if recipe.pool_labels else signs[0]
                continue
            left = margins - signs * prior[:, machine]
            problem = DualProblem(
                gram, signs, costs, noted, left, note_gram, recipe.slack_penalty or 1
            )
            solution = solve(problem, TOLERANCE)
            duals[:, machine], intercepts[machine] = solution.alpha * signs, solution.intercept
            gap = max(gap, solution.gap)
        return FittedMachines(points, layout.on_points(duals), intercepts, gap)

    def decide(self, recipe: Recipe, fit: FittedMachines, items: Array) -> Array:
        """Decision values, items × machines."""
        learned = self.kernels[recipe.view][np.ix_(items, fit.points)] @ fit.coefficients
        return np.asarray(self._prior(recipe, items) + learned + fit.intercepts)

    def _prior(self, recipe: Recipe, points: Array) -> Array:
        if recipe.pool_labels and self.prior is not None:
            return np.asarray(self.prior[points])
        return np.zeros((len(points), len(machines(self.n_classes))))

    def _privileged(self, recipe: Recipe, authors: Array, size: int) -> tuple[Array, Gram | None]:
        if recipe.slack_penalty is None:
            return np.zeros(size, bool), None
        rest = 0, size - len(authors)
        kernel = np.pad(self.notes.kernel(authors), rest)
        return np.pad(self.notes.present[authors], rest), WholeGram(kernel)

    def _authors(self, recipe: Recipe, items: Array) -> Array:
        """Whose note each item gets. The control shuffles the notes among the same items."""
        authors = items.copy()
        if recipe.shuffled:
            noted = self.notes.present[items]
            authors[noted] = items[noted][np.argsort(self.shuffle[items[noted]])]
        return authors
