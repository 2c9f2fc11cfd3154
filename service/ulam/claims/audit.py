"""A risk-limiting audit of the leader, after Stark's SHANGRLA (2020).

It certifies: if these people had labelled every unit once, no rival would be more than the
tolerance ahead. That is one assertion for each rival. All must be shown, so the risk is not
divided among them. The result depends on the pool, the shuffle and the labels alone.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ulam.arrays import Floats, Indices, Mask
from ulam.claims.duels import Duels
from ulam.claims.scoring import Labels, Scoring, deciding, total_range
from ulam.claims.shuffle import Shuffle


class Terms(NamedTuple):
    """What an audit is to show."""

    rivals: Mask  # the hypotheses that the leader must not be behind
    tolerance: float
    risk_of: Callable[[int], float]  # by leader


class Standing(NamedTuple):
    """How one leader's duels stand."""

    rivals: Indices  # those not yet beaten
    refuted: bool  # a rival is too far ahead, whatever the other labels are


class Audit:
    def __init__(self, scoring: Scoring, labels: Labels, shuffle: Shuffle, terms: Terms) -> None:
        self._scoring, self._labels, self._shuffle, self._terms = scoring, labels, shuffle, terms
        self._duels = Duels(scoring, shuffle.order, shuffle.guesses, shuffle.trust)
        self._standings = lru_cache(4)(lambda leader, _version: self._stand(leader, labels.first))

    def standing(self, leader: int) -> Standing:
        return self._standings(leader, self._labels.version)

    def met(self, leader: int) -> bool:
        return not len(self.standing(leader).rivals)

    def choose(self, leader: int, askable: Mask) -> int | None:
        """The first unit that an open duel lacks. A known label that was withdrawn comes before."""
        wanted, order = askable & (self._labels.first < 0), self._shuffle.order
        for units in (self._shuffle.known, *np.split(order, range(512, len(order), 512))):
            if len(found := self.needed(leader, units[wanted[units]])):
                return int(found[0])
        return None

    def needed(self, leader: int, units: Indices) -> Indices:
        """Those of these units on which the leader differs from a rival that is not yet beaten."""
        return units.compress(deciding(self._scoring, leader, self.standing(leader).rivals, units))

    def candidate(self, favourite: int) -> int:
        """The favourite or, once that is refuted, whoever does best by the labels so far."""
        if not self.standing(favourite).refuted:
            return favourite
        return int(np.where(self._terms.rivals, self._merits(favourite), -np.inf).argmax())

    def units_needed(self, leader: int, labels: Indices) -> Mask:
        """The units that the audit would ask about, were these the labels of all."""
        order, rivals = self._shuffle.order, self.standing(leader).rivals
        room = self._too_far(leader, labels)[0] - self._on_known(leader, labels)[1]
        ends = self._duels.play(leader, rivals, room[rivals], labels, self._terms.risk_of(leader))
        needed = np.zeros(self._scoring.n_units, bool)
        for end in np.unique(ends).tolist():
            read = order[: None if end < 0 else end]
            needed[read] |= deciding(self._scoring, leader, rivals[ends == end], read)
        return needed

    def _too_far(self, leader: int, labels: Indices) -> tuple[Floats, Floats]:
        """Per rival: a gain that it needs to be too far ahead, and one that is enough for that."""
        gain = np.full(self._scoring.n_hypotheses, self._scoring.too_far(self._terms.tolerance))
        return gain, gain

    def _merits(self, leader: int) -> Floats:
        return np.asarray(self._on_all(leader, self._labels.first).mean(0))

    def _stand(self, leader: int, labels: Indices) -> Standing:
        (needed, enough), (low, high) = self._too_far(leader, labels), self._on_all(leader, labels)
        rivals = np.flatnonzero(self._terms.rivals & (high >= needed))
        rivals = rivals[rivals != leader]
        if (low >= enough)[rivals].any():
            return Standing(rivals, refuted=True)
        room = (needed - self._on_known(leader, labels)[1])[rivals]
        ends = self._duels.play(leader, rivals, room, labels, self._terms.risk_of(leader))
        return Standing(rivals[ends < 0], refuted=False)

    def _on_known(self, leader: int, labels: Indices) -> Floats:
        """The least and the most that each hypothesis gains on the units that are not drawn."""
        known = self._shuffle.known
        return total_range(self._scoring, leader, known, labels[known])

    def _on_all(self, leader: int, labels: Indices) -> Floats:
        """The same on the whole pool, of which only the labelled units need be read."""
        order, totals = self._shuffle.order, self._duels.totals(leader)
        drawn = order[labels[order] >= 0]
        seen = total_range(self._scoring, leader, drawn, labels[drawn])
        unseen = total_range(self._scoring, leader, drawn, np.full(len(drawn), -1))
        drawable: Floats = np.array([totals.low, totals.high]) + seen - unseen
        return self._on_known(leader, labels) + drawable
