"""Why adding items is no further try at a claim about traffic.

New items fall in among the old, so each addition gives the bets another order, and another chance
of a lucky run. A duel must therefore also be won in the order in which its rows were read. First
come those that it had reached before the first addition, then those reached before the second, and
so on. That order only ever grows at its end, so one risk covers all the additions.
"""

from itertools import pairwise

import numpy as np

from ulam.arrays import Indices
from ulam.claims.scoring import Terms
from ulam.claims.traffic import Traffic
from ulam.search.ledger import Ledger
from ulam.search.population import NEVER, Population
from ulam.search.sparse_units import places_among

_LEAST_GROWTH = 1.1  # smaller additions count as one, which bounds the work


class Growth:
    """The uploads that brought some items, and the test on them in its random order."""

    def __init__(self, whole: Population, ledger: Ledger, units: Indices, test: Traffic) -> None:
        """`units` has the number of each of the test's units in the whole pool."""
        additions = np.array(whole.origins.additions, int).clip(1)
        steps = np.log(additions) // np.log(_LEAST_GROWTH)
        self._starts = additions[np.unique(steps, return_index=True)[1]]
        self._pool, self._ledger, self._units, self._test = whole.pool, ledger, units, test
        self._added = self._upload_of(units)

    def as_read(self, terms: Terms) -> Traffic | None:
        """The test in the order of reading. None if the items came at once."""
        if self._added.min() == self._added.max():
            return None
        added, settled = self._added[self._test.order], self._settled(terms)[self._test.order]
        places, turns = self._test.rows.places, np.full(len(self._test.rows.sizes), NEVER)
        for following, upload in pairwise(np.unique(added)[::-1]):
            there = added <= upload
            reached = places[there & (settled >= following)].min(initial=len(turns))
            turns[places[there & (places < reached)]] = upload
        return self._test.sorted_by(turns)

    def _settled(self, terms: Terms) -> Indices:
        """Per unit: the latest upload by the time that it lacked no label."""
        settled, ledger = self._added.copy(), self._ledger
        for units in self._test.queue(terms, self._pool.gold[self._units]):
            settled[units] = NEVER
        # An answer about an item shows that it had been added by then.
        latest = np.maximum.accumulate(self._upload_of(ledger.units))
        places = places_among(self._units, ledger.units)
        counted = ledger.counted & (places >= 0)
        np.minimum.at(settled, places[counted], latest[counted])
        return settled

    def _upload_of(self, units: Indices) -> Indices:
        return self._starts.searchsorted(self._pool.items_of(units), "right")
