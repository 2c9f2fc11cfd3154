"""The audit under the precision, recall or F1 of one class.

Such a score is hits ÷ size, where size = w · labelled + (1 − w) · predicted. As in SHANGRLA, the
ratio becomes a linear assertion. If the leader scores s, a rival is more than t ahead when

    gain > (leader's predicted − rival's) + 2 (s + t) (rival's size) − 2 s (leader's)

where the gain is that of an ordinary duel on "this class or not". The right side is not known, so
the duel takes its least over bounds on the leader's hits and misses. Those come from duels too,
against "never" and "always". The four bounds share half of the risk, and the duel has the rest.
"""

from bisect import bisect_left
from collections.abc import Callable
from functools import cached_property, lru_cache
from itertools import chain, product

import numpy as np

from ulam.search.arrays import Floats, Indices, Mask, Votes
from ulam.search.claims.audit import Audit
from ulam.search.claims.duels import Drawn, bet, compare
from ulam.search.claims.shuffle import Shuffle
from ulam.search.ledger import Ledger
from ulam.search.metrics.base import Counts
from ulam.search.metrics.f_measure import FMeasure
from ulam.search.pool import Pool
from ulam.search.posteriors.base import SearchSettings
from ulam.search.strategies.request import QueryRequest

# An item is in row 0 if the leader predicts another class, and in row 1 if it predicts this one.
_LEADER, _NEVER, _ALWAYS = range(3)
_TABLE = np.array([[0, 0, 1], [1, 0, 1]], np.int8)
_TABLE.flags.writeable = False


def audit_for(
    pool: Pool,
    ledger: Ledger,
    settings: SearchSettings,
    shuffle: Shuffle,
    risk_of: Callable[[int], float],
) -> Audit:
    if not settings.by_class:
        return Audit(pool, ledger, settings, shuffle, risk_of)
    return ClassAudit(pool, ledger, settings, shuffle, lambda leader: risk_of(leader) / 2)


