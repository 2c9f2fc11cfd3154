"""Whether a candidate is no more than a margin behind a baseline.

Like a certificate, it depends on the shuffle and the labels alone. So it holds whatever race the
answers were chosen for, and however often it is looked at. The outcome and the interval are two
readings of the same duels.
"""

from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache, partial
from typing import Literal, NamedTuple, Protocol

import numpy as np

from ulam.arrays import Indices, Mask
from ulam.claims.labels import Labels, Reading
from ulam.claims.scoring import Scoring, Shows, Terms, deciding
from ulam.claims.shuffle import first_among
from ulam.claims.traffic import Extent, least_margin, margin_on

Outcome = Literal["passed", "failed", "undecided"]
CANDIDATE, BASELINE = 0, 1
_WON_BY: tuple[Outcome, Outcome] = "passed", "failed"
CHECK_EVERY = 3  # of the draws, every third gets a second opinion when the margin needs them
_A_TIE = 1e-8  # less than one item's worth: exactly the margin behind is not worse


class Test(Protocol):
    """An `Audit` of the pool, or a `Traffic`."""

    order: Indices

    def duels(self, terms: Terms, reading: Reading) -> Iterator[Shows]: ...

    def queue(self, terms: Terms, labels: Indices) -> Iterator[Indices]: ...


class Trial:
    """The candidate and the baseline on one set of items."""

    def __init__(
        self,
        test: Test,
        scoring: Scoring,
        pair: tuple[int, int],
        units: Indices,
        risk: float,
        also: Callable[[Terms], Test | None] | None,
    ) -> None:
        """`units` has the number of each of its units in the whole pool.

        `also` gives any second test that a side must win, given the answers so far.
        """
        self._also = also
        self._test, self._scoring, self._pair, self.units = test, scoring, pair, units
        self._terms = [Terms(ours, np.array([theirs]), risk) for ours, theirs in (pair, pair[::-1])]

    @cached_property
    def differing(self) -> Indices:
        """Its units on which the two differ, in the order in which they are drawn."""
        order, (candidate, baseline) = self._test.order, self._pair
        return order[deciding(self._scoring, candidate, np.array([baseline]), order)]

    @property
    def extent(self) -> Extent:
        return Extent(self._scoring.n_items, len(self.differing))

    def signal(self, labels: Labels) -> float:
        samples = self.differing, self.differing[::CHECK_EVERY]
        return max(labels.signal(self._scoring, *self._pair, units) for units in samples)

    def duel(self, side: int, labels: Labels, part: Callable[[float], float]) -> Shows:
        """For this side. Only that `part` of a margin counts, unless it holds with no label."""
        leader, rival = self._pair[side], self._pair[1 - side]
        readings = [(np.full(len(self.units), -1),), *labels.readings(self._scoring, leader, rival)]
        second = self._also and self._also(self._terms[CANDIDATE])
        tests = [self._test, second] if second else [self._test]

        def by(reading: Reading) -> Shows:
            duels = [next(test.duels(self._terms[side], reading)) for test in tests]
            return lambda margin: all(duel(margin) for duel in duels)

        blind, *duels = map(by, readings)
        return lambda margin: all(d(min(margin, part(margin))) for d in duels) or blind(margin)

    def picked(self, labels: Labels) -> bool:
        """Whether second looks went mostly to the candidate's losses. The labels are the pool's."""
        return len(labels.part(self.units).readings(self._scoring, *self._pair)) > 1

    def queue(self, labels: Indices) -> Iterator[Indices]:
        return self._test.queue(self._terms[CANDIDATE], labels)

    def lead(self, labels: Labels, drawn: Mask) -> float | None:
        """The candidate's, if enough of the units where they differ were `drawn` at random."""
        scoring, units, rival = self._scoring, self.differing, np.array(self._pair[BASELINE:])
        labelled = labels.current[units] >= 0
        sample = drawn[units] & np.logical_and.accumulate(labelled)
        if not labelled.all() and sample.sum() < 10:
            return None
        middle = np.mean(scoring.bounds(self._pair[CANDIDATE], rival, units), axis=0)[:, 0]
        gains = [
            scoring.gains(self._pair[CANDIDATE], rival, units, said[units].clip(0))[:, 0]
            for said in (labels.current, labels.tied)
        ]
        sides = np.mean(gains, axis=0) - middle
        usual = np.full(len(units), sides[sample].sum() / max(sample.sum(), 1))
        # Two hypotheses' outputs count in opposite ways, and one's may have had more labels.
        way = (
            scoring.gains(self._pair[CANDIDATE], rival, units, np.zeros_like(units))[:, 0] > middle
        )
        for alike in (one for one in (way, ~way) if (one & sample).any()):
            usual[alike] = sides[alike & sample].mean()
        # A unit that needs no label may still count, as an output against none does.
        fixed = np.sum(scoring.bounds(self._pair[CANDIDATE], rival, self._test.order), dtype=float)
        return -float(fixed / 2 + np.where(labelled, sides, usual).sum()) / scoring.n_items


class Lateness(NamedTuple):
    """A hypothesis that came after some labels may have been fitted to them.

    Each side has a trial on the other items, if there are any. It is the whole if it saw none.
    """

    candidate: Trial | None
    baseline: Trial | None
    # The later one's, about traffic in any scope: a few items can put it behind by chance.
    later: Trial | None


