"""A second posterior, fitted only to the labels that count for a claim.

The search's own takes in every answer, and can be misled by a crowd that shares a mistake, or by a
hypothesis that was fitted to the labels. This one has the experts' answers, on the items that such
a hypothesis had not seen.
"""

from typing import TYPE_CHECKING

import numpy as np

from ulam.arrays import Floats
from ulam.search import slices
from ulam.search.strategies import Lead
from ulam.search.strategies.request import QueryRequest

if TYPE_CHECKING:
    from ulam.search.engine import Engine

ENOUGH_TO_OVERRULE = 30  # labels, before which it only holds the first posterior back
UNCHECKED = 0.5  # the most confidence in a leader that no such label speaks for


class CrossCheck:
    """It numbers hypotheses as its source does."""

    def __init__(self, source: "Engine", arrival: int) -> None:
        self._source, self._side, self._stamp = source, None, -1
        unseen = source.population.origins.seen_by > arrival
        if unseen[source.pool.item_of].any():
            self._side = slices.of_slice(source, np.flatnonzero(unseen))

    @property
    def _engine(self) -> "Engine | None":
        if self._side and self._stamp != self._source.ledger.stamp:
            slices.with_answers(self._side, self._source.ledger, counted=True)
            self._stamp = self._source.ledger.stamp
        return self._side.engine if self._side else None

    @property
    def overruling(self) -> "Engine | None":
        """Its engine, once that has labels enough to be believed over the source."""
        if (engine := self._engine) is None:
            return None
        labelled = engine.ledger.labelled
        enough = (
            labelled.sum() >= ENOUGH_TO_OVERRULE or not (engine.pool.decisive & ~labelled).any()
        )
        return engine if enough else None

    def confidence_in(self, hypothesis: int) -> float:
        if (engine := self._engine) is None:
            return UNCHECKED
        here = engine.pool.hypothesis_of[self._source.pool.columns[hypothesis]]
        leads = here == engine.lead.leader
        chance = engine.confidence if leads else engine.posterior.confidence_in(here)
        return chance if engine.ledger.labelled.any() else min(chance, UNCHECKED)

    @property
    def p_best(self) -> Floats:
        if (engine := self._engine) is None:
            return self._source.settings.prior
        return np.bincount(self._source.pool.hypothesis_of, engine.p_best).astype(float)

    def rather(self, leader: int) -> int:
        """This leader, unless it clearly favours another."""
        if (engine := self.overruling) is None:
            return leader
        ours, theirs = self.confidence_in(leader), engine.confidence
        clearly = ours < theirs / 4 or ours < self._source.goal.confidence <= theirs
        return int(self._source.pool.hypothesis_of[engine.leader]) if clearly else leader

    def held_back(self, lead: Lead) -> Lead:
        """As much of its P(best) is kept as leaves that below the lesser confidence."""
        confidence, p_best, leader = self.confidence_in(lead.leader), self.p_best, lead.leader
        room, excess = confidence - p_best[leader], lead.p_best[leader] - p_best[leader]
        kept = np.clip(room / excess, 0, 1) if excess > 0 else 1
        p_best = kept * lead.p_best + (1 - kept) * p_best
        return lead._replace(confidence=min(lead.confidence, confidence), p_best=p_best)

    def choose(self, request: QueryRequest) -> int | None:
        return slices.choose(self._side, request) if self._engine and self._side else None
