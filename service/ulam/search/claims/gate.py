"""Whether a candidate is no more than a margin behind a baseline: an audit of each claim.

Like a certificate, it depends on the shuffle and the labels alone. So it holds whatever race the
answers were chosen for, and however often it is looked at.
"""

from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from ulam.search.arrays import Indices, Mask
from ulam.search.claims.audit import Audit
from ulam.search.claims.base import Purpose
from ulam.search.claims.class_audit import audit_for
from ulam.search.claims.shuffle import Shuffle
from ulam.search.strategies import Strategy
from ulam.search.strategies.request import QueryRequest

Outcome = Literal["passed", "failed", "undecided"]
_A_TIE = 1e-8  # less than one item's worth: exactly the margin behind is not worse


class Pair(NamedTuple):
    candidate: int
    baseline: int
    margin: float


class GateAudit:
    purpose: Purpose = "audit"

    def __init__(self, strategy: Strategy, pair: Pair, shuffle: Shuffle, risk: float) -> None:
        pool, ledger, settings = strategy.pool, strategy.ledger, strategy.settings
        self._pair = pair

        def against(rival: int, tolerance: float) -> Audit:
            only = (np.arange(pool.n_hypotheses) == rival).astype(float)
            duel = replace(settings, tolerance=tolerance, prior=only)
            return audit_for(pool, ledger, duel, shuffle, lambda _leader: risk)

        self._to_pass = against(pair.baseline, pair.margin)
        self._to_fail = against(pair.candidate, -pair.margin - _A_TIE)

    def outcome(self) -> Outcome:
        if self._to_pass.met(self._pair.candidate):
            return "passed"
        return "failed" if self._to_fail.met(self._pair.baseline) else "undecided"

    def met(self, leader: int) -> bool:
        return self.outcome() != "undecided"

    def choose(self, leader: int, request: QueryRequest) -> int | None:
        """Both audits read the same items, and under a metric by class nearly the same."""
        return self._to_pass.choose(self._pair.candidate, request)

    def draws_needed(self, labels: Indices) -> Mask:
        to_pass = self._to_pass.draws_needed(self._pair.candidate, labels)
        return min(to_pass, self._to_fail.draws_needed(self._pair.baseline, labels), key=np.sum)
