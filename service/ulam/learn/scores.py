"""From one-against-the-rest decision values to labels and probabilities.

A softmax with one fitted scale is temperature scaling: Guo et al. (2017), "On Calibration of Modern
Neural Networks".
"""

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from ulam.learn.examples import Array

# Decision values estimate ±1 labels, so the softmax's scale is roughly known in advance.
USUAL_SHARPNESS = 4.0
SHARPNESSES = USUAL_SHARPNESS * np.exp(np.linspace(-2.5, 2.5, 21))


def machines(n_classes: int) -> list[int]:
    """The classes that get a machine of their own. Two classes share one."""
    return [1] if n_classes == 2 else list(range(n_classes))


def log_probabilities(values: Array, sharpness: float) -> Array:
    """Items × classes, from items × machines."""
    logits = sharpness * (np.hstack([-values, values]) / 2 if values.shape[1] == 1 else values)
    return np.asarray(log_softmax(logits, axis=1))


def best_classes(values: Array) -> Array:
    return np.asarray(log_probabilities(values, 1.0).argmax(axis=1))


def log_losses(values: Array, labels: Array, certainty: Array, sharpness: float) -> Array:
    """The log loss of each label, allowing for the chance that the label itself is wrong."""
    logs = log_probabilities(values, sharpness)
    agree, certainty = np.exp(logs[np.arange(len(labels)), labels]), np.minimum(certainty, 0.99)
    return np.asarray(
        -np.log(agree * certainty + (1 - agree) * (1 - certainty) / (logs.shape[1] - 1))
    )


def fit_sharpness(logits: Array, right: Array, weights: Array) -> float:
    """The scale at which the top class's probability best predicts whether it is `right`."""
    below_top = logits - logits.max(axis=1, keepdims=True)

    def loss(log_scale: float) -> float:
        top = (1 / np.exp(np.exp(log_scale) * below_top).sum(axis=1)).clip(1e-6, 1 - 1e-6)
        return float(-weights @ (right * np.log(top) + (1 - right) * np.log1p(-top)))

    return float(np.exp(minimize_scalar(loss, bounds=(-4, 4), options={"xatol": 0.01}).x))
