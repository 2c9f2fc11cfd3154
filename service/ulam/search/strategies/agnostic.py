"""Nowak (2009), Theorem 4: nearly as good as random labelling, even if no hypothesis is right."""

from dataclasses import dataclass

import numpy as np

from ulam.arrays import Indices, Mask
from ulam.search.ledger import Ledger
from ulam.search.strategies.base import Lead, Strategy
from ulam.search.strategies.request import QueryRequest
from ulam.search.theory.splitting import pick


@dataclass
class Agnostic(Strategy):
    """A third of the budget on modified NGBS, a third at random, a third between their winners.

    An answer belongs to a third by its place in the ledger. Random items are drawn from those
    on which hypotheses differ: the others add the same to every hypothesis's risk.
    """

    asks_gold = False
    _finalists_from: tuple[bytes, tuple[int, int]] | None = None

    @property
    def _budget(self) -> int:
        assert self.settings.budget is not None
        return self.settings.budget

    def choose(self, request: QueryRequest) -> int | None:
        third = self._budget // 3
        if len(self.ledger) + len(request.pending) < third:
            return self.rule.choose(request, neighbour_step=True)
        if len(self.ledger) < 2 * third:
            return pick(np.flatnonzero(request.askable), request.rng)
        deciding = np.flatnonzero(request.askable & self._where_finalists_differ())
        if len(deciding):
            return pick(deciding, request.rng)
        return self.rule.choose(request, neighbour_step=True)

    def lead(self) -> Lead:
        if len(self.ledger) < self._budget:
            return super().lead()
        misses = self._misses(slice(2 * (self._budget // 3), None))
        believed = self.posterior.p_best
        winner = min(self._finalists(), key=lambda h: (misses[h], -believed[h]))
        return Lead(winner, self.posterior.confidence_in(winner), believed)

    def _misses(self, answers: slice) -> Indices:
        cells = self.pool.cell_of[self.ledger.units[answers]]
        return self.pool.misses(cells, self.ledger.labels[answers])

    def _where_finalists_differ(self) -> Mask:
        first, second = self._finalists()
        votes = self.pool.votes
        return np.asarray(votes[:, first] != votes[:, second])[self.pool.cell_of]

    def _finalists(self) -> tuple[int, int]:
        """The winner of the first third, and the hypothesis with fewest misses in the second."""
        third = self._budget // 3
        answers = self.ledger.table[:, : 2 * third].tobytes()
        if self._finalists_from is None or self._finalists_from[0] != answers:
            early = Ledger(self.pool)
            early.load(self.ledger.names, self.ledger.table[:, :third])
            searched = self.kind.posterior(self.pool, early, self.settings)
            searched.refit(early.as_changes())
            misses = np.where(
                self.settings.prior > 0, self._misses(slice(third, 2 * third)), np.inf
            )
            ties = np.random.default_rng(self.settings.seed).random(len(misses))
            sampled = int(np.lexsort((ties, -searched.p_best, misses))[0])
            self._finalists_from = answers, (searched.leader, sampled)
        return self._finalists_from[1]
