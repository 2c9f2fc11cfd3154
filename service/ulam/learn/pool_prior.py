"""A first model from the labels that the posterior gives the rest of the pool.

It is a least-squares SVM, one class against the rest, so its cost is linear in the pool.
"""

from collections.abc import Callable

import numpy as np

from ulam.learn.encoders import Block
from ulam.learn.examples import Array
from ulam.learn.scores import machines

PENALTY = 0.5
MOST_STEPS = 100
TOLERANCE = 3e-3


def fit_pool_prior(
    blocks: list[Block], shares: Array, labels: Array, certainty: Array, n_classes: int
) -> tuple[list[Array], Array]:
    """Each block's weights (columns × classes) and the intercepts.

    The kernel is the blocks' kernels mixed in `shares`. A row's target is the expected value of its
    ±1 label, so a label counts as far as it is certain.
    """
    chances = np.repeat(((1 - certainty) / (n_classes - 1))[:, None], n_classes, axis=1)
    chances[np.arange(len(labels)), labels] = certainty
    targets = (2 * chances[:, machines(n_classes)] - 1).astype(np.float32)
    means = [np.asarray(block.mean(axis=0), np.float32).ravel() for block in blocks]

    def weights_of(duals: Array) -> list[Array]:
        return [block.T @ duals * float(share) for block, share in zip(blocks, shares, strict=True)]

    def system(duals: Array) -> Array:
        outputs = sum(b @ w for b, w in zip(blocks, weights_of(duals), strict=True))
        outputs = outputs + PENALTY * duals
        return np.asarray(outputs - outputs.mean(axis=0))  # Centring stands in for the intercept.

    weights = weights_of(_conjugate_gradients(system, targets - targets.mean(axis=0)))
    return weights, targets.mean(axis=0) - sum(m @ w for m, w in zip(means, weights, strict=True))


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
