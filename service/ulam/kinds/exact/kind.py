"""The kind `exact`. Its pools and its questions are those of `classify`."""

import numpy as np

from ulam.arrays import Indices, Mask
from ulam.kinds.base import Kind, Refusals
from ulam.kinds.classify.kind import Classify, signs_warning
from ulam.kinds.exact.posterior import ExactPosterior
from ulam.kinds.exact.rule import ExactRule
from ulam.schemas.choices import Target
from ulam.search.ledger import Ledger
from ulam.search.pool import Pool
from ulam.search.posterior import Posterior, SearchSettings
from ulam.search.strategies.base import QueryRule

ANSWERS_PER_CELL = 5  # about what it takes to part two hypotheses that differ in one cell
_NO_DRAWS = (
    "certify and precision need the target best: they read each item once, and exact rests on "
    "asking again"
)


class Exact(Classify):
    target: Target = "exact"
    realizable = True

    def refusals(self, strategy: str, metric: str, n_classes: int) -> Refusals:
        found = super().refusals(strategy, metric, n_classes)
        del found["guarantee"]
        found["certify"] = found["measure"] = _NO_DRAWS
        found["metrics"] = "metric needs the target best: one that is exactly right wins by any"
        found["costs"] = "costs need the target best: only one hypothesis is exactly right"
        return found

    def posterior(self, pool: Pool, ledger: Ledger, settings: SearchSettings) -> Posterior:
        return (ExactPosterior if pool.n_hypotheses else super().posterior)(pool, ledger, settings)

    def query_rule(self, pool: Pool, ledger: Ledger, posterior: Posterior) -> QueryRule:
        assert isinstance(posterior, ExactPosterior)
        return ExactRule(pool, ledger, posterior)

    def ranking_kind(self) -> Kind:
        return Classify()

    def copied(self, pool: Pool, units: Indices, labels: Indices) -> Mask:
        """No hypothesis, since a careful person does agree with the one that is right."""
        return np.zeros(pool.n_hypotheses, bool)

    def warnings(
        self, pool: Pool, settings: SearchSettings, strategy: str, annotators: int
    ) -> list[str]:
        found = signs_warning(pool)
        if pool.gold_misses.min() > 0:
            found.append(
                "No hypothesis matches every gold label, so none is exactly right. Use best."
            )
        repeats = int(np.median(pool.cell_sizes[pool.disputed])) * max(annotators, 1)
        if strategy != "gbs" and not settings.reask and repeats < ANSWERS_PER_CELL:
            found.append(
                "The target exact outvotes mistakes by asking again, but a typical cell allows too "
                f"few repeats ({repeats}). Add annotators, or set reask if their mistakes are "
                "independent."
            )
        return found
