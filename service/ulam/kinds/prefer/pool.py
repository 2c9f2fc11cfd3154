"""Outputs to compare. Arrays over its units are sparse, and `item_of` is by output."""

import copy
from functools import cached_property
from typing import Any, cast

import numpy as np

from ulam.arrays import Floats, Indices, Mask
from ulam.claims.scoring import blocks
from ulam.claims.shuffle import Shuffle, keys
from ulam.kinds.prefer import pairs
from ulam.search.outputs import DistinctOutputs, OutputFacts, OutputPool
from ulam.search.pool import Pool
from ulam.search.race.judges import means
from ulam.search.sparse_units import Among, sparse
from ulam.verify import VOTE_STEPS

_TRIES = 256


class PairPool(OutputPool):
    averages = paired = True

    def __init__(self, outputs: DistinctOutputs, facts: OutputFacts | None) -> None:
        super().__init__(outputs, None, facts)
        distinct = np.bincount(outputs.item[outputs.item >= 0])
        self.n_units, self.n_classes = int(distinct @ (distinct - 1)) // 2, len(pairs.CLASSES)
        self.gold, self._outputs = self.per_unit(-1), outputs
        self.fingerprint += 1

    def per_unit(self, fill: Any) -> Indices:
        return cast(Indices, sparse(self.n_units, fill))

    @cached_property
    def every_unit(self) -> Indices:
        return cast(Indices, Among(lambda units: self.items_of(units) >= 0, self.n_units))

    @cached_property
    def decisive(self) -> Mask:
        return self.gold < 0

    def items_of(self, units: Indices) -> Indices:
        return self.item_of[pairs.outputs_of(units)[0]]

    def part(self, items: Indices) -> tuple[Pool, Indices]:
        """Its outputs keep their numbers, and so do its units."""
        places, (item, code, row_of) = np.full(self.n_items + 1, -1), self._outputs
        places[items] = np.arange(len(items))
        pool = PairPool(DistinctOutputs(places[item], code, row_of[items]), self.facts)
        return pool, pool.every_unit

    def around(self, hypothesis: int) -> tuple[Pool, Indices]:
        row_of = self.authors.row_of
        ours = row_of[:, [hypothesis]]
        units = np.unique(pairs.units_between(ours, row_of)[row_of != ours])
        return Star(self, units, self.items_of(units), row_of), units

    def differing(self, one: int, other: int) -> Indices:
        """Per item: the unit that sets the two against each other, or -1 if none can be asked."""
        ours, theirs = self.authors.row_of[:, one], self.authors.row_of[:, other]
        asked = (ours != theirs) & (ours >= 0) & (theirs >= 0)
        return np.where(asked, pairs.units_between(ours, theirs), -1)

    def between(self, one: int, other: int) -> Mask:
        units = np.unique(self.differing(one, other))
        return cast(Mask, sparse(self.n_units, False, units[units >= 0], units[units >= 0] >= 0))

    def read(self, question: int, answer: int) -> tuple[int, int]:
        first, second = pairs.outputs_of(question)
        unit = pairs.question_of(min(first, second), max(first, second))
        return unit, pairs.label_of(answer, first > second)

    def posed(self, unit: int, lot: int) -> int:
        low, high = pairs.outputs_of(unit)
        swapped = np.random.default_rng([lot, unit]).integers(2)
        return pairs.question_of(high, low) if swapped else unit

    def values(self, labels: Indices) -> Floats:
        return pairs.shares(labels)

    def classes_of(self, labels: Indices) -> Indices:
        """With the lower output as the first."""
        lean = pairs.shares(labels) - 0.5
        return np.select([lean > 0, lean < 0], [pairs.FIRST, pairs.SECOND], pairs.TIE)

    def agreed(self, table: Indices, n_units: int) -> Indices:
        mean = means(table[0], pairs.shares(table[1]), n_units)
        labels = np.nan_to_num(2 * np.rint(VOTE_STEPS * mean), nan=-1).astype(np.intp)
        return np.array([labels, labels])

    def conflicts(self, units: Indices, labels: Indices) -> Floats:
        """A tie is at odds with neither side."""
        start, shares = np.flatnonzero(np.diff(units, prepend=-1)), pairs.shares(labels)
        spread = np.maximum.reduceat(shares, start) - np.minimum.reduceat(shares, start)
        return np.where(spread == 1, 1.0, 0.0)

    def scores_by(self, units: Indices, labels: Indices) -> Floats:
        shares, outputs = pairs.shares(labels), np.concatenate(pairs.outputs_of(units))
        return means(outputs, np.append(shares, 1 - shares), len(self.item_of))

    def expected_by(self, scores: Floats, units: Indices) -> Floats:
        low, high = pairs.outputs_of(units)
        return np.asarray(scores[low] - scores[high])

    def in_order(self, shuffle: Shuffle) -> Indices:
        """One pair for each item."""
        lots = keys(shuffle.seed, np.arange(self.n_items))
        return self._sample(np.argsort(lots), np.random.default_rng(lots[:2]))

    def _sample(self, items: Indices, rng: np.random.Generator) -> Indices:
        row_of, rows = self.authors.row_of[items], np.arange(len(items))
        ours = row_of[rows, (rng.random(row_of.shape) + (row_of >= 0)).argmax(1)]
        others = (row_of >= 0) & (row_of != ours[:, None])
        theirs = row_of[rows, (rng.random(row_of.shape) + others).argmax(1)]
        return np.asarray(pairs.units_between(ours, theirs)[others.any(1)])

    def any_of(self, units: Mask, rng: np.random.Generator) -> int | None:
        """By trial, and by going through them all only when few are left."""
        tried = self._sample(rng.integers(self.n_items, size=_TRIES), rng)
        if len(found := tried[units[tried]]):
            return int(found[0])
        row_of = self.authors.row_of[rng.permutation(self.n_items)]
        for block in blocks(self.n_items, 8 * self.n_hypotheses**2) if units.any() else ():
            ours, theirs = row_of[block, :, None], row_of[block, None, :]
            tried = pairs.question_of(ours, theirs)[(ours >= 0) & (ours < theirs)]
            if len(found := tried[units[tried]]):
                return int(rng.choice(found))
        return None


class Star(Pool):
    """The pairs that hold one hypothesis's output, which are few enough for a claim to list."""

    averages = True

    def __init__(self, whole: PairPool, units: Indices, item_of: Indices, row_of: Indices) -> None:
        self.whole, self.pairs, self.item_of, self.row_of = whole, units, item_of, row_of
        self.n_units, (self.n_items, self.n_hypotheses) = len(units), row_of.shape
        self.n_columns, self.columns = whole.n_columns, whole.columns
        self.hypothesis_of = whole.hypothesis_of

    def part(self, items: Indices) -> tuple[Pool, Indices]:
        star, units = copy.copy(self), np.flatnonzero(np.isin(self.item_of, items))
        star.pairs, star.item_of = self.pairs[units], items.searchsorted(self.item_of[units])
        star.n_units, star.n_items, star.row_of = len(units), len(items), self.row_of[items]
        return star, units
