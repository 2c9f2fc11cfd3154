"""The query rule of `exact`: split the posterior."""

from ulam.kinds.exact.posterior import ExactPosterior
from ulam.search.ledger import Ledger
from ulam.search.pool import Pool
from ulam.search.strategies.pending import choose_beside_pending
from ulam.search.strategies.request import QueryRequest, unit_in
from ulam.search.theory.splitting import Splitter, with_rivals_in_view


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
            # The neighbour step costs answers, and its guarantee holds only if the noise is given.
            neighbour_step &= not self._posterior.learns_noise
            cell = self._splitter.choose(weights, open_cells, request.rng, neighbour_step)
        return unit_in(cell, self._pool, self._ledger.answers_on, request)
