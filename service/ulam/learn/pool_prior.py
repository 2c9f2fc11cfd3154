"""A first model from the labels that the posterior gives the rest of the pool.

It is a least-squares SVM, one class against the rest, so its cost is linear in the pool.

Suykens and Vandewalle (1999), "Least Squares Support Vector Machine Classifiers", solved as in
Hestenes and Stiefel (1952), "Methods of Conjugate Gradients for Solving Linear Systems".
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg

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

    # All the machines are solved as one system, so that they share each pass over the pool.
    def weights_of(duals: Array) -> list[Array]:
        duals = duals.reshape(targets.shape)
        return [block.T @ duals * float(share) for block, share in zip(blocks, shares, strict=True)]

    def system(duals: Array) -> Array:
        outputs = _apply(blocks, weights_of(duals)) + PENALTY * duals.reshape(targets.shape)
        return np.asarray(outputs - outputs.mean(axis=0))  # Centring stands in for the intercept.

    operator = LinearOperator((targets.size, targets.size), system, dtype=targets.dtype)
    centred = (targets - targets.mean(axis=0)).ravel()
    weights = weights_of(cg(operator, centred, rtol=TOLERANCE, maxiter=MOST_STEPS)[0])
    return PoolPrior(weights, (targets - _apply(blocks, weights)).mean(axis=0), len(labels))


def _targets(labels: Array, certainty: Array, n_classes: int) -> Array:
    """±1 labels, each shrunk towards chance according to how uncertain it is.

    Certainty is compared within each class. A posterior is often surer of one class than of
    another, and least squares would then almost stop predicting the other.
    """
    strength = above_chance(certainty, n_classes)
    usual = np.bincount(labels, strength)[labels] / np.bincount(labels)[labels]
    strength = np.minimum(strength * strength.mean() / usual, MOST_STRENGTH)[:, None]
    chances = (1 - strength) / n_classes + strength * (labels[:, None] == machines(n_classes))
    return np.asarray(2 * chances - 1, np.float32)


def _apply(blocks: list[Block], weights: list[Array]) -> Array:
    return np.asarray(sum(block @ own for block, own in zip(blocks, weights, strict=True)))
