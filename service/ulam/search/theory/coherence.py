"""c* of Nowak (2009): the least, over distributions on cells, of the largest |mean vote|."""

import time
from typing import Any

import numpy as np
import scipy

from ulam.arrays import Floats, Votes

MOST_HYPOTHESES = 500
SECONDS = 5.0
CELLS_A_ROUND = 200
PRECISION = 1e-7


def coherence(votes: Votes) -> float | None:
    """Solve on a few cells, and add those that the dual says would help. None if it takes long."""
    if votes.shape[1] > MOST_HYPOTHESES:
        return None
    deadline = time.monotonic() + SECONDS
    cells = np.arange(0, len(votes), len(votes) // CELLS_A_ROUND + 1)
    while (seconds := deadline - time.monotonic()) > 0:
        solution = _solve(2.0 * votes[cells].T - 1, seconds)
        if not solution.success:
            break
        above, below = np.split(solution.ineqlin.marginals, 2)
        moments = _weighted_votes(votes, below - above)
        if solution.fun <= max(moments.min(), 0) + PRECISION:
            return float(np.clip(solution.fun, 0, 1))
        cells = np.union1d(cells, np.argsort(moments)[:CELLS_A_ROUND])
    return None


def _solve(signs: Floats, seconds: float) -> Any:
    n_hypotheses, n_cells = signs.shape
    return scipy.optimize.linprog(
        c=np.append(np.zeros(n_cells), 1),
        A_ub=np.column_stack([np.vstack([signs, -signs]), -np.ones(2 * n_hypotheses)]),
        b_ub=np.zeros(2 * n_hypotheses),
        A_eq=np.append(np.ones(n_cells), 0)[None],
        b_eq=[1],
        options={"time_limit": seconds},
    )


def _weighted_votes(votes: Votes, weights: Floats) -> Floats:
    blocks = [votes[start : start + 4096] @ weights for start in range(0, len(votes), 4096)]
    return np.asarray(2 * np.concatenate(blocks) - weights.sum())
