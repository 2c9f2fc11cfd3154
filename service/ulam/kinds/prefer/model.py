"""vote = tanh(first's quality − second's) + judges' surprises + a lean to the first + noise.

That is the model of Bradley and Terry (1952), for votes of 1, 0 and -1. Each pair of hypotheses
may also depart from it, so that preferences can go round in a circle.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from ulam.arrays import Floats, Indices, Mask
from ulam.search.race.authors import Authors
from ulam.search.race.judges import Judges
from ulam.search.race.quality import Evidence, Normal

STEPS = 3  # of Gauss and Newton's method
LEAN = 0.15  # the prior deviation of the lean to the first
USUAL_NOISE, USUAL_WEIGHT = 0.8, 5  # the variance of a vote between equals; the weight is in votes
QUIRK, QUIRK_WEIGHT = 0.05, 10_000  # a pair's usual departure; the weight is in pairs of votes
LEAST_SLOPE = 0.1  # keeps a hypothesis that has always won from seeming exactly known


class Ballots(NamedTuple):
    first: Indices
    second: Indices
    votes: Floats  # 1 for the first, 0 for a tie, and -1 for the second


class HeadToHead(NamedTuple):
    """Hypotheses × hypotheses. The mean vote for the row is linear in the two qualities."""

    margin: Floats
    slope: Floats
    own: Floats  # the variance that is left, given the qualities
    covariance: Floats  # of the qualities

    def deviation(self) -> Floats:
        each = self.covariance.diagonal()
        apart = (each[:, None] + each - 2 * self.covariance).clip(0)
        return np.asarray(np.sqrt(self.slope**2 * apart + self.own))

    def win_rates(self, running: Mask) -> Normal:
        """Against the others that are in the running, with a tie as half a win."""
        against = running * (1 - np.eye(len(running)))
        against /= 2 * against.sum(1, keepdims=True).clip(1)
        slopes = self.slope * against
        gradient = np.diag(slopes.sum(1)) - slopes
        own = np.diag((self.own * against**2).sum(1)) - self.own * against * against.T
        mean = 0.5 + (self.margin * against).sum(1)
        return Normal(mean, gradient @ self.covariance @ gradient.T + own)


class VoteFit:
    def __init__(self, authors: Authors, judges: Judges, ballots: Ballots) -> None:
        self._authors, size = authors, authors.n_hypotheses
        # In one order, so that the figures do not depend on the order of the answers.
        order = np.lexsort(ballots)
        first, second, votes = ballots.first[order], ballots.second[order], ballots.votes[order]
        self._sides = ours, theirs = authors.of(first), authors.of(second)
        self.counts = (met := ours.T @ theirs) + met.T
        ours, theirs = (side / side.sum(1, keepdims=True).clip(1) for side in self._sides)
        who, company = ours - theirs, np.vecdot(ours @ self.counts, theirs)
        leans = (judges.surprise[first] - judges.surprise[second]) / 2**0.5
        others = np.column_stack([leans, np.ones(len(votes))])

        mean, self.quirk = np.zeros(size + others.shape[1]), QUIRK**2
        self.noise = float(votes @ votes + USUAL_WEIGHT * USUAL_NOISE) / (len(votes) + USUAL_WEIGHT)
        self.unit = self.noise**0.5
        for step in range(STEPS):
            gap = self.unit * who @ mean[:size]
            expected, slope = _link(gap)
            target = (votes - expected + slope * gap) / self.unit
            rows = np.column_stack([who * slope[:, None], others, target])
            variance = (self.noise * slope + self.quirk * company) / self.unit**2
            self.evidence = Evidence(rows.T / variance @ rows, judges.standing, np.array([LEAN]))
            self.weights = self.evidence.apart()
            mean = self.weights.mean
            self._adjusted = votes - self.unit * others @ mean[size:]
            if step == STEPS - 2:
                doubt = np.vecdot(rows[:, :-1] @ self.weights.covariance, rows[:, :-1])
                self._learn_noise(*_link(self.unit * who @ mean[:size]), self.unit**2 * doubt)

    def _learn_noise(self, expected: Floats, slope: Floats, doubt: Floats) -> None:
        """By the method of moments: how alike the residuals of one pair of hypotheses are."""
        rest, (ours, theirs) = self._adjusted - expected, self._sides
        squares = rest @ rest + doubt.sum() + USUAL_WEIGHT * USUAL_NOISE
        self.noise = float(squares / (slope.sum() + USUAL_WEIGHT))
        sums, own = ours.T * rest @ theirs, ours.T * (rest**2 - doubt) @ theirs
        alike = ((sums - sums.T) ** 2 - own - own.T).sum() + QUIRK_WEIGHT * QUIRK**2
        pairs = (self.counts * (self.counts - 1)).sum() + QUIRK_WEIGHT
        self.quirk = max(float(alike / pairs), (QUIRK / 2) ** 2)

    @cached_property
    def differing(self) -> Floats:
        """Hypotheses × hypotheses: the share of the items on which there is a vote to take."""
        authors = self._authors
        return np.asarray((authors.both_wrote - authors.same) / authors.n_items)

    @cached_property
    def informed(self) -> HeadToHead:
        return self._head_to_head(self.evidence.informed(self.weights), self.quirk)

    @cached_property
    def apart(self) -> HeadToHead:
        """With room for wider departures, which a few pairs can have without showing in all."""
        return self._head_to_head(self.weights, max(self.quirk, (2 * QUIRK) ** 2))

    def _head_to_head(self, weights: Normal, quirk: float) -> HeadToHead:
        """Equal outputs tie, and an output beats none."""
        authors, (ours, theirs) = self._authors, self._sides
        size, written = authors.n_hypotheses, authors.both_wrote.diagonal() / authors.n_items
        quality = self.unit * weights.mean[:size]
        expected, slope = _link(quality[:, None] - quality)
        sums, noise = ours.T * self._adjusted @ theirs, self.noise * slope
        kept = noise / (noise + self.counts * quirk)
        vote = kept * expected + (1 - kept) * (sums - sums.T) / self.counts.clip(1)
        return HeadToHead(
            self.differing * vote.clip(-1, 1) + written[:, None] - written,
            self.differing * kept * slope,
            self.differing**2 * kept * quirk,
            self.unit**2 * weights.covariance[:size, :size],
        )


def _link(gap: Floats) -> tuple[Floats, Floats]:
    expected = np.tanh(gap)
    return expected, (1 - expected**2).clip(LEAST_SLOPE)
