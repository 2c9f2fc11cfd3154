"""Generalized binary search (Nowak 2009): split the hypotheses that no answer has ruled out."""

import math
from functools import cached_property

import numpy as np

from ulam.arrays import Floats, Mask
from ulam.search.strategies.base import Lead, Strategy
from ulam.search.strategies.pending import choose_beside_pending
from ulam.search.strategies.request import QueryRequest, unit_in
from ulam.search.theory.splitting import MARGIN, Splitter, likeliest, pick, with_rivals_in_view

CONTRADICTION = (
    "The answers contradict every hypothesis, so GBS cannot go on: one of them is wrong, or no "
    "hypothesis is exactly right. Correct the answer, or use the strategy modified-ngbs."
)
ASSUMED_NOISE = 0.2  # sets the repeats when no noise is given
ALLOWED_FAILURE = 0.05
MOST_REPEATS = 999


class Elimination(Strategy):
    asks_gold = False

    @cached_property
    def _splitter(self) -> Splitter:
        return Splitter(self.pool)

    def _weigh(self, survivors: Mask) -> Floats:
        weights = self.settings.prior * survivors
        return np.asarray(weights / weights.sum())

    def _split(self, weights: Floats, request: QueryRequest) -> int | None:
        """An item of the evenest cell, or None if the survivors agree on all that can be asked."""
        open_cells, weights = self.pool.cells_with(request.askable), with_rivals_in_view(weights)
        lopsided, _ = self._splitter.lopsidedness(weights, open_cells, request.rng)
        lopsided[lopsided > 1 - MARGIN] = np.inf
        if np.isinf(lopsided.min()):
            return None
        if len(request.pending):
            cell = choose_beside_pending(self.pool, weights, lopsided, 0.0, request)
        else:
            cell = pick(np.flatnonzero(lopsided <= lopsided.min() + MARGIN), request.rng)
        return unit_in(cell, self.pool, self.ledger.answers_on, request)


class Gbs(Elimination):
    """Figure 1a. It believes every answer.

    The last survivor is certain only if it must be exactly right and no noise was declared.
    Otherwise the search goes on to test it, until the posterior is sure or an answer rules it out.
    """

    @property
    def _noiseless(self) -> bool:
        return self.kind.realizable and self.settings.noise is None

    def _survivors(self) -> Mask:
        misses = self.pool.misses(self.pool.cell_of[self.ledger.units], self.ledger.labels)
        return np.asarray((misses + self.pool.gold_misses == 0) & (self.settings.prior > 0))

    def choose(self, request: QueryRequest) -> int | None:
        item = self._split(self._weigh(self._survivors()), request)
        if item is None and not self._noiseless:
            return self.rule.choose(request, neighbour_step=True)
        return item

    def lead(self) -> Lead:
        survivors = self._survivors()
        if not survivors.any():
            return super().lead()._replace(halted=CONTRADICTION)
        if not self._noiseless:
            return super().lead()
        weights = self._weigh(survivors)
        # No answer tells the survivors apart, however the prior ranks them.
        return Lead(likeliest(weights, self.settings.seed), 1 / int(survivors.sum()), weights)


class RepeatedGbs(Elimination):
    """GBS with each query repeated and decided by majority.

    The posterior gives the leader and the confidence. If it is not yet sure when one survivor
    is left, modified NGBS finishes the search.
    """

    @cached_property
    def _repeats(self) -> int:
        queries = max(1, math.ceil(math.log2(self.pool.n_hypotheses)))
        return repeats_for(self.settings.noise or ASSUMED_NOISE, ALLOWED_FAILURE / queries)

    def choose(self, request: QueryRequest) -> int | None:
        cells, labels, votes = self.ledger.commonest(self.pool.cell_of)
        totals = np.bincount(self.pool.cell_of[self.ledger.units])[cells]
        # If this annotator cannot be asked about a cell again, its majority so far decides it.
        open_cells = self.pool.cells_with(request.askable)
        decided = (2 * votes > self._repeats) | (totals > self._repeats) | ~open_cells[cells]
        misses = self.pool.misses(cells[decided], labels[decided]) + self.pool.gold_misses
        possible = self.settings.prior > 0
        survivors = possible & (misses == misses[possible].min())
        undecided = request.rng.permutation(np.flatnonzero(~decided))
        undecided = cells[undecided[np.argsort(-totals[undecided], kind="stable")]]
        for cell in undecided.tolist():
            if np.ptp(self.pool.votes[cell, survivors]):
                return unit_in(cell, self.pool, self.ledger.answers_on, request)
        item = self._split(self._weigh(survivors), request)
        return self.rule.choose(request, neighbour_step=True) if item is None else item


def repeats_for(noise: float, failure: float) -> int:
    """The least odd number of answers whose majority is wrong with at most this probability."""
    wrong = np.ones(1)  # the distribution of the number of wrong answers
    for repeats in range(1, MOST_REPEATS):
        wrong = np.convolve(wrong, [1 - noise, noise])
        if repeats % 2 and wrong[repeats // 2 + 1 :].sum() <= failure:
            return repeats
    return MOST_REPEATS
