"""One two-class problem, and how far a point is from solving it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ulam.learn.solver import smo
from ulam.learn.solver.gram import Gram

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class DualProblem:
    """min ½|w|² + (γ/2)|w*|² + Σ costᵢ·ξᵢ  subject to  signᵢ·f(xᵢ) ≥ marginᵢ − ξᵢ.

    On `noted` rows ξ is a function in the space of `privileged_kernel`. Other rows have a slack of
    their own, and their entries in that kernel are never used.
    """

    kernel: Gram
    signs: Floats
    costs: Floats
    noted: Mask
    margins: Floats | float = 1.0
    privileged_kernel: Gram | None = None
    slack_penalty: float = 1.0
    nonnegative: bool = False

    def state_at(self, alpha: Floats | float, beta: Floats | float) -> Floats:
        """The solver's state, laid out as `smo` describes, at the given multipliers."""
        state = np.zeros((9, len(self.signs)))
        state[smo.SIGN], state[smo.MARGIN], state[smo.COST] = self.signs, self.margins, self.costs
        state[smo.NOTED] = self.noted
        state[smo.FLOOR, self.noted] = -np.inf if self.nonnegative else 0.0
        self.move(state, slice(None), alpha, beta)
        return state

    def move(
        self,
        state: Floats,
        rows: Indices | slice,
        alpha: Floats | float,
        beta: Floats | float,
    ) -> None:
        """Give some rows new multipliers, and bring every row's two functions up to date."""
        d_alpha, d_beta = np.zeros((2, len(self.signs)))
        d_alpha[rows], d_beta[rows] = alpha - state[smo.ALPHA, rows], beta - state[smo.BETAS, rows]
        state[smo.ALPHA, rows], state[smo.BETAS, rows] = alpha, beta
        state[smo.DECISION] += self.kernel.times(d_alpha * self.signs)
        if self.privileged_kernel is not None:
            change = (d_alpha - d_beta) * self.noted / self.slack_penalty
            state[smo.SLACK] += self.privileged_kernel.times(change)

    def blocks(self, rows: Indices) -> tuple[Floats, Floats]:
        """K and K*/γ among some rows."""
        block = self.kernel.block(rows)
        if self.privileged_kernel is None:
            return block, np.zeros_like(block)
        privileged_block = self.privileged_kernel.block(rows)
        if self.slack_penalty == 1:
            return block, privileged_block
        return block, privileged_block / self.slack_penalty


@dataclass(frozen=True)
class Solution:
    """Multipliers. The optimum is at most `gap` (relative) over `objective`."""

    alpha: Floats
    beta: Floats
    costs: Floats
    intercept: float
    slack_intercept: float
    objective: float
    gap: float
    steps: int
    solver: str


def offers_at(state: Floats) -> Floats:
    offers = np.empty((4, 2, state.shape[1]))
    smo.fill_offers(state, offers)
    return offers


def solution_at(state: Floats, steps: int, solver: str = "smo") -> Solution:
    """Build a feasible primal point from the multipliers, and measure the gap between the two."""
    signs, margins, costs, _, noted, alpha, beta, decision, slack = state.copy()
    intercept, slack_intercept = _intercepts(offers_at(state))
    shortfall = margins - signs * (decision + intercept)
    slacks = np.where(noted, slack + slack_intercept, shortfall)
    norms = alpha @ (signs * decision) + (alpha - beta) @ slack
    dual = alpha @ margins - norms / 2
    primal = norms / 2 + costs @ np.maximum(slacks, 0)
    gap = abs(primal - dual) / max(abs(dual), 1e-12 * costs.min())
    return Solution(alpha, beta, costs, intercept, slack_intercept, dual, gap, steps, solver)


def _intercepts(offers: Floats) -> tuple[float, float]:
    """b is the middle of the range that the optimality conditions leave it; b* is the least.

    With no notes there is no b*, and it is NaN.
    """
    best = offers.max(axis=2).tolist()
    (low_p, high_p), (low_n, high_n), (low_s, high_s), (low_j, high_j) = [
        (up, -down) for up, down in best
    ]
    low = max(low_j, (low_p - high_n) / 2, low_p - high_s, low_s - high_n)
    high = min(high_j, (high_p - low_n) / 2, high_p - low_s, high_s - low_n)
    ends = [end for end in (low, high) if np.isfinite(end)]
    intercept = sum(ends) / max(1, len(ends))
    slack_intercept = max(low_p - intercept, low_n + intercept, low_s)
    return intercept, slack_intercept if np.isfinite(slack_intercept) else np.nan
