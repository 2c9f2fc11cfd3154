"""The query rule for ratings: a hypothesis by top-two sampling, and then an item.

All hypotheses go through the items in one order, so that an item's difficulty cancels out. An item
stays with its first rater where it can, so that their reading of that item cancels out too.
"""

import numpy as np

from ulam.arrays import Floats, Indices
from ulam.kinds.rate.pool import RatedPool
from ulam.kinds.rate.posterior import RatedPosterior
from ulam.search.ledger import Ledger
from ulam.search.strategies.request import QueryRequest

# What each adds to an item's turn, which is from 0 to 1. The earliest is asked.
OWN, JOINED, FRESH, TAKEN, SAME, RATED = 0, 1, 2, 3, 4, 8


class RatingRule:
    def __init__(self, pool: RatedPool, ledger: Ledger, posterior: RatedPosterior) -> None:
        self._pool, self._ledger, self._posterior = pool, ledger, posterior

    def choose(self, request: QueryRequest, neighbour_step: bool) -> int | None:
        posterior, row_of = self._posterior, self._pool.authors.row_of
        (order, _), leader = posterior.turn_of(request.rng), posterior.leader
        turns = self._turns(request)
        for hypothesis in order.tolist():
            outputs = row_of[:, hypothesis]
            if (askable := (outputs >= 0) & request.askable[outputs]).any():
                # Where it wrote the same as the one to beat, a rating cannot part them.
                other = order[order != leader][:1] if hypothesis == leader else [leader]
                same = (row_of[:, other] == outputs[:, None]).any(1)
                turn = turns + SAME * same + RATED * self._ledger.answers_on[outputs]
                return int(outputs[np.where(askable, turn, np.inf).argmin()])
        return None

    def _turns(self, request: QueryRequest) -> Floats:
        """One with no item of their own joins others, or a crowd's ratings would never pair up."""
        items, raters = self._posterior.once("first raters", self._first_raters)
        own = items[raters == self._ledger.numbers.get(request.annotator, -1)]
        waits = np.full(self._pool.n_items, FRESH)
        waits[items] = waits[self._pool.item_of[request.pending]] = TAKEN if len(own) else JOINED
        waits[own] = OWN
        return np.asarray(waits + self._posterior.turn)

    def _first_raters(self) -> tuple[Indices, Indices]:
        items, first = np.unique(self._pool.item_of[self._ledger.units], return_index=True)
        return items, self._ledger.annotators[first]
