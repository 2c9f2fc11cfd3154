"""The one rule that says what a search still has to show, and so when it ends."""

from typing import NamedTuple, Protocol

import numpy as np

from ulam.arrays import Floats
from ulam.claims.audit import Audit, Terms
from ulam.claims.gate import GateAudit
from ulam.claims.measurement import Measurement, Sample
from ulam.claims.shuffle import Shuffle
from ulam.search.cheapest import CheapestChoice
from ulam.search.dissent import allow_for_dissent
from ulam.search.eligibility import Eligibility
from ulam.search.options import Goal
from ulam.search.strategies import Lead, Strategy
from ulam.search.strategies.request import Purpose, QueryRequest

# How many labels the search gets before the draws begin, unless it is sure sooner. An audit is
# cheaper for a good guess at the winner. A measurement's draws help to find it.
BEFORE_AUDIT, BEFORE_MEASUREMENT = 150, 30


class Question(NamedTuple):
    unit: int
    purpose: Purpose


class Requirement(Protocol):
    """Something that must hold of the leader before the search ends."""

    @property
    def purpose(self) -> Purpose: ...

    def met(self, leader: int) -> bool:
        """Whether the standing answers show it."""

    def choose(self, leader: int, request: QueryRequest) -> int | None:
        """A unit of `request.askable` whose label would help to show it, if there is one."""


class ByDraws(NamedTuple):
    """A claim as a requirement. It follows the shuffle, and has no choice of its own to make."""

    purpose: Purpose
    claim: Audit | GateAudit | Measurement

    def met(self, leader: int) -> bool:
        return self.claim.met(leader)

    def choose(self, leader: int, request: QueryRequest) -> int | None:
        return self.claim.choose(leader, request.askable)


class Confidence:
    """The requirement that the posterior is sure of the leader."""

    purpose: Purpose = "search"

    def __init__(self, strategy: Strategy, goal: float) -> None:
        self._strategy, self._goal = strategy, goal
        self._lead: tuple[int, Lead] | None = None

    def lead(self) -> Lead:
        strategy, version = self._strategy, self._strategy.ledger.stamp
        if not strategy.pool.n_hypotheses:
            return Lead(-1, 0, np.zeros(0))
        if self._lead is None or self._lead[0] != version:
            self._lead = version, allow_for_dissent(strategy.lead(), strategy)
        return self._lead[1]

    def met(self, leader: int) -> bool:
        # The hypotheses' word for each other is not enough: someone has to have looked.
        lead = self.lead()
        sure = lead.leader == leader and lead.confidence >= self._goal
        return sure and bool(self._strategy.ledger.labelled.any())

    def choose(self, leader: int, request: QueryRequest) -> int | None:
        pool, lead = self._strategy.pool, self.lead()
        askable = request.askable & (
            pool.gold < 0 if self._strategy.settings.by_class else pool.decisive
        )
        if lead.halted or not askable.any():
            return None
        if len(contested := lead.contested[askable[lead.contested]]):
            askable = np.isin(np.arange(len(askable)), contested)
        return self._strategy.choose(request._replace(askable=askable))


