"""The one rule that says what a search still has to show, and so when it ends."""

from functools import partial
from typing import TYPE_CHECKING, NamedTuple, Protocol

import numpy as np

from ulam.claims.gate import Gate
from ulam.claims.measurement import Aim, Measurement, Sample
from ulam.claims.shuffle import Shuffle
from ulam.search.cheapest import CheapestChoice
from ulam.search.confidence import Confidence
from ulam.search.growth import Growth
from ulam.search.proof import Limits, Proof
from ulam.search.proof_by_leader import AnyProof, ProofByLeader
from ulam.search.strategies import Lead, Strategy
from ulam.search.strategies.request import Purpose, QueryRequest

if TYPE_CHECKING:
    from ulam.search.engine import Engine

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
    claim: AnyProof | Gate | Measurement

    def met(self, leader: int) -> bool:
        return self.claim.met(leader)

    def choose(self, leader: int, request: QueryRequest) -> int | None:
        return self.claim.choose(leader, request.askable) if request.counts else None


class Narrowing(NamedTuple):
    """The requirement that a certified leader's margin on traffic is at most this.

    With no margin, it is only that a few draws have gone to narrowing it.
    """

    proof: AnyProof
    margin: float | None
    purpose: Purpose = "audit"

    def met(self, leader: int) -> bool:
        proof = self.proof
        if self.margin is not None:
            return proof.met(leader) and proof.traffic_margin(leader) <= self.margin
        return not proof.met(leader) or proof.has_narrowed(leader)

    def choose(self, leader: int, request: QueryRequest) -> int | None:
        ready = request.counts and self.proof.met(leader) and not self.met(leader)
        return self.proof.narrow(leader, request.askable) if ready else None


class Requirements:
    """Those of one search. The posterior must be fitted before anything is read."""

    def __init__(
        self, engine: "Engine", strategy: Strategy, confidence: Confidence, shuffle: Shuffle | None
    ) -> None:
        self._engine, self._strategy, self.confidence = engine, strategy, confidence
        self.goal = goal = engine.goal
        self.shuffle: Shuffle | None = shuffle
        self.audit: AnyProof | None = None
        self.measurement: Measurement | None = None
        costs = engine.costs_by_hypothesis
        self.cheapest = None if costs is None else CheapestChoice(strategy, confidence, costs, goal)
        self.requests: list[Requirement] = []  # served first, though no claim waits for them
        self.last_certified: int | None = None
        if shuffle is not None and goal.certify and self.compares:
            self.audit = self.audit_of(shuffle)
        if shuffle is not None and goal.precision is not None and strategy.pool.n_hypotheses:
            labels, guess = strategy.ledger.consensus, strategy.posterior.chance_right
            sample = Sample(
                labels,
                shuffle.order,
                engine.eligibility.skipped,
                guess,
                shuffle.seed,
                strategy.settings.prior > 0,
            )
            groups = engine.population.origins.groups[strategy.pool.item_of]
            aim = Aim(goal.precision, goal.risk, groups if goal.on_traffic else None)
            self.measurement = strategy.kind.measurement(engine.population.scoring, sample, aim)

    def audit_of(self, shuffle: Shuffle) -> AnyProof:
        engine, risk, margin = self._engine, self.goal.risk, self.goal.traffic_margin
        limits = Limits(engine.in_the_running, engine.settings.tolerance, risk, margin)
        growth = partial(Growth, engine.population, engine.ledger)
        proof = ProofByLeader if engine.pool.paired else Proof
        return proof(engine.population, engine.ledger.consensus, shuffle, limits, growth)

    def lead(self) -> Lead:
        """The posterior's, unless the audit has certified another or refuted that one."""
        lead = self.confidence.lead()
        if self.audit is None:
            return lead
        leader = self.certified()
        leader = self.audit.candidate(lead.leader) if leader is None else leader
        if leader != lead.leader:
            lead = lead._replace(leader=leader, confidence=self.confidence.confidence_in(leader))
        return lead._replace(halted=None)

    def certified(self) -> int | None:
        """A certificate stands while its labels do, whatever the posterior comes to believe."""
        if self.audit is None:
            return None
        last = self.last_certified
        if last is None or not self._strategy.settings.prior[last] or not self.audit.met(last):
            candidate = self.audit.candidate(self.confidence.lead().leader)
            shown = self.audit.met(candidate) and self._model_agrees(candidate)
            self.last_certified = candidate if shown else None
        return self.last_certified

    def _model_agrees(self, leader: int) -> bool:
        """An audit counts answers as they fell. On a small pool, or where harsh raters happened to
        get one hypothesis, those can be far from what the raters think on average.
        """
        if not self._engine.raters_differ:
            return True
        return self.confidence.confidence_in(leader) >= self.goal.at_each_look

    @property
    def held_back(self) -> bool:
        """Whether the audit is won, and only the model of the raters stands in the way."""
        return bool(self.audit and self.certified() is None and self.audit.met(self.lead().leader))

    def unmet(self) -> list[Requirement]:
        """What is still to be shown, the most urgent first."""
        wanted: list[Requirement] = [self.confidence] if self.compares else []
        if self.shuffle is None and self._needs_draws:
            return [self.confidence]
        if self.audit:
            wanted = [ByDraws("audit", self.audit)]
        if self.audit and self.goal.traffic_margin is not None:
            wanted.append(Narrowing(self.audit, self.goal.traffic_margin))
        if self.cheapest and self.compares:
            wanted.append(self.cheapest)
        if self.measurement:  # its draws serve an audit in full, and a search in part
            wanted.insert(0, ByDraws("measurement", self.measurement))
        leader = self.lead().leader
        unmet = [requirement for requirement in wanted if not requirement.met(leader)]
        return [*unmet, self.confidence] if self.held_back else unmet

    def open_requests(self) -> list[Requirement]:
        requests = [*self.requests, Narrowing(self.audit, None)] if self.audit else self.requests
        return [request for request in requests if not request.met(self.lead().leader)]

    def question(self, request: QueryRequest, go_on: bool) -> Question | None:
        """For the first unmet requirement that it can serve. `go_on` asks on when all are met."""
        requests = self.open_requests()
        requirements: list[Requirement] = [self.confidence]
        if self._needs_draws or self.cheapest or requests or not go_on:
            further = [Narrowing(self.audit, 0), *requirements] if self.audit else requirements
            requirements = [*requests, *self.unmet()] or (further if go_on else [])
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
        engine, lead = self._engine, self.confidence.lead()
        labelled, decisive = engine.ledger.consensus().current >= 0, engine.pool.decisive
        reached = decisive & (labelled | engine.eligibility.skipped)
        enough = min(BEFORE_AUDIT if self.goal.certify else BEFORE_MEASUREMENT, decisive.sum())
        return bool(
            reached.sum() >= enough or lead.halted or self.confidence.is_ready_for_an_audit()
        )

    @property
    def compares(self) -> bool:
        """With one hypothesis, or several that all agree, there is no winner to claim."""
        return bool(np.count_nonzero(self._strategy.settings.prior) > 1)

    @property
    def _needs_draws(self) -> bool:
        measures = self.goal.precision is not None and self._strategy.pool.n_hypotheses > 0
        return measures or (self.goal.certify and self.compares)
