"""Softmax regression with Gaussian priors, fitted by its most probable weights."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from ulam.learn.encoders import Block
from ulam.learn.examples import Array

MOST_STEPS = 60
# From each item's probabilities: the loss, and the probabilities that it would have them be.
Loss = Callable[[Array], tuple[float, Array]]


def softmax(logits: Array) -> Array:
    weights = np.exp(logits - logits.max(axis=1, keepdims=True))
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))


def answers_loss(likelihood: Array) -> Loss:
    """For labels that may be wrong. `likelihood` is the chance of the answers, given each class."""

    def loss(p: Array) -> tuple[float, Array]:
        joint = p * likelihood + 1e-300
        evidence = joint.sum(axis=1, keepdims=True)
        return float(-np.log(evidence).sum()), joint / evidence

    return loss


def imitation_loss(wanted: Array) -> Loss:
    return lambda p: (-float(np.vdot(wanted, np.log(p + 1e-300))), wanted)


def label_likelihood(labels: Array, certainty: Array, n_classes: int) -> Array:
    """Items × classes, if mistakes fall evenly on the other classes."""
    likelihood = np.repeat((1 - certainty)[:, None] / (n_classes - 1), n_classes, axis=1)
    likelihood[np.arange(len(labels)), labels] = certainty
    return likelihood


@dataclass(frozen=True)
class Features:
    """What gives some items' logits.

    `shared` has a row for each item and class, and its weights serve every class. `offsets`, with a
    row for each class, is added to it. `free` has a row for each item, and weights for each class.
    """

    shared: Block
    offsets: Array
    free: Block

    def logits(self, weights: Array, table: Array) -> Array:
        shared = (self.shared @ weights).reshape(-1, len(self.offsets))
        return np.asarray(shared + self.offsets @ weights + self.free @ table)


def fit_softmax(
    features: Features, loss: Loss, mean: Array, root: Array, table_sd: Array
) -> tuple[Array, Array]:
    """The shared weights, whose prior is mean + root @ normals, and the table of the free ones."""
    shared, free, n = features.shared.T, features.free.T, root.shape[1]
    shape = len(table_sd), len(features.offsets)

    def weights(normals: Array) -> tuple[Array, Array]:
        return mean + root @ normals[:n], table_sd[:, None] * normals[n:].reshape(shape)

    def objective(normals: Array) -> tuple[float, Array]:
        p = softmax(features.logits(*weights(normals)))
        value, wanted = loss(p)
        excess = p - wanted
        on_shared = shared @ excess.ravel() + excess.sum(axis=0) @ features.offsets
        slope = np.append(on_shared @ root, table_sd[:, None] * (free @ excess))
        return value + normals @ normals / 2, slope + normals

    start, options = np.zeros(n + shape[0] * shape[1]), {"maxiter": MOST_STEPS, "ftol": 1e-5}
    return weights(minimize(objective, start, jac=True, method="L-BFGS-B", options=options).x)