class Requirements:
    """Those of one search. The posterior must be fitted before anything is read."""

    def __init__(
        self,
        strategy: Strategy,
        eligibility: Eligibility,
        goal: Goal,
        shuffle: Shuffle | None,
        costs: Floats | None,
    ) -> None:
        self._strategy, self._eligibility = strategy, eligibility
        self.goal, self.shuffle = goal, shuffle
        self._scoring = strategy.kind.scoring(strategy.pool, strategy.settings.metric)
        self.confidence = Confidence(strategy, goal.confidence)
        self.audit: Audit | None = None
        self.measurement: Measurement | None = None
        self.cheapest = None if costs is None else CheapestChoice(strategy, costs, goal.confidence)
        self.requests: list[Requirement] = []  # served first, though no claim waits for them
        self.last_certified: int | None = None
        if shuffle is not None and goal.certify and self.compares:
            self.audit = self.audit_of(shuffle)
        if shuffle is not None and goal.precision is not None and strategy.pool.n_hypotheses:
            guess = strategy.posterior.chance_right
            sample = Sample(strategy.ledger, shuffle.order, eligibility.skipped, guess)
            self.measurement = strategy.kind.measurement(self._scoring, sample, goal.precision)

    def audit_of(self, shuffle: Shuffle) -> Audit:
        strategy, settings = self._strategy, self._strategy.settings

        def risk_of(leader: int) -> float:
            return shuffle.risk_of(strategy.pool.hypothesis_of == leader, self.goal.risk)

        terms = Terms(settings.prior > 0, settings.tolerance, risk_of)
        return strategy.kind.audit(self._scoring, strategy.ledger, shuffle, terms)

    def lead(self) -> Lead:
        """The posterior's, unless the audit has certified another or refuted that one."""
        lead = self.confidence.lead()
        if self.audit is None:
            return lead
        leader = self.certified()
        leader = self.audit.candidate(lead.leader) if leader is None else leader
        if leader != lead.leader:
            confidence = self._strategy.posterior.confidence_in(leader)
            lead = lead._replace(leader=leader, confidence=confidence)
        return lead._replace(halted=None)

    def certified(self) -> int | None:
        """A certificate stands while its labels do, whatever the posterior comes to believe."""
        if self.audit is None:
            return None
        last = self.last_certified
        if last is None or not self._strategy.settings.prior[last] or not self.audit.met(last):
            candidate = self.audit.candidate(self.confidence.lead().leader)
            self.last_certified = candidate if self.audit.met(candidate) else None
        return self.last_certified

    def unmet(self) -> list[Requirement]:
        """What is still to be shown, the most urgent first."""
        wanted: list[Requirement] = [self.confidence] if self.compares else []
        if self.shuffle is None and self._needs_draws:
            return [self.confidence]
        if self.audit:
            wanted = [ByDraws("audit", self.audit)]
        if self.cheapest and self.compares:
            wanted.append(self.cheapest)
        if self.measurement:  # its draws serve an audit in full, and a search in part
            wanted.insert(0, ByDraws("measurement", self.measurement))
        leader = self.lead().leader
        return [requirement for requirement in wanted if not requirement.met(leader)]

    def open_requests(self) -> list[Requirement]:
        return [request for request in self.requests if not request.met(self.lead().leader)]

    def question(self, request: QueryRequest, go_on: bool) -> Question | None:
        """For the first unmet requirement that it can serve. `go_on` searches when all are met."""
        requests = self.open_requests()
        requirements: list[Requirement] = [self.confidence]
        if self._needs_draws or self.cheapest or requests or not go_on:
            requirements = [*requests, *self.unmet()] or (requirements if go_on else [])
        for requirement in requirements:
            if (unit := requirement.choose(self.lead().leader, request)) is not None:
                return Question(unit, requirement.purpose)
        return None

    def converged(self) -> int | None:
        """The hypothesis that may be claimed now. No earlier claim outlives its evidence."""
        return self.lead().leader if self.compares and not self.unmet() else None

    def shuffle_due(self) -> bool:
        if self.shuffle is not None or not self._needs_draws:
            return False
        decisive, lead = self._strategy.pool.decisive, self.confidence.lead()
        reached = decisive & (self._strategy.ledger.labelled | self._eligibility.skipped)
        enough = min(BEFORE_AUDIT if self.goal.certify else BEFORE_MEASUREMENT, decisive.sum())
        return bool(reached.sum() >= enough or lead.halted or self.confidence.met(lead.leader))

    @property
    def compares(self) -> bool:
        """With one hypothesis, or several that all agree, there is no winner to claim."""
        return bool(np.count_nonzero(self._strategy.settings.prior) > 1)

    @property
    def _needs_draws(self) -> bool:
        measures = self.goal.precision is not None and self._strategy.pool.n_hypotheses > 0
        return measures or (self.goal.certify and self.compares)
