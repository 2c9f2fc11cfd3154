"""Who may be asked what: skips, open queries, earlier answers and gold questions."""

from collections import defaultdict

import numpy as np

from ulam.arrays import Indices, Mask
from ulam.search.ledger import Ledger
from ulam.search.pool import Pool

GOLD_FIRST, GOLD_EVERY = 5, 10  # an annotator's 5th, 15th, 25th... answer is on a gold unit


class Eligibility:
    def __init__(self, pool: Pool, ledger: Ledger, reask: bool) -> None:
        self._pool, self._ledger, self._reask = pool, ledger, reask
        self.skipped = pool.per_unit(False)  # by anybody whose answer would count
        self._unskipped = pool.per_unit(True)
        self._skips: defaultdict[str | None, set[int]] = defaultdict(set)  # None: everyone's

    def skip(self, unit: int, annotator: str | None) -> None:
        self._skips[annotator].add(unit)
        self.skipped[unit] |= annotator is None or self._ledger.counts_for_claims(annotator)
        if annotator is None:
            self._unskipped[unit] = False

    def recount_skips(self) -> None:
        """For when the experts have changed."""
        self.skipped &= False
        for annotator, units in self.skips():
            for unit in units:
                self.skip(unit, annotator)

    def skips(self) -> list[tuple[str | None, list[int]]]:
        return [(annotator, list(units)) for annotator, units in self._skips.items()]

    def open_units(self, annotator: str, *, again: bool = False) -> Mask:
        units = self._unskipped.copy()
        if annotator in self._skips:
            units[list(self._skips[annotator])] = False
        if not again:
            units[self._ledger.units_of(annotator)] = False
        return units

    def askable(self, annotator: str, pending: Indices) -> Mask:
        units = self.open_units(annotator, again=self._reask)
        units[pending] = False
        return units

    def gold_due(self, annotator: str, pending: Indices) -> Indices:
        """The gold units that this annotator could be given, if it is time for one."""
        gold_units = self._pool.gold_units
        if not len(gold_units) or annotator in self._ledger.experts:
            return gold_units[:0]
        answered = self._ledger.units_of(annotator)
        due = (len(answered) + 1 + GOLD_EVERY - GOLD_FIRST) // GOLD_EVERY
        if np.count_nonzero(self._pool.gold[answered] >= 0) >= due:
            return gold_units[:0]
        units = self.open_units(annotator)
        units[pending] = False
        return gold_units[units[gold_units]]
