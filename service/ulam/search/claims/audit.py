"""A risk-limiting audit of the leader, after Stark's SHANGRLA (2020).

It certifies: if these people had labelled every item once, no rival would be more than the
tolerance ahead. That is one assertion for each rival. All must be shown, so the risk is not
divided among them. The result depends on the pool, the shuffle and the labels alone.
"""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from ulam.search.arrays import Floats, Indices, Mask, Votes
from ulam.search.claims.base import Purpose
from ulam.search.claims.duels import Drawn, bet, compare
from ulam.search.claims.shuffle import Shuffle
from ulam.search.ledger import Ledger
from ulam.search.pool import Pool
from ulam.search.posteriors.base import SearchSettings
from ulam.search.strategies.request import QueryRequest


class Duels(NamedTuple):
    """How one leader's duels stand."""

    rivals: Indices  # those not yet beaten
    refuted: bool  # a rival is too far ahead, whatever the other labels are


class Audit:
    purpose: Purpose = "audit"

    def __init__(
        self,
        pool: Pool,
        ledger: Ledger,
        settings: SearchSettings,
        shuffle: Shuffle,
        risk_of: Callable[[int], float],
    ) -> None:
        """The rivals are those that the prior allows. `risk_of` gives each leader its risk."""
        self._pool, self._ledger, self._settings = pool, ledger, settings
        self._shuffle, self._risk_of = shuffle, risk_of
        self._allowed: Mask = settings.prior > 0
        self._votes, order = self._read(pool.votes), shuffle.order
        guesses = self._labels(shuffle.guesses[order])
        self._drawn = Drawn(pool.cell_of[order], guesses, shuffle.trust[order])
        # Per leader, each rival's `left` and `guessed`. It reads the whole pool.
        self._drawable = lru_cache(64)(partial(compare, self._votes, *self._drawn))
        self._duels = lru_cache(4)(lambda leader, _version: self._standing(leader, ledger.first))

    def _read(self, classes: Votes) -> Votes:
        """These votes or labels, as the duels see them."""
        return classes

    def _labels(self, labels: Indices) -> Indices:
        return np.where(labels < 0, -1, self._read(labels)).astype(np.intp)

    def _refuting_gains(self, leader: int, labels: Indices) -> tuple[Indices, Indices]:
        """Per rival: a gain that it needs to be too far ahead, and one that is enough for that."""
        gains = self._pool.refuting_gains(leader, self._settings.tolerance)
        return gains, gains

    def met(self, leader: int) -> bool:
        return not len(self.duels(leader).rivals)

    def choose(self, leader: int, request: QueryRequest) -> int | None:
        """The first item that an open duel lacks. A known label that was withdrawn comes before."""
        wanted, order = request.askable & ~self._ledger.labelled, self._shuffle.order
        for items in (self._shuffle.known, *np.split(order, range(512, len(order), 512))):
            if len(found := self.needed(leader, items[wanted[items]])):
                return int(found[0])
        return None

    def needed(self, leader: int, items: Indices) -> Indices:
        """Those of these items on which the leader differs from a rival that is not yet beaten."""
        return self._differing(leader, self.duels(leader).rivals, items)

    def _differing(self, leader: int, rivals: Indices, items: Indices) -> Indices:
        votes = self._votes[self._pool.cell_of[items]]
        return items.compress((votes[:, rivals] != votes[:, [leader]]).any(1))

    def candidate(self, favourite: int) -> int:
        """The favourite or, once that is refuted, whoever does best by the labels so far."""
        if not self.duels(favourite).refuted:
            return favourite
        return int(np.where(self._allowed, self._merits(favourite), -np.inf).argmax())

    def _merits(self, leader: int) -> Floats:
        labels = self._ledger.first
        _, gains = self._compare(leader, np.flatnonzero(labels >= 0), labels)
        return np.asarray(gains - self._refuting_gains(leader, labels)[0], float)

    def duels(self, leader: int) -> Duels:
        return self._duels(leader, self._ledger.version)

    def _standing(self, leader: int, labels: Indices) -> Duels:
        needed, enough = self._refuting_gains(leader, labels)
        labels, order = self._labels(labels), self._shuffle.order
        given, doubtful = self._on_known(leader, labels)
        seen, gains = self._compare(leader, order[labels[order] >= 0], labels)
        gains, unseen = given + gains, self._drawable(leader)[0] - seen
        rivals = np.flatnonzero(self._allowed & (gains + unseen >= needed))
        rivals = rivals[rivals != leader]
        if (gains - unseen - 2 * doubtful >= enough)[rivals].any():
            return Duels(rivals, refuted=True)
        return Duels(rivals[self._bet(leader, rivals, needed - given, labels) < 0], refuted=False)

    def draws_needed(self, leader: int, labels: Indices) -> Mask:
        """The items that the audit would ask about, were these the labels of all."""
        order, rivals = self._shuffle.order, self.duels(leader).rivals
        room = self._refuting_gains(leader, labels)[0] - self._on_known(leader, labels)[0]
        needed = np.zeros(self._pool.n_items, bool)
        for rival, draws in zip(rivals, self._bet(leader, rivals, room, labels), strict=True):
            read = slice(None if draws < 0 else draws)
            votes, cells = self._votes, self._drawn.cells[read]
            needed[order[read]] |= votes[cells, rival] != votes[cells, leader]
        return needed

    def _on_known(self, leader: int, labels: Indices) -> tuple[Indices, Indices]:
        """Each rival's gain on the items that are not drawn, and how many it was given unseen."""
        known = self._shuffle.known
        _, gains = self._compare(leader, known[labels[known] >= 0], labels)
        doubtful, _ = self._compare(leader, known[labels[known] < 0], labels)
        return gains + doubtful, doubtful

    def _compare(self, leader: int, items: Indices, labels: Indices) -> tuple[Indices, Indices]:
        cells = self._pool.cell_of[items]
        return compare(self._votes, cells, labels[items], np.ones_like(items), leader)

    def _bet(self, leader: int, rivals: Indices, room: Indices, labels: Indices) -> Indices:
        (left, guessed), target = self._drawable(leader), 1 / self._risk_of(leader)
        duel = partial(bet, self._votes, self._drawn, labels[self._shuffle.order], leader)
        return np.array([duel(r, room[r], left[r], guessed[r], target) for r in rivals], np.intp)
