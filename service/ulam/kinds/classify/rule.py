"""The query rule of `classify`: look ahead, and now and then ask for a second opinion."""

import numpy as np

from ulam.arrays import Indices
from ulam.kinds.classify import constants
from ulam.kinds.classify.look_ahead import LookAhead
from ulam.kinds.classify.posterior import BestPosterior, Fit
from ulam.search.ledger import Ledger
from ulam.search.strategies.request import QueryRequest
from ulam.search.threads import one_thread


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
