"""The query rule for preferences: two hypotheses by top-two sampling, and then an item."""

from itertools import islice

import numpy as np

from ulam.kinds.prefer import pairs
from ulam.kinds.prefer.pool import PairPool
from ulam.kinds.prefer.posterior import PreferencePosterior
from ulam.search.ledger import Ledger
from ulam.search.strategies.request import QueryRequest

MOST_TRIED = 100  # pairs of hypotheses, before any open question will do


class PreferenceRule:
    def __init__(self, pool: PairPool, ledger: Ledger, posterior: PreferencePosterior) -> None:
        self._pool, self._ledger, self._posterior = pool, ledger, posterior

    def choose(self, request: QueryRequest, neighbour_step: bool) -> int | None:
        pool, posterior = self._pool, self._posterior
        order, cautious = posterior.turn_of(request.rng)
        if cautious:  # confidence is about the leader's own votes
            order = np.append(posterior.leader, order[order != posterior.leader])
        shown = np.sort(pairs.outputs_of(np.append(self._ledger.units, request.pending)), axis=None)
        matches = ((one, other) for place, other in enumerate(order) for one in order[:place])
        for match in islice(matches, MOST_TRIED):
            units = pool.differing(*match)
            if len(items := np.flatnonzero((units >= 0) & request.askable[units])):
                # An output that has been shown before tells less than a fresh one.
                outputs = np.array(pairs.outputs_of(units[items]))
                uses = (shown.searchsorted(outputs, "right") - shown.searchsorted(outputs)).sum(0)
                uses += len(shown) * self._ledger.answers_on[units[items]]
                return int(units[items[(uses + posterior.turn[items]).argmin()]])
        return pool.any_of(request.askable, request.rng)
