"""Sequential minimal optimisation of the SVM+ dual, on a block of rows held in memory.

The dual has two equality constraints, Σαy = 0 and Σ(α−β) = 0. A *move* changes one row, and adds
to those two sums according to its kind:

    kind       one step up          Σαy   Σ(α−β)   multiplier
    POSITIVE   α += 1, y = +1        +1     +1       b* + b
    NEGATIVE   α += 1, y = −1        −1     +1       b* − b
    BETA       β −= 1                 0     +1       b*
    JOINT      α += y and β += y     +1      0       b

A row without a note has β = α, and so only JOINT moves. A *circuit* is two or three moves whose
additions cancel. The dual is at its optimum exactly when no circuit gains.

SMO for this dual is from Pechyony, Izmailov, Vashist and Vapnik (2010), "SMO-style Algorithms for
Learning Using Privileged Information". Choosing a row by second-order gain is from Fan, Chen and
Lin (2005), "Working Set Selection Using Second Order Information for Training Support Vector
Machines".
"""

import numpy as np

from ulam.learn.examples import Array
from ulam.learn.solver.compiled import compiled

POSITIVE, NEGATIVE, BETA, JOINT = range(4)
UP, DOWN = range(2)
# The lines of a state array, whose columns are the problem's rows.
SIGN, MARGIN, COST, FLOOR, NOTED, ALPHA, BETAS, DECISION, SLACK = range(9)

_TRIPLES = [
    [(POSITIVE, 1), (NEGATIVE, 1), (BETA, -2)],
    [(POSITIVE, 1), (NEGATIVE, -1), (JOINT, -2)],
    [(POSITIVE, 1), (JOINT, -1), (BETA, -1)],
    [(NEGATIVE, 1), (JOINT, 1), (BETA, -1)],
]
# Circuits × 3 × (kind, steps). A pair is padded with a move of no steps.
CIRCUITS = np.array(
    [[(kind, 0), (kind, 1), (kind, -1)] for kind in range(4)]
    + [[(kind, way * steps) for kind, steps in triple] for triple in _TRIPLES for way in (1, -1)]
)
FLAT = 1e-12
_LOWEST = -(2**63 - 1)


@compiled
def fill_offers(state: Array, offers: Array) -> None:
    """Set offers[kind, way, row] to the dual's gain for a step, or −∞ if a bound forbids it."""
    for i in range(state.shape[1]):
        allowed = _allowed(state, i)
        for kind in range(4):
            for way in range(2):
                offers[kind, way, i] = _offer(state, i, allowed, kind, way)


@compiled
def _allowed(state: Array, i: int) -> int:
    """The moves that this row's bounds allow, as the bits 2 × kind + way."""
    alpha_falls, positive = state[ALPHA, i] > 0, state[SIGN, i] > 0
    beta_rises, beta_falls = state[BETAS, i] < state[COST, i], state[BETAS, i] > state[FLOOR, i]
    falls = alpha_falls & beta_falls
    allowed = (beta_rises + 2 * falls if positive else falls + 2 * beta_rises) << 2 * JOINT
    if state[NOTED, i] > 0:
        allowed += (1 + 2 * alpha_falls) << 2 * (POSITIVE if positive else NEGATIVE)
        allowed += (beta_falls + 2 * beta_rises) << 2 * BETA
    return int(allowed)


@compiled
def _offer(state: Array, i: int, allowed: int, kind: int, way: int) -> float:
    y, slack = state[SIGN, i], state[SLACK, i]
    joint = state[MARGIN, i] - y * state[DECISION, i]
    gain = y * joint if kind == JOINT else -slack if kind == BETA else joint - slack
    return float((gain if way == UP else -gain) if allowed >> (2 * kind + way) & 1 else -np.inf)


