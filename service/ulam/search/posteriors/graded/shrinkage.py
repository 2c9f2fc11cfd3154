"""The prior that hypotheses which are worth comparing score alike, to a degree that is learned.

Without it the lead goes to whichever is least known, such as the one that never words an answer
as the others do: its estimate swings furthest. This is the normal hierarchical model.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from ulam.search.arrays import Floats

SPREADS = np.array([0.03, 0.06, 0.12, 0.24])  # standard deviations of the scores, equally likely


class Shrunk(NamedTuple):
    mean: Floats
    covariance: Floats
    gain: Floats  # how far these means move with the ones that they came from


def shrink(mean: Floats, covariance: Floats, n_items: int) -> Shrunk:
    """Scores are in items. Their common level is left free."""
    count = len(mean)
    centring = np.eye(count) - 1 / count
    # The level is given a negative variance, so that it sorts first and can be dropped.
    variances, axes = np.linalg.eigh(centring @ covariance @ centring - 1 / count)
    variances, axes = variances[1:].clip(0), axes[:, 1:]
    apart, totals = mean @ axes, variances + (SPREADS[:, None] * n_items) ** 2
    beliefs = softmax(-(apart**2 / totals + np.log(totals)).sum(1) / 2)
    along = covariance @ axes
    gain = np.eye(count) - along * (beliefs @ (1 / totals)) @ axes.T
    unsure = (mean - apart / totals @ along.T) - gain @ mean  # each spread's means, less the mean
    return Shrunk(gain @ mean, gain @ covariance + unsure.T * beliefs @ unsure, gain)
