"""Who may be asked what: skips, open queries, earlier answers and gold questions."""

from collections import defaultdict

import numpy as np

from ulam.search.arrays import Indices, Mask
from ulam.search.ledger import Ledger
from ulam.search.pool import Pool

GOLD_FIRST, GOLD_EVERY = 5, 10  # an annotator's 5th, 15th, 25th... answer is on a gold item


class Eligibility:
    def __init__(self, pool: Pool, ledger: Ledger, reask: bool) -> None:
        self._pool, self._ledger, self._reask = pool, ledger, reask
        self.skipped = np.zeros(pool.n_items, bool)  # by anybody
        self._unskipped = np.ones(pool.n_items, bool)
        self._skips: defaultdict[str | None, set[int]] = defaultdict(set)  # None: everyone's
        self.pending: dict[str, int] = {}

    def skip(self, item: int, annotator: str | None) -> None:
        self._skips[annotator].add(item)
        self.skipped[item] = True
        if annotator is None:
            self._unskipped[item] = False
        for name in list(self.pending) if annotator is None else [annotator]:
            self.release(item, name)

    def skips(self) -> list[tuple[str | None, list[int]]]:
        return [(annotator, list(items)) for annotator, items in self._skips.items()]

    def release(self, item: int, annotator: str) -> None:
        if self.pending.get(annotator) == item:
            del self.pending[annotator]

    def open_items(self, annotator: str, *, again: bool = False) -> Mask:
        items = self._unskipped.copy()
        if annotator in self._skips:
            items[list(self._skips[annotator])] = False
        if not again:
            items[self._ledger.items_of(annotator)] = False
        return items

    def askable(self, annotator: str, pending: Indices) -> Mask:
        items = self.open_items(annotator, again=self._reask)
        items[pending] = False
        return items

    def gold_due(self, annotator: str, pending: Indices) -> Indices:
        """The gold items that this annotator could be given, if it is time for one."""
        gold_items = self._pool.gold_items
        if not len(gold_items):
            return gold_items
        answered = self._ledger.items_of(annotator)
        owed = (len(answered) + 1 + GOLD_EVERY - GOLD_FIRST) // GOLD_EVERY
        if np.count_nonzero(self._pool.gold[answered] >= 0) >= owed:
            return gold_items[:0]
        items = self.open_items(annotator)
        items[pending] = False
        return gold_items[items[gold_items]]