@compiled
def _find_leaders(state: Array, allowed: Array, leaders: Array) -> None:
    """Each move's best row, all in one pass."""
    mask = _index_mask(len(allowed))
    a = b = c = d = e = f = g = h = _LOWEST
    for i in range(len(allowed)):
        y, slack, moves = state[SIGN, i], state[SLACK, i], allowed[i]
        short = state[MARGIN, i] - y * state[DECISION, i]
        alpha, beta = _key(short - slack, i, mask), _key(-slack, i, mask)
        joint = _key(y * short, i, mask)
        a, b = _leading(a, b, alpha, moves, POSITIVE, mask)
        c, d = _leading(c, d, alpha, moves, NEGATIVE, mask)
        e, f = _leading(e, f, beta, moves, BETA, mask)
        g, h = _leading(g, h, joint, moves, JOINT, mask)
    for move, key in enumerate((a, b, c, d, e, f, g, h)):
        leaders[move // 2, move % 2] = key & mask


@compiled
def _leading(up: int, down: int, key: int, moves: int, kind: int, mask: int) -> tuple[int, int]:
    """Update the best keys for a step up and a step down with one row's key and allowed moves."""
    rise = key if moves & 1 << 2 * kind + UP else _LOWEST
    fall = key ^ ~mask if moves & 1 << 2 * kind + DOWN else _LOWEST
    return max(up, rise), max(down, fall)


@compiled
def steepest_circuit(best: Array) -> tuple[int, float]:
    """The circuit that gains most, and its gain per step, from the best offer for each move."""
    steepest, most = 0, -np.inf
    for circuit in range(len(CIRCUITS)):
        gain, length = 0.0, 0
        for m in range(3):
            kind, steps = CIRCUITS[circuit, m, 0], CIRCUITS[circuit, m, 1]
            if steps != 0:
                way = UP if steps > 0 else DOWN
                gain += abs(steps) * best[kind, way]
                length += abs(steps)
        if 2 * gain / length > most:
            steepest, most = circuit, 2 * gain / length
    return steepest, most


@compiled
def run_smo(state: Array, K: Array, K_star: Array, tolerance: float, most_steps: int) -> int:
    """Step until no circuit gains more than `tolerance`, and return the number of steps.

    K_star is already divided by γ. A circuit's last row is chosen by second-order gain.
    """
    n = state.shape[1]
    allowed, leaders, best = np.empty(n, np.int64), np.empty((4, 2), np.int64), np.empty((4, 2))
    rows, d_alpha, d_beta = np.empty(3, np.int64), np.empty(3), np.empty(3)
    # Each line has a kernel's diagonal, then its product with the circuit's first two moves.
    own, cross, curves = np.empty((2, n)), np.empty((2, n)), np.empty((2, n))
    for i in range(n):
        own[0, i], own[1, i], allowed[i] = K[i, i], K_star[i, i], _allowed(state, i)
    for step in range(most_steps):
        _find_leaders(state, allowed, leaders)
        for kind in range(4):
            for way in range(2):
                i = leaders[kind, way]
                best[kind, way] = _offer(state, i, allowed[i], kind, way)
        circuit, violation = steepest_circuit(best)
        if violation <= tolerance:
            return step
        gain = 0.0
        for m in range(2):
            kind, steps = CIRCUITS[circuit, m, 0], CIRCUITS[circuit, m, 1]
            way = UP if steps > 0 else DOWN
            rows[m] = leaders[kind, way]
            d_alpha[m], d_beta[m] = _changes(kind, steps, state[SIGN, rows[m]])
            gain += abs(steps) * best[kind, way] if steps != 0 else 0.0
        i, j = rows[0], rows[1]
        u_i, u_j = d_alpha[0] * state[SIGN, i], d_alpha[1] * state[SIGN, j]
        v_i, v_j = d_alpha[0] - d_beta[0], d_alpha[1] - d_beta[1]
        _combine(_row(K, i, u_i), u_i, _row(K, j, u_j), u_j, cross[0])
        _combine(_row(K_star, i, v_i), v_i, _row(K_star, j, v_j), v_j, cross[1])
        curvature = u_i * cross[0, i] + u_j * cross[0, j] + v_i * cross[1, i] + v_j * cross[1, j]

        kind, steps = CIRCUITS[circuit, 2, 0], CIRCUITS[circuit, 2, 1]
        u = 0.0 if kind == BETA else -1.0 * steps if kind == NEGATIVE else 1.0 * steps
        v = 0.0 if kind == JOINT else 1.0 * steps
        move = 1 << 2 * kind + (UP if steps > 0 else DOWN)
        k, length = _best_last_row(state, allowed, move, gain, curvature, u, v, own, cross, curves)
        rows[2] = k
        d_alpha[2], d_beta[2] = _changes(kind, steps, state[SIGN, k])
        length = _advance(state, rows, d_alpha, d_beta, length)
        for m in range(3):
            allowed[rows[m]] = _allowed(state, rows[m])
        row, row_star = _row(K, k, u), _row(K_star, k, v)
        for t in range(n):
            state[DECISION, t] += length * (cross[0, t] + u * row[t])
        for t in range(n):
            state[SLACK, t] += length * (cross[1, t] + v * row_star[t])
    return most_steps


@compiled
def _changes(kind: int, steps: int, sign: float) -> tuple[float, float]:
    if kind == JOINT:
        return steps * sign, steps * sign
    return (0.0, -1.0 * steps) if kind == BETA else (1.0 * steps, 0.0)


@compiled
def _row(kernel: Array, i: int, factor: float) -> Array:
    """Any row will do for a factor of 0, and the first stays in the processor's cache."""
    row: Array = kernel[i if factor else 0]
    return row


@compiled
def _combine(first: Array, a: float, second: Array, b: float, out: Array) -> None:
    for t in range(len(out)):
        out[t] = a * first[t] + b * second[t]


@compiled
def _best_last_row(
    state: Array,
    allowed: Array,
    move: int,
    gain: float,
    curvature: float,
    u: float,
    v: float,
    own: Array,
    cross: Array,
    curves: Array,
) -> tuple[int, float]:
    """The row that completes the circuit best, and the step's length if no bound is met.

    `move` is its bit in `allowed`. `curves` is working space, for each row's slope and curvature.
    """
    for t in range(len(allowed)):
        rise = u * (state[SIGN, t] * state[MARGIN, t] - state[DECISION, t]) - v * state[SLACK, t]
        bend = curvature + u * (2 * cross[0, t] + u * own[0, t])
        bend += v * (2 * cross[1, t] + v * own[1, t])
        curves[0, t] = gain + rise if (allowed[t] & move != 0) & (gain + rise > 0) else 0.0
        curves[1, t] = bend if bend > FLAT else FLAT
    mask, top = _index_mask(len(allowed)), _LOWEST
    for t in range(len(allowed)):
        top = max(top, _key(curves[0, t] ** 2 / curves[1, t], t, mask))
    return top & mask, curves[0, top & mask] / curves[1, top & mask]


@compiled
def _key(value: float, index: int, mask: int) -> int:
    """An integer of the value's order, with the index in place of its last digits.

    A maximum of these vectorises, and so finds a row three times as fast as the plain loop.
    """
    bits = np.float64(value).view(np.int64)
    return int((bits ^ ((bits >> 63) & (2**63 - 1))) & ~mask | index)


@compiled
def _index_mask(size: int) -> int:
    mask = 0
    while mask < size:
        mask = 2 * mask + 1
    return mask


@compiled
def _advance(state: Array, rows: Array, d_alpha: Array, d_beta: Array, length: float) -> float:
    """Take the step, cut short at the first bound, and return the length taken."""
    for m in range(2):  # Two moves on one row share its room, so they become one.
        for later in range(m + 1, 3):
            if rows[m] == rows[later]:
                d_alpha[later] += d_alpha[m]
                d_beta[later] += d_beta[m]
                d_alpha[m] = d_beta[m] = 0.0
    for m in range(3):
        i = rows[m]
        length = min(length, room(state[ALPHA, i], d_alpha[m], 0.0, np.inf))
        length = min(length, room(state[BETAS, i], d_beta[m], state[FLOOR, i], state[COST, i]))
    for m in range(3):
        i = rows[m]
        state[ALPHA, i] = moved(state[ALPHA, i], d_alpha[m], length, 0.0, np.inf)
        state[BETAS, i] = moved(state[BETAS, i], d_beta[m], length, state[FLOOR, i], state[COST, i])
    return length


@compiled
def room(value: float, rate: float, low: float, high: float) -> float:
    """How long `value` can move at `rate` before it meets a bound."""
    return np.inf if rate == 0 else ((high if rate > 0 else low) - value) / rate


@compiled
def moved(value: float, rate: float, length: float, low: float, high: float) -> float:
    """The value after the step: exactly on its bound if they differ only by rounding."""
    if room(value, rate, low, high) <= length * (1 + 1e-12):
        return high if rate > 0 else low
    return value + rate * length
