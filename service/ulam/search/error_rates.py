"""Annotators' unknown error rates, integrated out over a grid.

Annotators come from one of a few kinds of crowd, from careful to poor. Learning the kind lets
many people who answer once each say as much about the noise as one who answers often.
"""

import numpy as np

from ulam.arrays import Floats, Indices, kernel
from ulam.search.posterior import Estimate

Counts = Indices | Floats  # fractional where they are expectations

# Error as a share of a random clicker's, finest near zero. The last point is the clicker.
_EDGES = np.linspace(0, 1, 160) ** 1.5
SHARES = np.append((_EDGES[1:] + _EDGES[:-1]) / 2, 1.0)


# Each kind of crowd's typical share, and its prior odds. docs/benchmarks/exact.md has their effect.
_KINDS = {0.05: 1, 0.2: 8, 0.4: 8, 0.6: 2, 0.8: 1}
CONCENTRATION, OUTSIDERS, CLICKERS = 20, 0.05, 0.03


def _crowd(mean: float) -> Floats:
    """A Beta distribution over `SHARES`, mixed with people of any skill and people of none."""
    u, widths = SHARES[:-1], np.diff(_EDGES)
    typical = u ** (mean * CONCENTRATION - 1) * (1 - u) ** ((1 - mean) * CONCENTRATION - 1) * widths
    typical *= (1 - OUTSIDERS - CLICKERS) / typical.sum()
    return np.append(typical + OUTSIDERS * widths, CLICKERS)


CROWDS = np.array([_crowd(mean) for mean in _KINDS])
CROWD_ODDS = np.array(list(_KINDS.values())) / sum(_KINDS.values())
ANY_CROWD = (CROWD_ODDS @ CROWDS)[None]  # for someone who is judged apart from their colleagues


class ErrorRates:
    def __init__(self, n_classes: int) -> None:
        self.grid = SHARES * (1 - 1 / n_classes)
        self._log_right = np.log1p(-self.grid)
        self._log_wrong = np.log(self.grid / (n_classes - 1))

    def log_evidence(self, answers: int, misses: Indices) -> Floats:
        """Log probability of one annotator's answers: kinds of crowd × counts of misses."""
        return _log_evidence(answers, misses, self._log_right, self._log_wrong, CROWDS)

    def estimate(
        self, who: Indices, hits: Counts, misses: Counts, weights: Floats, crowds: Floats
    ) -> Estimate:
        """Each annotator's mean error and its 95 % interval.

        A case is a record of hits and misses that one of them may have. `who` names its annotator,
        in ascending order, and `weights`, `crowds` × cases, is its posterior.
        """
        logs = np.outer(hits, self._log_right) + np.outer(misses, self._log_wrong)
        likelihood = np.exp(logs - logs.max(1, keepdims=True))
        by_case = (weights.T / (likelihood @ crowds.T)) @ crowds * likelihood
        density = np.add.reduceat(by_case, np.unique(who, return_index=True)[1])
        density /= density.sum(1, keepdims=True)
        low, high = ((density.cumsum(1) < share).sum(1) for share in (0.025, 0.975))
        # The neighbouring points, because each stands for the stretch around it.
        points = np.concatenate([[0.0], self.grid, self.grid[-1:]])
        return Estimate(density @ self.grid, points[low], points[high + 2])


@kernel
def _log_evidence(
    answers: int, misses: Indices, log_right: Floats, log_wrong: Floats, crowds: Floats
) -> Floats:
    evidence = np.zeros((len(crowds), len(misses)))
    first_with = np.full(answers + 1, -1)  # many hypotheses share a count
    logs = np.empty(len(log_right))
    for h in range(len(misses)):
        count = misses[h]
        if first_with[count] >= 0:
            for kind in range(len(crowds)):
                evidence[kind, h] = evidence[kind, first_with[count]]
            continue
        first_with[count], peak = h, -np.inf
        for point in range(len(logs)):
            logs[point] = (answers - count) * log_right[point] + count * log_wrong[point]
            peak = max(peak, logs[point])
        for point in range(len(logs)):
            if logs[point] > peak - 40:
                likelihood = np.exp(logs[point] - peak)
                for kind in range(len(crowds)):
                    evidence[kind, h] += crowds[kind, point] * likelihood
        for kind in range(len(crowds)):
            evidence[kind, h] = np.log(evidence[kind, h]) + peak
    return evidence
