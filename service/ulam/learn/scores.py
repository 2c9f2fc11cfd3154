"""From one-against-the-rest decision values to labels and probabilities.

A softmax with one fitted scale is temperature scaling: Guo et al. (2017), "On Calibration of Modern
Neural Networks". Here the scale also has a prior, because few items are held out.
"""

import numpy as np
from scipy.special import log_softmax

from ulam.learn.examples import Array

# Decision values estimate ±1 labels, so the softmax's scale is roughly known in advance.
# It grows with the number of rivals that the best class has to outweigh.
USUAL_SHARPNESS = 4.0
SHARPNESS_LOG_SD = 0.5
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


def fit_sharpness(values: Array, labels: Array, certainty: Array) -> float:
    """The softmax's most probable scale, given held-out decision values."""
    usual = USUAL_SHARPNESS + np.log(max(1, values.shape[1] - 1))
    penalties = np.log(SHARPNESSES / usual) ** 2 / (2 * SHARPNESS_LOG_SD**2)
    losses = [log_losses(values, labels, certainty, s).sum() for s in SHARPNESSES]
    return float(SHARPNESSES[np.argmin(penalties + losses)])
