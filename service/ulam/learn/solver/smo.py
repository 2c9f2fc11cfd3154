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


@compiled
def fill_offers(state: Array, offers: Array) -> None:
    """Set offers[kind, way, row] to the dual's gain for a step, or −∞ if a bound forbids it."""
    for i in range(state.shape[1]):
        y, noted = state[SIGN, i], state[NOTED, i] > 0
        alpha_falls = state[ALPHA, i] > 0
        beta_rises, beta_falls = state[BETAS, i] < state[COST, i], state[BETAS, i] > state[FLOOR, i]
        slack = state[SLACK, i]
        joint = state[MARGIN, i] - y * state[DECISION, i]
        positive, negative = noted & (y > 0), noted & (y < 0)
        offers[POSITIVE, UP, i] = joint - slack if positive else -np.inf
        offers[NEGATIVE, UP, i] = joint - slack if negative else -np.inf
        offers[POSITIVE, DOWN, i] = slack - joint if positive & alpha_falls else -np.inf
        offers[NEGATIVE, DOWN, i] = slack - joint if negative & alpha_falls else -np.inf
        offers[BETA, UP, i] = -slack if noted & beta_falls else -np.inf
        offers[BETA, DOWN, i] = slack if noted & beta_rises else -np.inf
        rise = joint if beta_rises else -np.inf
        fall = -joint if alpha_falls & beta_falls else -np.inf
        offers[JOINT, UP, i] = rise if y > 0 else fall
        offers[JOINT, DOWN, i] = fall if y > 0 else rise


@compiled
def steepest_circuit(offers: Array, leaders: Array) -> tuple[int, float]:
    """The circuit that gains most, and its gain a step. `leaders` gets each move's best row."""
    for kind in range(4):
        for way in range(2):
            leaders[kind, way] = _argmax(offers[kind, way])
    steepest, most = 0, -np.inf
    for circuit in range(len(CIRCUITS)):
        gain, length = 0.0, 0
        for m in range(3):
            kind, steps = CIRCUITS[circuit, m, 0], CIRCUITS[circuit, m, 1]
            if steps != 0:
                way = UP if steps > 0 else DOWN
                gain += abs(steps) * offers[kind, way, leaders[kind, way]]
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
    offers, leaders = np.empty((4, 2, n)), np.empty((4, 2), np.int64)
    rows, d_alpha, d_beta = np.empty(3, np.int64), np.empty(3), np.empty(3)
    # Each line has a kernel's diagonal, then its product with the circuit's first two moves.
    own, cross, worth = np.empty((2, n)), np.empty((2, n)), np.empty(n)
    for i in range(n):
        own[0, i], own[1, i] = K[i, i], K_star[i, i]
    for step in range(most_steps):
        fill_offers(state, offers)
        circuit, violation = steepest_circuit(offers, leaders)
        if violation <= tolerance:
            return step
        gain = 0.0
        for m in range(2):
            kind, steps = CIRCUITS[circuit, m, 0], CIRCUITS[circuit, m, 1]
            way = UP if steps > 0 else DOWN
            rows[m] = leaders[kind, way]
            d_alpha[m], d_beta[m] = _changes(kind, steps, state[SIGN, rows[m]])
            gain += abs(steps) * offers[kind, way, rows[m]] if steps != 0 else 0.0
        i, j = rows[0], rows[1]
        u_i, u_j = d_alpha[0] * state[SIGN, i], d_alpha[1] * state[SIGN, j]
        v_i, v_j = d_alpha[0] - d_beta[0], d_alpha[1] - d_beta[1]
        _combine(K[i], u_i, K[j], u_j, cross[0])
        _combine(K_star[i], v_i, K_star[j], v_j, cross[1])
        curvature = u_i * cross[0, i] + u_j * cross[0, j] + v_i * cross[1, i] + v_j * cross[1, j]

        kind, steps = CIRCUITS[circuit, 2, 0], CIRCUITS[circuit, 2, 1]
        line = offers[kind, UP if steps > 0 else DOWN]
        u = 0.0 if kind == BETA else -1.0 * steps if kind == NEGATIVE else 1.0 * steps
        v = 0.0 if kind == JOINT else 1.0 * steps
        k, length = _best_last_row(line, abs(steps), gain, curvature, u, v, own, cross, worth)
        rows[2] = k
        d_alpha[2], d_beta[2] = _changes(kind, steps, state[SIGN, k])
        length = _advance(state, rows, d_alpha, d_beta, length)
        for t in range(n):
            state[DECISION, t] += length * (cross[0, t] + u * K[k, t])
        for t in range(n):
            state[SLACK, t] += length * (cross[1, t] + v * K_star[k, t])
    return most_steps


@compiled
def _changes(kind: int, steps: int, sign: float) -> tuple[float, float]:
    if kind == JOINT:
        return steps * sign, steps * sign
    return (0.0, -1.0 * steps) if kind == BETA else (1.0 * steps, 0.0)


@compiled
def _combine(first: Array, a: float, second: Array, b: float, out: Array) -> None:
    for t in range(len(out)):
        out[t] = a * first[t] + b * second[t]


@compiled
def _best_last_row(
    offers: Array,
    steps: int,
    gain: float,
    curvature: float,
    u: float,
    v: float,
    own: Array,
    cross: Array,
    worth: Array,
) -> tuple[int, float]:
    """The row that completes the circuit best, and the step's length if no bound is met."""
    for t in range(len(offers)):
        slope = max(gain + steps * offers[t], 0.0)
        bend = curvature + u * (2 * cross[0, t] + u * own[0, t])
        bend += v * (2 * cross[1, t] + v * own[1, t])
        worth[t] = slope * slope / max(bend, FLAT)
    best = _argmax(worth)
    return best, worth[best] / (gain + steps * offers[best]) if worth[best] > 0 else 0.0


@compiled
def _argmax(values: Array) -> int:
    """Three times as fast as the plain loop, because a maximum of integers vectorises.

    Each float becomes an integer of the same order, with its index in place of its last digits.
    """
    bits, best, mask = values.view(np.int64), -(2**63 - 1), 0
    while mask < len(bits):
        mask = 2 * mask + 1
    for i in range(len(bits)):
        ordered = bits[i] ^ ((bits[i] >> 63) & (2**63 - 1))
        best = max(best, (ordered & ~mask) | i)
    return best & mask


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
    """The value after the step: exactly on its bound if rounding is all that parts them."""
    if room(value, rate, low, high) <= length * (1 + 1e-12):
        return high if rate > 0 else low
    return value + rate * length
