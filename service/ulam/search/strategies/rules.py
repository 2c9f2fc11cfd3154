"""What "split the posterior" means under each target."""

from typing import Protocol

import numpy as np

from ulam.search.arrays import Indices
from ulam.search.ledger import Ledger
from ulam.search.pool import Pool
from ulam.search.posteriors.base import Posterior
from ulam.search.posteriors.best import constants
from ulam.search.posteriors.best.posterior import BestPosterior, Fit
from ulam.search.posteriors.best.threads import one_thread
from ulam.search.posteriors.exact import ExactPosterior
from ulam.search.posteriors.graded import GradedPosterior
from ulam.search.strategies.grading import GradingRule
from ulam.search.strategies.look_ahead import LookAhead
from ulam.search.strategies.pending import choose_beside_pending
from ulam.search.strategies.request import QueryRequest, item_in
from ulam.search.theory.splitting import Splitter, with_rivals_in_view


class QueryRule(Protocol):
    def choose(self, request: QueryRequest, neighbour_step: bool) -> int:
        """The item that NGBS asks, or modified NGBS with `neighbour_step`."""


def query_rule(pool: Pool, ledger: Ledger, posterior: Posterior) -> QueryRule:
    if isinstance(posterior, BestPosterior):
        return BestRule(ledger, posterior)
    if isinstance(posterior, GradedPosterior):
        return GradingRule(posterior)
    assert isinstance(posterior, ExactPosterior)
    return ExactRule(pool, ledger, posterior)


class ExactRule:
    """Nowak's rule as written, if the noise is given and no other query is open."""

    def __init__(self, pool: Pool, ledger: Ledger, posterior: ExactPosterior) -> None:
        self._pool, self._ledger, self._posterior = pool, ledger, posterior
        self._splitter = Splitter(pool)

    def choose(self, request: QueryRequest, neighbour_step: bool) -> int:
        open_cells = self._pool.cells_with(request.askable)
        weights = with_rivals_in_view(self._posterior.p_best)
        if len(request.pending):
            lopsided, _ = self._splitter.lopsidedness(weights, open_cells, request.rng)
            errors, shares = self._posterior.planning_errors()
            error = float(errors @ shares)
            cell = choose_beside_pending(self._pool, weights, lopsided, error, request)
        else:
            # The step costs answers, and the guarantee that it buys needs the noise given.
            neighbour_step &= not self._posterior.learns_noise
            cell = self._splitter.choose(weights, open_cells, request.rng, neighbour_step)
        return item_in(cell, self._pool, self._ledger.answers_on, request)


class BestRule:
    """Ranks the items once for each fit, however many annotators ask."""

    def __init__(self, ledger: Ledger, posterior: BestPosterior) -> None:
        self._ledger, self._posterior = ledger, posterior
        self._ranked: tuple[Fit, bool, LookAhead] | None = None

    def look_ahead(self, neighbour_step: bool) -> LookAhead:
        fit, ranked = self._posterior.fit(), self._ranked
        if ranked is None or ranked[0] is not fit or ranked[1] != neighbour_step:
            ranked = self._ranked = fit, neighbour_step, LookAhead(*fit, neighbour_step)
        return ranked[2]

    @one_thread
    def choose(self, request: QueryRequest, neighbour_step: bool) -> int:
        if self._overlap_due(request.pending):
            answered_once = request.askable & (self._ledger.answers_on == 1)
            request = request._replace(askable=answered_once) if answered_once.any() else request
        return self.look_ahead(neighbour_step).choose(request)

    def _overlap_due(self, pending: Indices) -> bool:
        """Whether a second opinion is wanted, to learn how often these people err."""
        ledger = self._ledger
        if len(ledger.names) < 2 or not self._posterior.learns_noise:
            return False
        items = int(np.count_nonzero(ledger.answers_on))
        overlap = len(ledger) - items + np.count_nonzero(ledger.answers_on[pending])
        return bool(overlap < min(items // constants.OVERLAP_EVERY, constants.ENOUGH_OVERLAP))
