"""The query rule for ratings: a hypothesis by top-two sampling, and then an item.

All hypotheses go through the items in one order, so that an item's difficulty cancels out.
"""

import numpy as np

from ulam.kinds.rate.pool import RatedPool
from ulam.kinds.rate.posterior import RatedPosterior
from ulam.search.ledger import Ledger
from ulam.search.strategies.request import QueryRequest


class RatingRule:
    def __init__(self, pool: RatedPool, ledger: Ledger, posterior: RatedPosterior) -> None:
        self._pool, self._ledger, self._posterior = pool, ledger, posterior

    def choose(self, request: QueryRequest, neighbour_step: bool) -> int | None:
        pool, posterior = self._pool, self._posterior
        (order, _), row_of = posterior.turn_of(request.rng), pool.authors.row_of
        waiting = 1 + posterior.turn
        waiting[pool.item_of[np.append(self._ledger.units, request.pending)]] %= 1
        for hypothesis in order.tolist():
            outputs = row_of[:, hypothesis]
            if (askable := (outputs >= 0) & request.askable[outputs]).any():
                # Where it wrote the same as the one to beat, a rating cannot part them.
                other = (
                    order[order != hypothesis][:1]
                    if hypothesis == posterior.leader
                    else [posterior.leader]
                )
                same = (row_of[:, other] == outputs[:, None]).any(1)
                turn = waiting + 2 * same + 4 * self._ledger.answers_on[outputs]
                return int(outputs[np.where(askable, turn, np.inf).argmin()])
        return None
