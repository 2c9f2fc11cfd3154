"""The fallback: the whole dual, handed to PIQP.

Schwan, Jiang, Kuhn and Jones (2023), "PIQP: A Proximal Interior-Point Quadratic Programming
Solver".
"""

import numpy as np
import piqp

from ulam.learn.examples import Array
from ulam.learn.solver.problem import DualProblem

# PIQP holds several dense copies of a matrix this wide: about 1 GB.
MOST_VARIABLES = 5000


def fits(problem: DualProblem) -> bool:
    return len(problem.signs) + int(problem.noted.sum()) <= MOST_VARIABLES


def solve_by_interior_point(problem: DualProblem) -> Array:
    """A feasible state near the optimum, with the variables that belong on a bound put there."""
    n, noted = len(problem.signs), np.flatnonzero(problem.noted)
    K, K_star = problem.blocks(np.arange(n))
    # The variables are every α, then the noted rows' β.
    rows = np.concatenate([np.arange(n), noted])
    u = np.concatenate([problem.signs, np.zeros(len(noted))])
    v = np.concatenate([problem.noted.astype(float), -np.ones(len(noted))])
    hessian = K_star[np.ix_(rows, rows)] * np.outer(v, v)
    hessian[:n, :n] += K * np.outer(problem.signs, problem.signs)
    linear = -np.abs(u) * np.broadcast_to(problem.margins, n)[rows]
    low = np.where((v < 0) & problem.nonnegative, -np.inf, 0.0)
    high = np.where(v > 0, np.inf, problem.costs[rows])
    constraints = np.asfortranarray([u, v] if len(noted) else [u])

    solver = piqp.DenseSolver()
    solver.settings.eps_abs = solver.settings.eps_rel = 1e-10
    solver.setup(hessian.T, linear, constraints, np.zeros(len(constraints)), x_l=low, x_u=high)
    solver.solve()  # Its status is ignored: the duality gap judges the result.
    x = _snapped(solver.result, low, high, constraints)
    beta = x[:n].copy()
    beta[noted] = x[n:]
    return problem.state_at(x[:n], beta)


def _snapped(result: piqp.Result, low: Array, high: Array, constraints: Array) -> Array:
    """A variable is on a bound when that bound's multiplier outweighs the distance to it."""
    x = np.nan_to_num(result.x)
    scale = min(1.0, np.abs(x).max())
    at_low, at_high = x - low <= scale * result.z_bl, high - x <= scale * result.z_bu
    x = np.where(at_low, low, np.where(at_high, high, x))
    free = ~at_low & ~at_high
    x[free] -= np.linalg.lstsq(constraints[:, free], constraints @ x)[0]
    x = np.clip(x, low, high)
    feasible = np.abs(constraints @ x).max() <= 1e-12 * np.abs(x).sum()
    return x if feasible else np.clip(np.nan_to_num(result.x), low, high)
