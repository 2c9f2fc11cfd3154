"""The prior that hypotheses which someone thought worth comparing are of like quality.

The weights' prior does not say so. It expects an output that nobody else wrote to be wrong more
often, and so writes off a hypothesis that only words its outputs in its own way.
"""

import numpy as np

from ulam.arrays import Floats

SPREAD = 0.04  # how far a hypothesis's share of right outputs usually lies from its peers'
SPREAD_EVIDENCE = 4  # which counts as this many well-measured hypotheses
TAIL = 8  # degrees of freedom, so that one which is far better or worse can show it
TOLERANCES = 4  # the least spread, or the prior alone would put every hypothesis within one
ROUNDS = 6


def drawing_together(mean: Floats, covariance: Floats, written: Floats, tolerance: float) -> Floats:
    """The matrix that takes a normal belief in the scores to one that includes this prior.

    Each share is a Student's t around a level that may be anything. Expectation maximisation learns
    their spread, and the normal that stands in for each.
    """
    wrote, same = written > 0, np.eye(len(mean))
    spread = usual = max(SPREAD, TOLERANCES * tolerance) ** 2
    variances = np.full(len(mean), usual)
    for _ in range(ROUNDS):
        firmness = wrote / variances
        from_level = (same - firmness / firmness.sum()) * wrote / written.clip(1)
        gain = np.linalg.inv(same + covariance @ (from_level.T * firmness) @ from_level)
        moved = from_level @ gain
        squares = (moved @ mean) ** 2 + np.vecdot(moved @ covariance, from_level)
        spread = (SPREAD_EVIDENCE * usual + spread * squares @ firmness) / (
            SPREAD_EVIDENCE + wrote.sum() - 1
        )
        variances = (TAIL * spread + squares) / (TAIL + 1)
    return np.asarray(gain)
