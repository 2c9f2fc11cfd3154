"""The requirement that the posterior is sure of the leader.

The posterior takes in every answer, and can be misled by a crowd that shares a mistake, or by a
hypothesis that was fitted to the labels. So a second posterior is fitted to the labels that count
for a claim: the experts', on the items that the leader had not seen. The first is never taken to
be surer than the second.

An audit needs no such caution, only good guesses. Beside experts it is guided by a third posterior,
in which the crowd's answers are votes.
"""

from functools import cache, cached_property
from typing import TYPE_CHECKING

import numpy as np

from ulam.arrays import Floats
from ulam.search import slices
from ulam.search.dissent import allow_for_dissent
from ulam.search.population import ON_TIME
from ulam.search.strategies import Lead, Strategy
from ulam.search.strategies.request import Purpose, QueryRequest

if TYPE_CHECKING:
    from ulam.search.engine import Engine

ENOUGH_TO_OVERRULE = 30  # labels, before which the second posterior only holds the first back
NONE_IS_EXACT = "No hypothesis matches every true label, so none is exactly right. Use best."
ENOUGH_TO_WEIGH_VOTES = 10
UNCHECKED = 0.5  # the most confidence in a leader that no such label speaks for


class Confidence:
    purpose: Purpose = "search"

    def __init__(self, engine: "Engine", strategy: Strategy) -> None:
        self._engine, self._strategy = engine, strategy
        self._side = cache(self._new_side)
        self._leads: tuple[object, Lead, Lead] | None = None

    def by_everyone(self) -> Lead:
        return self._both()[0]

    def lead(self) -> Lead:
        return self._both()[1]

    def met(self, leader: int) -> bool:
        # The hypotheses' word for each other is not enough: someone has to have looked.
        lead = self.lead()
        sure = lead.leader == leader and lead.confidence >= self._engine.goal.confidence
        return sure and bool(self._strategy.ledger.labelled.any())

    def choose(self, leader: int, request: QueryRequest) -> int | None:
        if not request.counts:
            unsure = self.by_everyone().confidence < self._engine.goal.confidence
            asks = unsure or self.met(leader) or not self._strategy.ledger.labelled.any()
            return self.choose_for_anyone(request) if asks else None
        if not self._is_checked(leader):
            return self.choose_for_anyone(request)
        side = (self._engine.goal.certify and self._guide()) or self._checked_by(leader)
        return side and slices.choose(side, request)

    def is_ready_for_an_audit(self) -> bool:
        side, lead = self._guide(), self.lead()
        if side is None or not self._engine.goal.certify:
            return self.met(lead.leader)
        sure = side.engine.confidence >= self._engine.goal.confidence
        return sure and bool(side.engine.ledger.labelled.any())

    def guesses(self) -> tuple[Floats, "Engine"]:
        """For a shuffle: P(best), and the engine whose labels to go by."""
        if (side := self._guide()) is None:
            return self.lead().p_best, self._engine
        return (self.lead().p_best + 2 * self._p_best(side)) / 3, side.engine

    def _guide(self) -> slices.Side | None:
        if self._strategy.ledger.counted.all():
            return None
        slices.with_crowd_as_votes(self._voting, self._strategy.ledger)
        return self._voting

    @cached_property
    def _voting(self) -> slices.Side:
        return slices.of_slice(self._engine, np.arange(self._engine.pool.n_items))

    def choose_for_anyone(self, request: QueryRequest) -> int | None:
        strategy, lead = self._strategy, self.by_everyone()
        askable = request.askable & ((strategy.ledger.gold < 0) | strategy.pool.averages)
        askable &= strategy.pool.decisive | strategy.settings.by_class
        if lead.halted or not askable.any():
            return None
        if len(contested := lead.contested[askable[lead.contested]]):
            askable = np.isin(np.arange(len(askable)), contested)
        return strategy.choose(request._replace(askable=askable))

    def confidence_in(self, hypothesis: int) -> float:
        own = self._strategy.posterior.confidence_in(hypothesis)
        if not self._is_checked(hypothesis):
            return own
        side = self._checked_by(hypothesis)
        return (
            self._in(side, hypothesis)
            if self._suffices(side)
            else min(own, self._in(side, hypothesis))
        )

    def estimator(self, leader: int) -> "Engine":
        """Whose estimates to report."""
        side = self._checked_by(leader) if self._is_checked(leader) else None
        return side.engine if side and self._suffices(side) else self._engine

    def _both(self) -> tuple[Lead, Lead]:
        strategy, premises = self._strategy, (self._strategy.ledger.stamp, self._engine.goal)
        if not strategy.pool.n_hypotheses:
            return (Lead(-1, 0, np.zeros(0)),) * 2
        if self._leads is None or self._leads[0] != premises:
            own = _unless_refuted(allow_for_dissent(strategy.lead(), strategy), strategy)
            self._leads = premises, own, self._checked(self._guided(own))
        return self._leads[1:]

    def _guided(self, own: Lead) -> Lead:
        side = None if own.halted else self._guide()
        weighed = side and side.engine.ledger.labelled.sum() >= ENOUGH_TO_WEIGH_VOTES
        return side.engine.lead if side and weighed else own

    def _checked(self, own: Lead) -> Lead:
        if own.halted or not self._is_checked(own.leader):
            return own
        side, leader, goal = self._checked_by(own.leader), own.leader, self._engine.goal.confidence
        confidence, p_best = self._in(side, leader), self._p_best(side)
        if side and self._suffices(side):
            theirs = side.engine.confidence
            if confidence < theirs / 4 or confidence < goal <= theirs:
                leader = int(self._engine.pool.hypothesis_of[side.engine.leader])
            return Lead(leader, self.confidence_in(leader), p_best)
        # As much of the first posterior's P(best) is kept as leaves it below the confidence.
        room, excess = confidence - p_best[leader], own.p_best[leader] - p_best[leader]
        kept = np.clip(room / excess, 0, 1) if excess > 0 else 1
        p_best = kept * own.p_best + (1 - kept) * p_best
        return own._replace(confidence=min(own.confidence, confidence), p_best=p_best)

    def _is_checked(self, leader: int) -> bool:
        if not self._strategy.pool.n_hypotheses:
            return False
        late = self._engine.population.arrivals[leader] != ON_TIME
        return bool(late or not self._strategy.ledger.counted.all())

    def _checked_by(self, leader: int) -> slices.Side | None:
        side = self._side(self._engine.population.arrivals[leader])
        if side:
            slices.with_answers(side, self._strategy.ledger, counted=True)
        return side

    def _new_side(self, arrival: int) -> slices.Side | None:
        unseen = self._engine.population.origins.seen_by > arrival
        if not unseen[self._engine.pool.item_of].any():
            return None
        return slices.of_slice(self._engine, np.flatnonzero(unseen))

    def _suffices(self, side: slices.Side | None) -> bool:
        if side is None:
            return False
        labelled, decisive = side.engine.ledger.labelled, side.engine.pool.decisive
        return bool(labelled.sum() >= ENOUGH_TO_OVERRULE or not (decisive & ~labelled).any())

    def _in(self, side: slices.Side | None, hypothesis: int) -> float:
        if side is None:
            return UNCHECKED
        there = side.engine.pool.hypothesis_of[self._engine.pool.columns[hypothesis]]
        lead, chance = side.engine.lead, side.engine.posterior.confidence_in(there)
        chance = lead.confidence if there == lead.leader else chance
        return chance if side.engine.ledger.labelled.any() else min(chance, UNCHECKED)

    def _p_best(self, side: slices.Side | None) -> Floats:
        if side is None:
            return self._strategy.settings.prior
        return np.bincount(self._engine.pool.hypothesis_of, side.engine.p_best).astype(float)


def _unless_refuted(lead: Lead, strategy: Strategy) -> Lead:
    """Where one hypothesis is taken to be exactly right, a single true label can disprove that."""
    pool, gold = strategy.pool, strategy.ledger.gold
    if not strategy.kind.realizable:
        return lead
    known = np.flatnonzero(gold >= 0)
    fits = (pool.misses(pool.cell_of[known], gold[known]) == 0) & (strategy.settings.prior > 0)
    if fits[lead.leader]:
        return lead
    return lead._replace(confidence=0.0, halted=lead.halted if fits.any() else NONE_IS_EXACT)
