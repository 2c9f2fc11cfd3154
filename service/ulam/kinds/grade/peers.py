"""A hierarchical prior: hypotheses that someone chose to compare are of similar quality.

Without it, the model expects an output that nobody else wrote to be wrong, and so dismisses a
hypothesis that merely words its outputs differently.
"""

import numpy as np

from ulam.arrays import Floats
from ulam.kinds.grade.dense import Factored

SPREAD = 0.04  # how far a hypothesis's share of right outputs usually lies from its peers'
SPREAD_EVIDENCE = 4  # the weight of that guess, as a number of well-measured hypotheses
TAIL = 8  # degrees of freedom, so that one which is far better or worse can show it
TOLERANCES = 4  # the least spread, in tolerances, so that the prior alone cannot declare a tie
ROUNDS = 6


def shrinkage(mean: Floats, covariance: Floats, written: Floats, tolerance: float) -> Floats:
    """The matrix that shrinks a normal estimate of the scores towards their common level."""
    return np.eye(len(mean)) - covariance @ pull(mean, covariance, written, tolerance)


def pull(mean: Floats, covariance: Floats, written: Floats, tolerance: float) -> Floats:
    """The matrix K by which the shrunk scores are mean − covariance K mean.

    Each share of right outputs has a Student's t distribution around an unknown level. Expectation
    maximisation fits their spread, and a normal approximation for each.
    """
    wrote = np.flatnonzero(written)
    both, scale = np.ix_(wrote, wrote), np.outer(written[wrote], written[wrote])
    shares, noise = mean[wrote] / written[wrote], covariance[both] / scale
    # Doubt about the level does not change K, and is too large for single precision.
    noise -= noise.mean(0)
    noise -= noise.mean(1, keepdims=True)
    spread = usual = max(SPREAD, TOLERANCES * tolerance) ** 2
    variances = np.full(len(wrote), usual)
    for rounds_left in reversed(range(ROUNDS)):
        total = Factored(noise + np.diag(variances), roughly=bool(rounds_left))
        level = total.solve(np.ones(len(wrote)))
        if not rounds_left:
            break
        off = variances * (total.solve(shares) - level * (level @ shares) / level.sum())
        explained = variances**2 * (total.inverse_diagonal() - level**2 / level.sum())
        # The expected square of each one's distance from the weighted mean of all.
        squares = off**2 + variances - explained - 1 / (1 / variances).sum()
        spread = (SPREAD_EVIDENCE * usual + spread * squares @ (1 / variances)) / (
            SPREAD_EVIDENCE + len(wrote) - 1
        )
        variances = (TAIL * spread + squares) / (TAIL + 1)
    whole = np.zeros_like(covariance)
    whole[both] = (total.inverse() - np.outer(level, level / level.sum())) / scale
    return whole
