"""The requirement that the posterior is sure of the leader.

It is never taken to be surer than a `CrossCheck`. An audit needs only good guesses, so
beside experts it is *guided* by a posterior in which the crowd's answers are votes.
"""

from functools import cache, cached_property, partial
from typing import TYPE_CHECKING

import numpy as np

from ulam.arrays import Floats
from ulam.search import slices
from ulam.search.cross_check import ENOUGH_TO_OVERRULE, CrossCheck
from ulam.search.dissent import allow_for_dissent
from ulam.search.population import ON_TIME
from ulam.search.strategies import Lead, Strategy
from ulam.search.strategies.request import Purpose, QueryRequest

if TYPE_CHECKING:
    from ulam.search.engine import Engine

ENOUGH_TO_WEIGH_VOTES = 10  # experts' labels
NONE_IS_EXACT = "No hypothesis matches every true label, so none is exactly right. Use best."


class Confidence:
    purpose: Purpose = "search"

    def __init__(self, engine: "Engine", strategy: Strategy) -> None:
        self._engine, self._strategy = engine, strategy
        self._cross_check = cache(partial(CrossCheck, engine))
        self._leads: tuple[object, Lead, Lead] | None = None

    def lead(self) -> Lead:
        return self._own_and_checked()[1]

    def met(self, leader: int) -> bool:
        # The hypotheses' word for each other is not enough: someone has to have looked.
        lead = self.lead()
        sure = lead.leader == leader and lead.confidence >= self._engine.goal.confidence
        return sure and bool(self._strategy.ledger.labelled.any())

    def choose(self, leader: int, request: QueryRequest) -> int | None:
        if not request.counts:
            unsure = self._own_and_checked()[0].confidence < self._engine.goal.confidence
            asks = unsure or self.met(leader) or not self._strategy.ledger.labelled.any()
            return self.choose_for_anyone(request) if asks else None
        if (check := self._check_of(leader)) is None:
            return self.choose_for_anyone(request)
        guide = self._guide() if self._engine.goal.certify else None
        return slices.choose(guide, request) if guide else check.choose(request)

    def choose_for_anyone(self, request: QueryRequest) -> int | None:
        strategy, (lead, _) = self._strategy, self._own_and_checked()
        askable = request.askable
        if not strategy.pool.averages:
            askable = askable & (strategy.ledger.gold < 0)
        if not (strategy.settings.by_class or strategy.pool.paired):  # every pair is decisive
            askable = askable & strategy.pool.decisive
        if lead.halted or not askable.any():
            return None
        if len(lead.contested) and len(contested := lead.contested[askable[lead.contested]]):
            askable = np.isin(np.arange(len(askable)), contested)
        return strategy.choose(request._replace(askable=askable))

    def confidence_in(self, hypothesis: int) -> float:
        own = self._strategy.posterior.confidence_in(hypothesis)
        if (check := self._check_of(hypothesis)) is None:
            return own
        checked = check.confidence_in(hypothesis)
        return checked if check.overruling else min(own, checked)

    def estimator(self, leader: int) -> "Engine":
        """Whose estimates to report."""
        check = self._check_of(leader)
        return (check.overruling if check else None) or self._engine

    def is_ready_for_an_audit(self) -> bool:
        guide = self._guide() if self._engine.goal.certify else None
        if guide is None:
            return self.met(self.lead().leader)
        # A crowd makes it sure early, and a shuffle's stakes on a wrong guess are lost for good.
        checked = bool(guide.engine.ledger.labelled.sum() >= ENOUGH_TO_OVERRULE)
        return checked and guide.engine.requirements.confidence.met(guide.engine.lead.leader)

    def guesses(self) -> tuple[Floats, "Engine"]:
        """For a shuffle: P(best), and the engine whose labels to go by."""
        if (guide := self._guide()) is None:
            return self.lead().p_best, self._engine
        return (self.lead().p_best + 2 * guide.engine.lead.p_best) / 3, guide.engine

    def _own_and_checked(self) -> tuple[Lead, Lead]:
        strategy, premises = self._strategy, (self._strategy.ledger.stamp, self._engine.goal)
        if not strategy.pool.n_hypotheses:
            return (Lead(-1, 0, np.zeros(0)),) * 2
        if self._leads is None or self._leads[0] != premises:
            own = _unless_refuted(allow_for_dissent(strategy.lead(), strategy), strategy)
            self._leads = premises, own, own if own.halted else self._checked(own)
        return self._leads[1:]

    def _checked(self, lead: Lead) -> Lead:
        guide = self._guide()
        if guide and guide.engine.ledger.labelled.sum() >= ENOUGH_TO_WEIGH_VOTES:
            lead = guide.engine.lead
        if (check := self._check_of(lead.leader)) is None:
            return lead
        if not check.overruling:
            return check.held_back(lead)
        leader = check.rather(lead.leader)
        return Lead(leader, self.confidence_in(leader), check.p_best)

    def _check_of(self, hypothesis: int) -> CrossCheck | None:
        """None where every label counts for it."""
        if not self._strategy.pool.n_hypotheses:
            return None
        arrival = self._engine.population.arrivals[hypothesis]
        all_count = arrival == ON_TIME and self._strategy.ledger.counted.all()
        return None if all_count else self._cross_check(arrival)

    def _guide(self) -> slices.Side | None:
        if self._strategy.ledger.counted.all() or not self._strategy.pool.n_hypotheses:
            return None
        slices.with_crowd_as_votes(self._voting, self._strategy.ledger)
        return self._voting

    @cached_property
    def _voting(self) -> slices.Side:
        return slices.of_slice(self._engine, np.arange(self._engine.pool.n_items))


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
