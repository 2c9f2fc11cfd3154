"""Whether a candidate is no more than a margin behind a baseline: an audit of each claim.

Like a certificate, it depends on the shuffle and the labels alone. So it holds whatever race the
answers were chosen for, and however often it is looked at.
"""

from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np

from ulam.arrays import Indices, Mask
from ulam.claims.audit import Audit, Terms

Outcome = Literal["passed", "failed", "undecided"]
_A_TIE = 1e-8  # less than one item's worth: exactly the margin behind is not worse


class Pair(NamedTuple):
    candidate: int
    baseline: int
    margin: float


class GateAudit:
    def __init__(
        self, audit_of: Callable[[Terms], Audit], n_hypotheses: int, pair: Pair, risk: float
    ) -> None:
        def against(rival: int, tolerance: float) -> Audit:
            return audit_of(Terms(np.arange(n_hypotheses) == rival, tolerance, lambda _: risk))

        self._pair = pair
        self._to_pass = against(pair.baseline, pair.margin)
        self._to_fail = against(pair.candidate, -pair.margin - _A_TIE)

    def outcome(self) -> Outcome:
        if self._to_pass.met(self._pair.candidate):
            return "passed"
        return "failed" if self._to_fail.met(self._pair.baseline) else "undecided"

    def met(self, leader: int) -> bool:
        return self.outcome() != "undecided"

    def choose(self, leader: int, askable: Mask) -> int | None:
        """Both audits read the same units, and under a metric by class nearly the same."""
        return self._to_pass.choose(self._pair.candidate, askable)

    def units_needed(self, labels: Indices) -> Mask:
        to_pass = self._to_pass.units_needed(self._pair.candidate, labels)
        return min(to_pass, self._to_fail.units_needed(self._pair.baseline, labels), key=np.sum)
