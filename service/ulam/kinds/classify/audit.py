"""The audit under the precision, recall or F1 of one class.

Such a score is hits ÷ size, where size = w · labelled + (1 − w) · predicted. As in SHANGRLA, the
ratio becomes a linear assertion. If the leader scores s, a rival is more than t ahead when

    gain > (leader's predicted − rival's) + 2 (s + t) (rival's size) − 2 s (leader's)

where the gain is that of an ordinary duel on "this class or not". The right side is not known, so
the duel takes its least over bounds on the leader's hits and misses. Those come from duels too,
against "never" and "always". The four bounds share half of the risk, and the duel has the rest.
"""

from bisect import bisect_left
from collections.abc import Iterator
from functools import lru_cache
from itertools import product

import numpy as np

from ulam.arrays import Floats, Indices, Mask
from ulam.claims.audit import Audit
from ulam.claims.duels import Duels, bet
from ulam.claims.scoring import Terms, deciding
from ulam.claims.shuffle import Shuffle
from ulam.kinds.classify.scoring import Agreement, ClassAgreement
from ulam.search.metrics.base import Counts

# An item is in row 0 if the leader predicts another class, and in row 1 if it predicts this one.
_LEADER, _NEVER, _ALWAYS = range(3)
_TABLE = np.array([[0, 0, 1], [1, 0, 1]], np.int8)
_TABLE.flags.writeable = False


class ClassAudit(Audit):
    _DUELS_PART = 0.5

    def __init__(self, scoring: ClassAgreement, shuffle: Shuffle) -> None:
        super().__init__(scoring, shuffle)
        self._pool, self._metric, self._read = scoring.pool, scoring.metric, scoring.read
        marks = self._read(self._pool.votes)
        self._predicted: Indices = np.einsum("c,ch->h", self._pool.cell_sizes, marks)
        self._bounds_of = lru_cache(8)(self._find_bounds)

    def _marks(self, labels: Indices) -> Indices:
        return np.where(labels < 0, -1, self._read(labels)).astype(np.intp)

    def _said(self, leader: int) -> Indices:
        return self._read(self._pool.votes[self._pool.cell_of, leader]).astype(np.intp)

    def _too_far(self, terms: Terms, labels: Indices) -> tuple[Floats, Floats]:
        said, marks = self._said(terms.leader), self._marks(labels)
        seen, unseen = (np.bincount(said[marks == mark], minlength=2) for mark in (1, -1))
        possible = self._thresholds(terms, np.column_stack([seen, seen + unseen]))
        return self._thresholds(terms, self._bounds(terms, labels)).min(0), possible.max(0)

    def _thresholds(self, terms: Terms, bounds: Indices) -> Floats:
        """The gains that put rivals too far ahead, at the extremes of the score and the size."""
        (fewest_misses, most_misses), (fewest_hits, most_hits) = bounds
        weight, predicted, gains = self._metric.recall_weight, self._predicted, []
        leader = terms.leader

        def sizes(labelled: int) -> Floats:
            return np.asarray(weight * max(labelled, 1) + (1 - weight) * np.maximum(predicted, 1))

        extremes = (fewest_hits, most_misses), (most_hits, fewest_misses)
        for (hits, misses), labelled in product(extremes, bounds.sum(0)):
            score, size = hits / sizes(hits + misses)[leader], sizes(labelled)
            ahead = score * (size - size[leader]) + terms.tolerance * size
            gains.append(np.floor(predicted[leader] - predicted + 2 * ahead + 1e-9) + 1)
        return np.array(gains)

    def _bounds(self, terms: Terms, labels: Indices) -> Indices:
        """The fewest and the most items of the class that the leader misses, and that it hits."""
        return self._bounds_of(
            terms.leader, terms.risk, self._marks(labels).astype(np.int8).tobytes()
        )

    def _find_bounds(self, leader: int, risk: float, marks: bytes) -> Indices:
        said, labels = self._said(leader), np.frombuffer(marks, np.int8).astype(np.intp)
        shuffle, target = self._shuffle, 8 / risk
        guesses = self._marks(shuffle.guesses)
        duels = Duels(Agreement(_TABLE, said), shuffle.order, shuffle.items, guesses, shuffle.trust)

        def most(row: int, mark: int, ours: int, theirs: int) -> int:
            """The most items of this row that can have this mark, which `theirs` gives them."""
            possible = (said == row) & (labels != 1 - mark)
            draws = duels.draws(ours, rival := np.array([theirs]), labels)
            given = np.count_nonzero(possible[shuffle.known])

            def too_many(count: int) -> bool:
                room = 2 * (count - given) - duels.totals(ours).differing[rival]
                return bool(bet(draws, duels.stakes(ours, rival, room), 0 * rival, target)[0] >= 0)

            sure = int(np.count_nonzero(labels[possible] >= 0))
            return sure + bisect_left(range(sure + 1, possible.sum() + 1), True, key=too_many)

        rest, predicted = np.bincount(said, minlength=2)
        misses = rest - most(0, 0, _ALWAYS, _LEADER), most(0, 1, _LEADER, _ALWAYS)
        hits = predicted - most(1, 0, _LEADER, _NEVER), most(1, 1, _NEVER, _LEADER)
        return np.sort([misses, hits])

    def merits(self, leader: int, labels: Indices) -> Floats:
        pool, items = self._pool, np.flatnonzero(labels >= 0)
        return self._metric.scores(Counts.of(pool.votes_on(items), labels[items], pool.n_classes))

    def queue(self, terms: Terms, labels: Indices) -> Iterator[Indices]:
        """If none of the items that it most wants can be asked, any other helps a bound."""
        items, wanted = self.order[labels[self.order] < 0], self._wanted(terms, labels)
        yield from (items[wanted[items]], items[~wanted[items]])

    def _wanted(self, terms: Terms, labels: Indices) -> Mask:
        """The duels' own items, or those of a bound: whichever a label tells most about."""
        leader, rivals = terms.leader, terms.rivals
        if not len(rivals):
            return np.zeros(len(labels), bool)
        said, bounds = self._said(leader), self._bounds(terms, labels)
        groups = [said == 0, said == 1, said != self._said(rivals[0])]
        size, seen = np.array([(g.sum(), (labels[g] >= 0).sum()) for g in groups]).T
        widths = [np.minimum(2 * (size - seen), 3 * np.sqrt(size * (size - seen) / (seen + 1)))[2]]
        for row in (1, 0):
            narrowed = bounds.copy()
            narrowed[1 - row] = bounds[1 - row].sum() // 2
            widths.insert(0, np.ptp(self._thresholds(terms, narrowed)[:, rivals[0]]) / 2)
        # A width falls with the root of the labels, and faster as the group runs out.
        worth = (np.array(widths) + 1e-6) / (seen + 10) * size / np.maximum(size - seen, 1)
        group = int(np.where(seen < size, worth, -1).argmax())
        if group < 2:
            return np.asarray(groups[group])
        return deciding(self._scoring, leader, rivals, np.arange(len(said)))

    def units_needed(self, terms: Terms, seen: Mask, labels: Indices) -> Mask:
        """Plays the audit through, in batches that grow."""
        seen, order = seen.copy(), self.order
        while True:
            so_far = np.where(seen, labels, -1)
            standing = self.standing(terms, so_far)
            wanted = self._wanted(terms._replace(rivals=standing.rivals), so_far)
            batch = order[(wanted & ~seen)[order]][: 5 + np.count_nonzero(wanted & seen) // 4]
            if len(standing.ahead) or not len(batch):
                return seen
            seen[batch] = True
