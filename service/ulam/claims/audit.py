"""A risk-limiting audit of the leader, after Stark's SHANGRLA (2020).

It certifies: if these people had labelled every unit, no rival would be more than the tolerance
ahead. That is one assertion for each rival. All must be shown, so the risk is not divided among
them. The result depends on the pool, the shuffle and the labels alone.
"""

from collections.abc import Iterator
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from ulam.arrays import Floats, Indices, Mask
from ulam.claims.duels import Duels
from ulam.claims.labels import Reading
from ulam.claims.scoring import Scoring, Shows, Terms, blocks, deciding, gain_range, lacking_labels
from ulam.claims.shuffle import Shuffle

_AT_A_TIME = 512  # units


class Standing(NamedTuple):
    """How one leader's duels stand."""

    rivals: Indices  # those not yet beaten
    ahead: Indices  # those of them that are too far ahead, whatever the other labels are


class Gains(NamedTuple):
    """Per hypothesis: what it gains on the leader over the whole pool."""

    low: Floats
    high: Floats
    likely: Floats  # one standard error below what the labelled draws suggest


class Audit:
    _DUELS_PART = 1.0  # of the risk

    def __init__(self, scoring: Scoring, shuffle: Shuffle) -> None:
        self._scoring, self._shuffle = scoring, shuffle
        self._duels = Duels(scoring, shuffle.order, shuffle.items, shuffle.guesses, shuffle.trust)
        self.order = np.append(shuffle.known, shuffle.order)  # a known label may be withdrawn
        self._sums = lru_cache(64)(self._add_up)  # an answer changes few of them

    def standing(self, terms: Terms, labels: Indices) -> Standing:
        """A duel that was won is open again if the labels since then suggest that it was wrong."""
        (needed, enough), gains = self._too_far(terms, labels), self._gains(terms.leader, labels)
        rivals = terms.rivals[(gains.high >= needed)[terms.rivals] & (terms.rivals != terms.leader)]
        unbeaten = (gains.likely >= needed)[rivals]
        ends = self._play(terms._replace(rivals=rivals[~unbeaten]), needed, labels)
        unbeaten[~unbeaten] = ends < 0
        return Standing(rivals[unbeaten], rivals[(gains.low >= enough)[rivals]])

    def duels(self, terms: Terms, reading: Reading) -> Iterator[Shows]:
        def shows(rival: int, tolerance: float) -> bool:
            if rival == terms.leader:
                return tolerance >= 0
            one = terms._replace(rivals=np.array([rival]), tolerance=tolerance)
            return not len(self.standing(one, reading[0]).rivals)

        return (partial(shows, rival) for rival in terms.rivals.tolist())

    def queue(self, terms: Terms, labels: Indices) -> Iterator[Indices]:
        """The units whose labels these duels lack, the most wanted first, a few at a time."""
        return lacking_labels(self._scoring, terms, self.order, labels)

    def merits(self, leader: int, labels: Indices) -> Floats:
        """How well each hypothesis does by the labels so far."""
        gains = self._gains(leader, labels)
        return gains.low + gains.high

    def units_needed(self, terms: Terms, seen: Mask, labels: Indices) -> Mask:
        """The units that it would ask about after those `seen`, were these the labels of all."""
        return self.units_duelled(terms, labels)

    def units_duelled(self, terms: Terms, labels: Indices) -> Mask:
        """The draws that the duels read before they are won."""
        ends = self._play(terms, self._too_far(terms, labels)[0], labels)
        needed = np.zeros(self._scoring.n_units, bool)
        for end in np.unique(ends).tolist():
            read = self._shuffle.order[: None if end < 0 else end]
            needed[read] |= deciding(self._scoring, terms.leader, terms.rivals[ends == end], read)
        return needed

    def _too_far(self, terms: Terms, labels: Indices) -> tuple[Floats, Floats]:
        """Per rival: a gain that it needs to be too far ahead, and one that is enough for that."""
        gain = np.full(self._scoring.n_hypotheses, self._scoring.too_far(terms.tolerance))
        return gain, gain

    def _play(self, terms: Terms, needed: Floats, labels: Indices) -> Indices:
        leader, rivals, risk, _ = terms
        room = (needed - self._on_known(leader, labels)[1])[rivals]
        return self._duels.play(leader, rivals, room, labels, risk * self._DUELS_PART)

    def _on_known(self, leader: int, labels: Indices) -> Floats:
        """The least and the most that each hypothesis gains on the units that are not drawn."""
        return self._total(leader, self._shuffle.known, labels)[:2]

    def _gains(self, leader: int, labels: Indices) -> Gains:
        """Only the labelled units need be read."""
        order, totals = self._shuffle.order, self._duels.totals(leader)
        drawn = order[labels[order] >= 0]
        seen, _, least, most = self._total(leader, drawn, labels)
        known = self._on_known(leader, labels)
        low, high = known + seen + [totals.low - least, totals.high - most]
        # The draws lean this far from the middle of their bounds, and the rest may do the same.
        width, rest = np.maximum(most - least, 1e-9), (totals.high - totals.low) - (most - least)
        error = np.sqrt(totals.reach * rest.clip(0) * (rest + width) / width / 2)
        likely = low + rest * (seen - least) / width - error
        return Gains(low, high, np.maximum(likely, low))

    def _total(self, leader: int, units: Indices, labels: Indices) -> Floats:
        """Four rows: the range of each hypothesis's gain with these labels, and with none."""
        total, pairs = np.zeros((4, self._scoring.n_hypotheses)), np.array([units, labels[units]])
        # Cut where the unit's number says, so that a new label does not move the later cuts.
        for part in np.split(pairs, np.flatnonzero(units % _AT_A_TIME == 0), axis=1):
            total += self._sums(leader, part.tobytes())
        return total

    def _add_up(self, leader: int, pairs: bytes) -> Floats:
        scoring, everyone = self._scoring, np.arange(self._scoring.n_hypotheses)
        units, labels = np.frombuffer(pairs, np.intp).reshape(2, -1)
        sums = np.zeros((4, len(everyone)))
        for block in blocks(len(units), len(everyone)):
            labelled = gain_range(scoring, leader, everyone, units[block], labels[block])
            tables = *labelled, *scoring.bounds(leader, everyone, units[block])
            sums += [table.sum(0, dtype=float) for table in tables]
        return sums
