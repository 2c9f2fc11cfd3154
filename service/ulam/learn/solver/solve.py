"""Solving the dual: SMO and Newton steps on one block of rows after another."""

import numpy as np

from ulam.learn.examples import Array
from ulam.learn.solver import interior_point, smo
from ulam.learn.solver.newton import free_variables, run_newton
from ulam.learn.solver.problem import DualProblem, Solution, offers_at, solution_at

# A block has the free rows and, for each of the eight moves, this many rows with the best gain.
ROWS_A_MOVE = 48
MOST_FREE_ROWS = 6000
MOST_WHOLE_ROWS = 3000
MOST_NEWTON_VARIABLES = 3000
# With this few free variables, a Newton step always follows SMO, so a small fit is exact.
CHEAP_NEWTON_VARIABLES = 100
FIRST_TOLERANCE, LAST_TOLERANCE = 1e-3, 1e-12
BURSTS_A_BLOCK = 10


def solve(
    problem: DualProblem, tol: float, most_steps: int | None = None, start: Solution | None = None
) -> Solution:
    """Aim for a relative duality gap of `tol`. The caller must check the gap that was reached.

    `start` is the solution of a problem with the same signs, notes and form of slack.
    """
    if most_steps is None:
        most_steps = 20_000 + 200 * len(problem.signs)
    if start is None:
        state = problem.state_at(0.0, 0.0)
    else:
        scale = float(np.min(problem.costs / start.costs))
        beta = np.minimum(scale * start.beta, problem.costs)
        state = problem.state_at(np.where(problem.noted, scale * start.alpha, beta), beta)
    solution = _decompose(problem, state, tol, most_steps)
    if solution.gap <= tol or not interior_point.fits(problem):
        return solution
    state = interior_point.solve_by_interior_point(problem)
    fallback = solution_at(state, solution.steps, "interior-point")
    return fallback if fallback.gap < solution.gap else solution


def _decompose(problem: DualProblem, state: Array, tol: float, most_steps: int) -> Solution:
    tolerance, steps = FIRST_TOLERANCE, 0
    while steps < most_steps:
        offers = offers_at(state)
        _, violation = smo.steepest_circuit(offers.max(axis=2))
        if violation <= tolerance:
            solution = solution_at(state, steps)
            if solution.gap <= tol or violation <= LAST_TOLERANCE:
                return solution
            # The gap falls about as the violation does.
            tolerance = max(violation * max(tol / solution.gap / 2, 1e-4), LAST_TOLERANCE)
        rows = _choose_block(state, offers)
        block = np.ascontiguousarray(state[:, rows])
        is_whole = len(rows) == state.shape[1]
        # There is no point in polishing a block while rows outside it are far from settled.
        goal = tolerance if is_whole else max(tolerance / 10, violation / 30)
        if violation <= FIRST_TOLERANCE and is_whole and _worth_finishing(block):
            run_newton(block, *problem.blocks(rows))
        steps += _optimise(block, *problem.blocks(rows), goal, most_steps - steps)
        problem.move(state, rows, block[smo.ALPHA], block[smo.BETAS])
    return solution_at(state, steps)


def _choose_block(state: Array, offers: Array) -> Array:
    n = state.shape[1]
    if n <= 8 * ROWS_A_MOVE:
        return np.arange(n)
    chosen = np.logical_or.reduce(free_variables(state))
    count = max(ROWS_A_MOVE, min(chosen.sum(), MOST_FREE_ROWS - chosen.sum()) // 8)
    if chosen.sum() > MOST_FREE_ROWS:  # They no longer fit, and must compete like the rest.
        chosen[:], count = False, MOST_FREE_ROWS // 12
    lines = np.where(chosen, -np.inf, offers.reshape(8, n))
    best = np.argpartition(-lines, count, axis=1)[:, :count]
    chosen[best[np.isfinite(np.take_along_axis(lines, best, axis=1))]] = True
    # If the block has most of the rows, using them all is cheaper than copying the block out.
    return np.arange(n) if n < min(2 * chosen.sum(), MOST_WHOLE_ROWS) else np.flatnonzero(chosen)


def _optimise(block: Array, K: Array, K_star: Array, tolerance: float, most_steps: int) -> int:
    """Alternate bursts of SMO with Newton steps, giving each about the same time."""
    size, steps = block.shape[1], 0
    for _ in range(BURSTS_A_BLOCK):
        burst = min(most_steps - steps, 50 + size // 2 + _newton_cost(block))
        taken = smo.run_smo(block, K, K_star, tolerance, burst)
        steps += taken
        settled = taken < burst or steps == most_steps
        most = CHEAP_NEWTON_VARIABLES if settled else MOST_NEWTON_VARIABLES
        if _count_free(block) <= most and _newton_cost(block) <= 2 * burst:
            run_newton(block, K, K_star)
        if settled:
            break
    return max(steps, 1)


def _worth_finishing(block: Array) -> bool:
    """Whether to try the Newton step that was too expensive to take between bursts.

    Near the optimum the free variables are the right ones, so it costs one factorisation.
    """
    return _newton_cost(block) > block.shape[1] and _count_free(block) <= MOST_NEWTON_VARIABLES


def _newton_cost(block: Array) -> int:
    """The cost of one Newton step, measured in SMO steps."""
    return _count_free(block) ** 3 // (200 * int(block.shape[1]))


def _count_free(block: Array) -> int:
    return int(np.count_nonzero(free_variables(block)))