class Evidence:
    """What one set of labels shows. `credulous` takes them for true."""

    def __init__(self, gate: "Gate", labels: Labels, credulous: bool = False) -> None:
        self._gate, self._margin, self.held_back = gate, gate.margin, False
        self._agrees = None if credulous else gate.model_agrees
        self._labels = {trial: labels.part(trial.units) for trial in gate.trials}
        self.signal = 1.0 if credulous else gate.whole.signal(self._labels[gate.whole])
        self._shows = [self._duel(CANDIDATE), self._duel(BASELINE)]

    def _duel(self, side: int) -> Shows:
        """It must win on all items and on those it had not seen, or where a later rival had not."""
        whole, unseen = self._gate.whole, self._gate.lateness
        ours, theirs = unseen[side], unseen[1 - side]
        if ours is None:
            return lambda _: False

        def on(trial: Trial) -> Shows:
            part = partial(margin_on, trial.extent, whole.extent)
            return trial.duel(side, self._labels[trial], lambda margin: self.signal * part(margin))

        needed = [on(trial) for trial in {whole, ours}]
        came_first = theirs and len(theirs.units) < len(ours.units)
        enough = [on(unseen.later)] if unseen.later and came_first else []
        return lambda margin: all(d(margin) for d in needed) or any(d(margin) for d in enough)

    @cached_property
    def outcome(self) -> Outcome:
        for side, margin in ((CANDIDATE, self._margin), (BASELINE, -self._margin - _A_TIE)):
            if self._shows[side](margin):
                self.held_back = bool(self._agrees and not self._agrees(side))
                return "undecided" if self.held_back else _WON_BY[side]
        return "undecided"

    def interval(self) -> tuple[float, float]:
        """For the candidate's lead. Each end holds at the gate's risk."""
        behind, ahead = map(least_margin, self._shows)
        low, high, limit = *sorted([0.0 - behind, ahead]), 0.0 - self._margin
        # The ends are rounded outwards, which must not carry them over the margin.
        if self.outcome == "passed":
            return max(low, limit), max(high, limit)
        if self.outcome == "failed":
            return min(low, limit - _A_TIE), min(high, limit - _A_TIE)
        return min(low, limit - _A_TIE), max(high, limit)


class Gate:
    def __init__(
        self,
        whole: Trial,
        lateness: Lateness,
        labels: Callable[[], Labels],
        margin: float,
        model_agrees: Callable[[int], bool] | None = None,
    ) -> None:
        """`model_agrees` is for labels that are opinions.

        Raters differ, so there a side wins only if a model that allows for them agrees.
        """
        self.model_agrees = model_agrees
        self.whole, self.lateness, self.margin = whole, lateness, margin
        self.trials = sorted(
            dict.fromkeys([whole, *filter(None, lateness)]), key=lambda trial: len(trial.units)
        )
        self._labels = labels
        self._evidence = lru_cache(2)(lambda now, credulous: Evidence(self, now, credulous))

    def evidence(self, credulous: bool = False) -> Evidence:
        return self._evidence(self._labels(), credulous)

    def met(self, leader: int) -> bool:
        return self.evidence().outcome != "undecided"

    def lacks_second_opinions(self) -> bool:
        """Whether the candidate would pass, if only the labels were known to be sound."""
        evidence = self.evidence()
        doubted = evidence.outcome == "undecided" and evidence.signal < 1
        return evidence.held_back or (doubted and self.evidence(credulous=True).outcome == "passed")

    def unchecked(self) -> Indices:
        """The draws that have one person's answer, those of the regular sample first."""
        labels, units = self._labels(), self.whole.units[self.whole.differing]
        units = np.append(units[::CHECK_EVERY], np.delete(units, np.s_[::CHECK_EVERY]))
        lone = (labels.opinions[0, units] >= 0) & (labels.opinions[1, units] < 0)
        return units.compress(lone & ~labels.true[units])

    def choose(self, leader: int, askable: Mask) -> int | None:
        if self.lateness.candidate is None:
            return None
        unchecked = self.unchecked() if self.lacks_second_opinions() else np.zeros(0, np.intp)
        sampled = np.isin(unchecked, self.whole.units[self.whole.differing[::CHECK_EVERY]])
        for units in ([unchecked[sampled]], self.queue(self._labels().current), [unchecked]):
            for block in units:
                if (unit := first_among(block, askable)) is not None:
                    return unit
        return None

    def queue(self, labels: Indices) -> Iterator[Indices]:
        """The units without a label that it would ask about, in order, a few at a time."""
        for units in self.whole.queue(labels[self.whole.units]):
            yield self.whole.units[units]

    def play(self, said: Indices) -> tuple[int, Evidence]:
        """How many more labels it would take, were these the labels of all, and what they show."""
        labels, count = self._labels().current.copy(), 0
        while True:
            evidence = Evidence(self, Labels.of(labels), credulous=True)
            batch = np.concatenate([np.zeros(0, np.intp), *self.queue(labels)])[: 5 + count // 3]
            if evidence.outcome != "undecided" or not len(batch):
                return count, evidence
            labels[batch], count = said[batch], count + len(batch)
