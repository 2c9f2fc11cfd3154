"""A risk-limiting audit of the leader, after Stark's SHANGRLA (2020).

It certifies: if these people had labelled every item once, no rival would be more than the
tolerance ahead. That is one assertion for each rival. All must be shown, so the risk is not
divided among them. The result depends on the pool, the shuffle and the labels alone.
"""

from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from ulam.search.arrays import Indices, Mask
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
        self, pool: Pool, ledger: Ledger, settings: SearchSettings, shuffle: Shuffle, risk: float
    ) -> None:
        self._pool, self._ledger, self._shuffle, self._risk = pool, ledger, shuffle, risk
        self._allowed: Mask = settings.prior > 0
        self._tolerance = settings.tolerance
        order = shuffle.order
        self._drawn = Drawn(pool.cell_of[order], shuffle.guesses[order], shuffle.trust[order])
        # Per leader, each rival's `left` and `guessed`. It reads the whole pool.
        self._drawable = lru_cache(64)(partial(compare, pool.votes, *self._drawn))
        self._duels = lru_cache(4)(self._duels_at)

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
        votes = self._pool.votes_on(items)
        return items.compress((votes[:, self.duels(leader).rivals] != votes[:, [leader]]).any(1))

    def candidate(self, favourite: int) -> int:
        """The favourite or, once that is refuted, whoever agrees with the most labels."""
        if not self.duels(favourite).refuted:
            return favourite
        labelled = np.flatnonzero(self._ledger.labelled)
        _, gains = self._compare(favourite, labelled, self._ledger.first)
        gains = gains - self._pool.refuting_gains(favourite, self._tolerance)
        return int(np.where(self._allowed, gains, -np.inf).argmax())

    def duels(self, leader: int) -> Duels:
        return self._duels(leader, self._ledger.version)

    def _duels_at(self, leader: int, _version: int) -> Duels:
        labels, order = self._ledger.first, self._shuffle.order
        room, doubtful = self._room(leader, labels)
        seen, gains = self._compare(leader, order[labels[order] >= 0], labels)
        unseen = self._drawable(leader)[0] - seen
        rivals = np.flatnonzero(self._allowed & (gains + unseen >= room))
        if (self._allowed & (gains - unseen >= room + 2 * doubtful)).any():
            return Duels(rivals, refuted=True)
        return Duels(rivals[self._bet(leader, rivals, room, labels) < 0], refuted=False)

    def draws_needed(self, leader: int, labels: Indices) -> Mask:
        """The items that the audit would ask about, were these the labels of all."""
        order, (room, _) = self._shuffle.order, self._room(leader, labels)
        rivals = np.flatnonzero(self._allowed & (self._drawable(leader)[0] >= room))
        needed = np.zeros(self._pool.n_items, bool)
        for rival, draws in zip(rivals, self._bet(leader, rivals, room, labels), strict=True):
            read = slice(None if draws < 0 else draws)
            votes, cells = self._pool.votes, self._drawn.cells[read]
            needed[order[read]] |= votes[cells, rival] != votes[cells, leader]
        return needed

    def _room(self, leader: int, labels: Indices) -> tuple[Indices, Indices]:
        """What each rival must gain on the draws, and how many known items it was given unseen."""
        known = self._shuffle.known
        _, gains = self._compare(leader, known[labels[known] >= 0], labels)
        doubtful, _ = self._compare(leader, known[labels[known] < 0], labels)
        return self._pool.refuting_gains(leader, self._tolerance) - gains - doubtful, doubtful

    def _compare(self, leader: int, items: Indices, labels: Indices) -> tuple[Indices, Indices]:
        pool = self._pool
        return compare(pool.votes, pool.cell_of[items], labels[items], np.ones_like(items), leader)

    def _bet(self, leader: int, rivals: Indices, room: Indices, labels: Indices) -> Indices:
        left, guessed = self._drawable(leader)
        target = 1 / self._shuffle.risk_of(self._pool.hypothesis_of == leader, self._risk)
        duel = partial(bet, self._pool.votes, self._drawn, labels[self._shuffle.order], leader)
        return np.array([duel(r, room[r], left[r], guessed[r], target) for r in rivals], np.intp)
