"""Whose outputs to ask about: top-two sampling by expected improvement (Qin et al. 2017).

A rival's weight is the square of what it may be expected to gain on the leader. The leader's is the
root of the sum of their squares, as in the best allocation for normal means.
"""

import numpy as np

from ulam.arrays import Floats, Mask
from ulam.search.race.quality import Normal

# Until people's answers alone are sure of the leader, this share of the questions ignores the
# judges, and goes to the rivals that those answers have not ruled out.
CAUTION, SURE = 0.12, 0.99
_SHARPNESS = 2.5  # of a smooth stand-in for the expected improvement, with a heavier tail


def top_two(gaps: Normal, slack: float, leader: int, running: Mask) -> Floats:
    """`gaps` has the mean and the variance of each one's gap to the leader."""
    deviation = np.sqrt(gaps.covariance.clip(1e-12))
    gain = deviation * np.logaddexp(0, -_SHARPNESS * (gaps.mean.clip(0) + slack) / deviation)
    weights = (gain**2 + 1e-100) * running
    weights[leader] = 0
    weights[leader] = np.sqrt(weights @ weights)
    return np.asarray(weights)