class ClassAudit(Audit):
    @cached_property
    def _metric(self) -> FMeasure:
        assert isinstance(self._settings.metric, FMeasure)
        return self._settings.metric

    @cached_property
    def _predicted(self) -> Indices:
        return np.asarray(np.einsum("c,ch->h", self._pool.cell_sizes, self._votes))

    def _read(self, classes: Votes) -> Votes:
        marks: Votes = (classes == self._metric.label).view(np.int8)
        marks.flags.writeable = False
        return marks

    def _said(self, leader: int) -> Indices:
        return np.asarray(self._votes[self._pool.cell_of, leader], np.intp)

    def _refuting_gains(self, leader: int, labels: Indices) -> tuple[Indices, Indices]:
        said, marks = self._said(leader), self._labels(labels)
        seen, unseen = (np.bincount(said[marks == mark], minlength=2) for mark in (1, -1))
        possible = self._thresholds(leader, np.column_stack([seen, seen + unseen]))
        return self._thresholds(leader, self._bounds(leader, labels)).min(0), possible.max(0)

    def _thresholds(self, leader: int, bounds: Indices) -> Indices:
        """Rivals' refuting gains, at the extremes of the leader's score and the class's size."""
        (fewest_misses, most_misses), (fewest_hits, most_hits) = bounds
        weight, predicted, gains = self._metric.recall_weight, self._predicted, []

        def sizes(labelled: int) -> Floats:
            return np.asarray(weight * max(labelled, 1) + (1 - weight) * np.maximum(predicted, 1))

        extremes = (fewest_hits, most_misses), (most_hits, fewest_misses)
        for (hits, misses), labelled in product(extremes, bounds.sum(0)):
            score, size = hits / sizes(hits + misses)[leader], sizes(labelled)
            ahead = score * (size - size[leader]) + self._settings.tolerance * size
            gains.append(np.floor(predicted[leader] - predicted + 2 * ahead + 1e-9) + 1)
        return np.array(gains, np.intp)

    def _bounds(self, leader: int, labels: Indices) -> Indices:
        """The fewest and the most items of the class that the leader misses, and that it hits."""
        return self._bounds_of(leader, self._labels(labels).astype(np.int8).tobytes())

    @cached_property
    def _bounds_of(self) -> Callable[[int, bytes], Indices]:
        return lru_cache(4)(self._find_bounds)

    def _find_bounds(self, leader: int, marks: bytes) -> Indices:
        said, labels = self._said(leader), np.frombuffer(marks, np.int8).astype(np.intp)
        order, known, target = self._shuffle.order, self._shuffle.known, 4 / self._risk_of(leader)
        drawn, in_order = Drawn(said[order], *self._drawn[1:]), labels[order]

        def most(row: int, mark: int, ours: int, theirs: int) -> int:
            """The most items of this row that can have this mark, which `theirs` gives them."""
            possible = (said == row) & (labels != 1 - mark)
            left, guessed = (each[theirs] for each in compare(_TABLE, *drawn, ours))
            given = np.count_nonzero(possible[known])

            def too_many(count: int) -> bool:
                room = 2 * (count - given) - left
                return bet(_TABLE, drawn, in_order, ours, theirs, room, left, guessed, target) >= 0

            sure = int(np.count_nonzero(labels[possible] >= 0))
            return sure + bisect_left(range(sure + 1, possible.sum() + 1), True, key=too_many)

        rest, predicted = np.bincount(said, minlength=2)
        misses = rest - most(0, 0, _ALWAYS, _LEADER), most(0, 1, _LEADER, _ALWAYS)
        hits = predicted - most(1, 0, _LEADER, _NEVER), most(1, 1, _NEVER, _LEADER)
        return np.sort([misses, hits])

    def _merits(self, leader: int) -> Floats:
        labels, pool = self._ledger.first, self._pool
        items = np.flatnonzero(labels >= 0)
        return self._metric.scores(Counts.of(pool.votes_on(items), labels[items], pool.n_classes))

    def choose(self, leader: int, request: QueryRequest) -> int | None:
        """If none of the items that it most wants can be asked, any other helps a bound."""
        fresh, shuffle = request.askable & ~self._ledger.labelled, self._shuffle
        items = np.append(shuffle.known, shuffle.order)
        items = items[fresh[items]]
        return next(map(int, chain(self.needed(leader, items), items)), None)

    def needed(self, leader: int, items: Indices) -> Indices:
        wanted = self._wanted(leader, self.duels(leader).rivals, self._ledger.first)
        return items[wanted[items]]

    def _wanted(self, leader: int, rivals: Indices, labels: Indices) -> Mask:
        """The duels' own items, or those of a bound: whichever leave the most doubt for a label."""
        said, bounds, everything = self._said(leader), self._bounds(leader, labels), labels >= -1
        if not len(rivals):
            return ~everything
        differs = self._votes[:, rivals[0]] != self._votes[:, leader]
        groups = [said == 0, said == 1, differs[self._pool.cell_of]]
        size, seen = np.array([(g.sum(), (labels[g] >= 0).sum()) for g in groups]).T
        doubts = [np.minimum(2 * (size - seen), 3 * np.sqrt(size * (size - seen) / (seen + 1)))[2]]
        for row in (1, 0):
            narrowed = bounds.copy()
            narrowed[1 - row] = bounds[1 - row].sum() // 2
            doubts.insert(0, np.ptp(self._thresholds(leader, narrowed)[:, rivals[0]]) / 2)
        # A width falls with the root of the labels, and faster as the group runs out.
        worth = (np.array(doubts) + 1e-6) / (seen + 10) * size / np.maximum(size - seen, 1)
        group = int(np.where(seen < size, worth, -1).argmax())
        if group < 2:
            return np.asarray(groups[group])
        cells = (self._votes[:, rivals] != self._votes[:, [leader]]).any(1)
        return np.asarray(cells[self._pool.cell_of])

    def draws_needed(self, leader: int, labels: Indices) -> Mask:
        """Plays the audit through, in batches that grow."""
        seen, order = self._ledger.labelled, np.append(self._shuffle.known, self._shuffle.order)
        while True:
            so_far = np.where(seen, labels, -1)
            duels = self._standing(leader, so_far)
            wanted = self._wanted(leader, duels.rivals, so_far)
            batch = order[(wanted & ~seen)[order]][: 5 + np.count_nonzero(wanted & seen) // 4]
            if duels.refuted or not len(batch):
                return seen
            seen[batch] = True
