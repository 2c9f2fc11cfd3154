"""The items that a claim is about, and where they and the hypotheses came from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from ulam.arrays import Indices, Mask
from ulam.claims.audit import Audit
from ulam.claims.shuffle import Shuffle
from ulam.claims.traffic import Rows, Traffic
from ulam.search.metrics.base import Metric
from ulam.search.pool import Pool

if TYPE_CHECKING:
    from ulam.kinds import Kind

NEVER = np.iinfo(np.int32).max
ON_TIME = -1


@dataclass(frozen=True, eq=False)
class Origins:
    groups: Indices  # per item: those with one number belong together, and are one draw
    seen_by: Indices  # per item: the first column that was added after it had a label, or NEVER
    untuned: frozenset[int] = frozenset()  # the columns that were made without those labels
    # By column: the ranges of items that it was never run on.
    absent: Mapping[int, Sequence[tuple[int, int]]] = field(default_factory=dict)
    additions: Sequence[int] = ()  # the first item of each later upload

    @classmethod
    def plain(cls, n_items: int) -> "Origins":
        return cls(np.arange(n_items), np.full(n_items, NEVER))

    def arrivals(self, pool: Pool) -> Indices:
        """Per hypothesis: it may have been fitted to the items whose `seen_by` is at most this."""
        batches = np.union1d(self.seen_by, [ON_TIME])
        by_column = batches[batches.searchsorted(np.arange(pool.n_columns), "right") - 1]
        by_column[list(self.untuned)] = ON_TIME
        arrivals = np.full(pool.n_hypotheses, NEVER)
        np.minimum.at(arrivals, pool.hypothesis_of, by_column)
        return arrivals

    def present(self, *columns: int) -> Mask:
        """The items that all of these were run on."""
        items = np.ones(len(self.groups), bool)
        for start, stop in (span for column in columns for span in self.absent.get(column, ())):
            items[start:stop] = False
        return items


class Population:
    """A pool, or some of its items as a pool of their own, which merges hypotheses afresh."""

    def __init__(self, kind: "Kind", pool: Pool, metric: Metric, origins: Origins) -> None:
        self._kind, self._metric = kind, metric
        self.pool, self.origins, self.scoring = pool, origins, kind.scoring(pool, metric)
        self.units = pool.every_unit  # as the whole pool numbers them

    def part(self, chosen: Mask) -> "Population | None":
        """None if no question can be asked about these items."""
        if chosen.all():
            return self
        if not chosen[self.pool.item_of].any():
            return None
        (pool, units), old = self.pool.part(np.flatnonzero(chosen)), self.origins
        origins = Origins(old.groups[chosen], old.seen_by[chosen], old.untuned)
        part = Population(self._kind, pool, self._metric, origins)
        part.units = self.units[units]
        return part

    def around(self, hypothesis: int) -> "Population":
        """With all the units that a claim about this one needs, and few enough to list."""
        pool, units = self.pool.around(hypothesis)
        return self if pool is self.pool else self._with(pool, units)

    def on(self, criterion: str | None) -> "Population":
        return self if criterion is None else self._with(self.pool.on(criterion), self.units)

    def _with(self, pool: Pool, units: Indices) -> "Population":
        other = Population(self._kind, pool, self._metric, self.origins)
        other.units = units
        return other

    @cached_property
    def arrivals(self) -> Indices:
        return self.origins.arrivals(self.pool)

    def unseen(self, arrival: int) -> "Population | None":
        return self.part(self.origins.seen_by > arrival)

    def audit(self, shuffle: Shuffle) -> Audit:
        whole = self.units is self.pool.every_unit
        return self._kind.audit(self.scoring, shuffle if whole else shuffle.part(self.units))

    def traffic(self, seed: str | None) -> Traffic:
        rows = Rows.of(seed, self.origins.groups, self.pool.item_of)
        return self._kind.traffic(self.scoring, rows)
