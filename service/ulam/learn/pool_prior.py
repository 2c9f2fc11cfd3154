"""A first model from the labels that the posterior gives the rest of the pool.

It is a least-squares SVM, one class against the rest, so its cost is linear in the pool.

Suykens and Vandewalle (1999), "Least Squares Support Vector Machine Classifiers", solved as in
Hestenes and Stiefel (1952), "Methods of Conjugate Gradients for Solving Linear Systems".
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ulam.learn.encoders import Block
from ulam.learn.examples import Array
from ulam.learn.labels import above_chance
from ulam.learn.scores import machines

PENALTY = 0.5
MOST_STRENGTH = 2.0
MOST_STEPS = 100
TOLERANCE = 3e-3


@dataclass(frozen=True)
class PoolPrior:
    """`weights` has, for each block, its columns × the machines."""

    weights: list[Array]
    intercepts: Array
    n_rows: int

    def decide(self, blocks: list[Block]) -> Array:
        return np.asarray(self.intercepts + _apply(blocks, self.weights))


def fit_pool_prior(
    blocks: list[Block], shares: Array, labels: Array, certainty: Array, n_classes: int
) -> PoolPrior:
    """Fit with the blocks' kernels mixed in `shares`."""
    targets = _targets(labels, certainty, n_classes)

    def weights_of(duals: Array) -> list[Array]:
        return [block.T @ duals * float(share) for block, share in zip(blocks, shares, strict=True)]

    def system(duals: Array) -> Array:
        outputs = _apply(blocks, weights_of(duals)) + PENALTY * duals
        return np.asarray(outputs - outputs.mean(axis=0))  # Centring stands in for the intercept.

    weights = weights_of(_conjugate_gradients(system, targets - targets.mean(axis=0)))
    return PoolPrior(weights, (targets - _apply(blocks, weights)).mean(axis=0), len(labels))


def _targets(labels: Array, certainty: Array, n_classes: int) -> Array:
    """±1 labels, each shrunk towards a guess as far as it is in doubt.

    Doubt is judged within a class. A posterior is often surer of one class than of another, and
    least squares would then all but stop predicting the other.
    """
    strength = above_chance(certainty, n_classes)
    usual = np.bincount(labels, strength)[labels] / np.bincount(labels)[labels]
    strength = np.minimum(strength * strength.mean() / usual, MOST_STRENGTH)[:, None]
    chances = (1 - strength) / n_classes + strength * (labels[:, None] == machines(n_classes))
    return np.asarray(2 * chances - 1, np.float32)


def _apply(blocks: list[Block], weights: list[Array]) -> Array:
    return np.asarray(sum(block @ own for block, own in zip(blocks, weights, strict=True)))


def _conjugate_gradients(system: Callable[[Array], Array], targets: Array) -> Array:
    """Solves for all the columns at once, so that they share each pass over the pool."""
    solution, residual, direction = np.zeros_like(targets), targets.copy(), targets.copy()
    errors = first_errors = (residual**2).sum(axis=0)
    for _ in range(MOST_STEPS):
        if errors.sum() <= TOLERANCE**2 * first_errors.sum():
            break
        image = system(direction)
        step = errors / np.maximum((direction * image).sum(axis=0), 1e-30)
        solution += step * direction
        residual -= step * image
        errors, previous = (residual**2).sum(axis=0), errors
        direction = residual + errors / np.maximum(previous, 1e-30) * direction
    return solution
