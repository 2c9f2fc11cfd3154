"""Claims about traffic under the precision, recall or F1 of one class.

Such a score is mean hits ÷ mean size, where size = w · labelled + (1 − w) · predicted. If the
leader scores s, a rival is less than m ahead when this has a positive mean:

    (leader's hit − s · leader's size) − (rival's hit − (s + m) · rival's size)

That is linear in s, so it is enough to show it at both ends of a range that holds s. The two ends
share half of the risk, and the duel has the rest.
"""

from bisect import bisect_left
from collections.abc import Iterator
from functools import partial

import numpy as np

from ulam.arrays import Floats, Indices, Mask
from ulam.claims.labels import Reading
from ulam.claims.scoring import Shows, Terms, deciding
from ulam.claims.traffic import Rows, Traffic
from ulam.kinds.classify.scoring import ClassAgreement

SCORE_STEPS = 256


class ClassTraffic(Traffic):
    _scoring: ClassAgreement

    def duels(self, terms: Terms, reading: Reading) -> Iterator[Shows]:
        leader, rivals, risk, _ = terms
        rows, ours = self._read(leader, rivals, reading[0]), self._said(leader, self.order)
        scores = self._range(ours, reading, risk / 4)
        for rival in rivals.tolist():
            sides = ours[: len(rows.units)], self._said(rival, rows.units)
            yield partial(self._shows, rows, *sides, reading, scores, risk / 2)

    def queue(self, terms: Terms, labels: Indices) -> Iterator[Indices]:
        """For every two units of the duels, one more that narrows the range of the score."""
        units, weight = self.order, self._scoring.metric.recall_weight
        differs = deciding(self._scoring, terms.leader, terms.rivals, units)
        # Under recall the range plays no part, but every item of the class widens the margin.
        others = ~differs & ((self._said(terms.leader, units) > 0) | (weight > 0))
        turns = np.where(differs, differs.cumsum(), 2 * others.cumsum())
        wanted = (differs | others) & (labels[units] < 0)
        yield units[wanted][np.argsort(turns[wanted], kind="stable")]

    def _said(self, hypothesis: int, units: Indices) -> Floats:
        pool = self._scoring.pool
        return np.asarray(self._scoring.read(pool.votes[pool.cell_of[units], hypothesis]), float)

    def _excess(self, said: Floats, score: float) -> Floats:
        """Hit − score · size, in two rows: if the item is not of the class, and if it is."""
        weight, label = self._scoring.metric.recall_weight, np.array([[0], [1]])
        return np.asarray(said * label - score * (weight * label + (1 - weight) * said))

    def _wins(self, rows: Rows, returns: Floats, reading: Reading, risk: float) -> bool:
        def by(labels: Indices) -> Floats:
            marks: Mask = labels == self._scoring.metric.label
            known = np.where(marks, returns[1], returns[0])
            return np.asarray(np.where(labels < 0, returns.min(0), known))

        return rows.wins(rows.means(np.mean([by(one[rows.units]) for one in reading], 0)), risk)

    def _range(self, ours: Floats, reading: Reading, risk: float) -> tuple[float, float]:
        def end(sign: int) -> float:
            """The nearest score that is ruled out on this side, or else 0 or 1."""
            scores = np.linspace(0, 1, SCORE_STEPS + 1)[::-sign].tolist()

            def ruled_out(score: float) -> bool:
                return self._wins(self.rows, sign * self._excess(ours, score), reading, risk)

            return float(scores[bisect_left(scores, True, hi=SCORE_STEPS, key=ruled_out)])

        return end(1), end(-1)

    def _shows(
        self,
        rows: Rows,
        ours: Floats,
        theirs: Floats,
        reading: Reading,
        scores: tuple[float, float],
        risk: float,
        margin: float,
    ) -> bool:
        leads = (self._excess(ours, s) - self._excess(theirs, s + margin) for s in scores)
        return all(self._wins(rows, lead / (1 - min(margin, 0)), reading, risk) for lead in leads)
