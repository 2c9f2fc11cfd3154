"""The search as the service runs it: the public class, and what only a job needs of it."""

from ulam.search.claims.convergence import Converged, converged
from ulam.search.facade import Search
from ulam.search.ledger import Ledger
from ulam.search.posteriors.base import Estimate


class ServedSearch(Search):
    @property
    def ledger(self) -> Ledger:
        """The standing answers, to read."""
        return self._ledger

    def annotator_errors(self) -> Estimate:
        """The error rate of everyone in `ledger.names`."""
        return self._fitted().annotator_errors()

    def claim(self, goal: float, earlier: Converged | None, withdrawn: bool) -> Converged | None:
        """What may be claimed now. `withdrawn` says whether an answer was since `earlier`."""
        if self.leader is None:
            return None
        # The hypotheses' word for each other is not enough: someone has to have looked.
        looked = self._ledger.labelled.any() or self._pool.n_columns == 1
        sure = bool(looked and self.confidence >= goal)
        return converged(Converged(self.leader, len(self._ledger)), sure, earlier, withdrawn)
