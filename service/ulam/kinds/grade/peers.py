"""A hierarchical prior: hypotheses that someone chose to compare are of similar quality.

Without it, the model expects an output that nobody else wrote to be wrong, and so dismisses a
hypothesis that merely words its outputs differently.
"""

import numpy as np

from ulam.arrays import Floats

SPREAD = 0.04  # how far a hypothesis's share of right outputs usually lies from its peers'
SPREAD_EVIDENCE = 4  # the weight of that guess, as a number of well-measured hypotheses
TAIL = 8  # degrees of freedom, so that one which is far better or worse can show it
TOLERANCES = 4  # the least spread, in tolerances, so that the prior alone cannot declare a tie
ROUNDS = 6


def shrinkage(mean: Floats, covariance: Floats, written: Floats, tolerance: float) -> Floats:
    """The matrix that shrinks a normal estimate of the scores towards their common level.

    Each share of right outputs has a Student's t distribution around an unknown level. Expectation
    maximisation fits their spread, and a normal approximation for each.
    """
    wrote, same = written > 0, np.eye(len(mean))
    spread = usual = max(SPREAD, TOLERANCES * tolerance) ** 2
    variances = np.full(len(mean), usual)
    for _ in range(ROUNDS):
        precision = wrote / variances
        from_level = (same - precision / precision.sum()) * wrote / written.clip(1)
        gain = np.linalg.inv(same + covariance @ (from_level.T * precision) @ from_level)
        moved = from_level @ gain
        squares = (moved @ mean) ** 2 + np.vecdot(moved @ covariance, from_level)
        spread = (SPREAD_EVIDENCE * usual + spread * squares @ precision) / (
            SPREAD_EVIDENCE + wrote.sum() - 1
        )
        variances = (TAIL * spread + squares) / (TAIL + 1)
    return np.asarray(gain)
