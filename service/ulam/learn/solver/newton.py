"""Newton steps on the variables that are off their bounds.

SMO finds out quickly which variables those are, and then crawls when a kernel is nearly low-rank.
Low rank also means that few of them are free, so one small factorisation finishes the work.

This is an active-set method. For the plain SVM's, see Scheinberg (2006), "An Efficient
Implementation of an Active Set Method for SVMs".
"""

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtrs

from ulam.learn.examples import Array
from ulam.learn.solver import smo
from ulam.learn.solver.compiled import compiled
from ulam.learn.solver.gram import add_rows
from ulam.learn.solver.smo import ALPHA, BETAS, COST, DECISION, FLOOR, MARGIN, NOTED, SIGN, SLACK

# Added to the Hessian's diagonal, in proportion. A flat direction then runs on to a bound.
RIDGE = 1e-11


def free_variables(state: Array) -> tuple[Array, Array, Array]:
    """Masks of the rows with a free α, with a free β, and (having no note) with a free α = β."""
    noted, alpha = state[NOTED] > 0, state[ALPHA] > 0
    beta = (state[BETAS] > state[FLOOR]) & (state[BETAS] < state[COST])
    return noted & alpha, noted & beta, ~noted & alpha & beta


def run_newton(state: Array, K: Array, K_star: Array) -> None:
    """Optimise the free variables, fixing each that meets a bound."""
    alphas, betas, joints = (np.flatnonzero(mask) for mask in free_variables(state))
    rows = np.concatenate([alphas, joints, betas])
    if len(rows) < 2:
        return
    counts = len(alphas), len(joints), len(betas)
    free = state[:, rows]
    # What a unit of each variable adds to αy and to α − β.
    u = np.repeat([1.0, 1.0, 0.0], counts) * free[SIGN]
    v = np.repeat([1.0, 0.0, -1.0], counts)
    is_beta = v < 0
    factor, failed = dpotrf(_hessian(K, K_star, rows, u, v).T, lower=True, overwrite_a=True)
    if failed:
        return
    gradient = u * (free[DECISION] - free[SIGN] * free[MARGIN]) + v * free[SLACK]
    sides, _ = dtrtrs(factor, np.array([gradient, u, v]).T, lower=True)
    before = np.where(is_beta, free[BETAS], free[ALPHA])
    low, high = np.where(is_beta, free[FLOOR], 0.0), np.where(v > 0, np.inf, free[COST])
    after = before.copy()
    _descend(factor.T, sides.T, u, v, after, low, high)
    state[ALPHA, rows[~is_beta]] = after[~is_beta]
    state[BETAS, rows[v <= 0]] = after[v <= 0]
    add_rows(K, rows, u * (after - before), state[DECISION])
    add_rows(K_star, rows, v * (after - before), state[SLACK])


@compiled
def _hessian(K: Array, K_star: Array, rows: Array, u: Array, v: Array) -> Array:
    """Its upper triangle. Adding to a kernel a constant changes nothing under the constraints."""
    size = len(rows)
    hessian = np.zeros((size, size))
    shift = 1e-6
    for a in range(size):
        shift += K[rows[a], rows[a]] / size
    for a in range(size):
        row, row_star = K[rows[a]], K_star[rows[a]]
        for b in range(a, size):
            hessian[a, b] = u[a] * u[b] * (row[rows[b]] + shift)
            hessian[a, b] += v[a] * v[b] * (row_star[rows[b]] + shift)
        hessian[a, a] *= 1 + RIDGE
    return hessian


@compiled
def _descend(R: Array, sides: Array, u: Array, v: Array, x: Array, low: Array, high: Array) -> None:
    """Move x to the optimum. R is the upper Cholesky factor, and `sides` is R⁻ᵀ[gradient, u, v]."""
    size = len(x)
    alive = np.ones(size, np.bool_)
    direction, basis = np.zeros(size), np.empty((2, size))
    for _ in range(size - 1):
        target = sides[0]
        _project(target, sides[1], sides[2], alive, basis)
        for a in range(size - 1, -1, -1):
            direction[a] = 0.0
            if alive[a]:
                direction[a] = -(target[a] + _dot(R[a, a:], direction[a:])) / R[a, a]
        _project(direction, u, v, alive, basis)  # Removes rounding, which would add up.
        length, blocker = 1.0, -1
        for a in range(size):
            reach = smo.room(x[a], direction[a], low[a], high[a])
            if reach < length:
                length, blocker = reach, a
        for a in range(size):
            x[a] = smo.moved(x[a], direction[a], length, low[a], high[a])
            target[a] *= 1 - length
        if blocker < 0:
            return
        alive[blocker] = False
        _remove(R, sides, alive, blocker)


@compiled
def _project(vector: Array, first: Array, second: Array, alive: Array, basis: Array) -> None:
    """Remove from `vector` its components along two others, which may be zero or parallel."""
    for a in range(len(vector)):
        vector[a] *= alive[a]
        basis[0, a], basis[1, a] = first[a] * alive[a], second[a] * alive[a]
    full_length = _dot(basis[1], basis[1])
    _reject(basis[1], basis[0])
    _reject(vector, basis[0])
    if _dot(basis[1], basis[1]) > 1e-18 * full_length:
        _reject(vector, basis[1])


@compiled
def _reject(vector: Array, along: Array) -> None:
    length = _dot(along, along)
    if length > 0:
        share = _dot(vector, along) / length
        for a in range(len(vector)):
            vector[a] -= share * along[a]


@compiled
def _dot(first: Array, second: Array) -> float:
    total = 0.0
    for a in range(len(first)):
        total += first[a] * second[a]
    return total


@compiled
def _remove(R: Array, sides: Array, alive: Array, gone: int) -> None:
    """Fold one variable's row of the factor into the rows below it, by Givens rotations."""
    for a in range(gone + 1, len(alive)):
        if alive[a]:
            kept, spare = R[a, a:], R[gone, a:]
            norm = np.sqrt(kept[0] ** 2 + spare[0] ** 2)
            cos, sin = kept[0] / norm, spare[0] / norm
            for b in range(len(kept)):
                top, bottom = kept[b], spare[b]
                kept[b], spare[b] = cos * top + sin * bottom, cos * bottom - sin * top
            for b in range(3):
                top, bottom = sides[b, a], sides[b, gone]
                sides[b, a], sides[b, gone] = cos * top + sin * bottom, cos * bottom - sin * top
