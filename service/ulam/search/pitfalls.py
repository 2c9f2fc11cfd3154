"""What an engineer should know about a pool and its settings before starting."""

import numpy as np

from ulam.search.outputs import GradedPool
from ulam.search.pool import Pool
from ulam.search.posteriors.base import SearchSettings

ANSWERS_PER_CELL = 5  # about what it takes to part two hypotheses that differ in one cell
DOMINANT = 0.85


def pool_warnings(
    pool: Pool, settings: SearchSettings, target: str, strategy: str, annotators: int
) -> list[str]:
    if pool.n_columns == 0:
        return ["The pool has no hypotheses, so there is nothing to search."]
    if pool.n_columns == 1:
        return ["The pool has one hypothesis, so there is nothing to compare it with."]
    if pool.n_hypotheses == 1:
        return ["The hypotheses all agree on every item, so no answer can tell them apart."]
    found = []
    if merged := pool.n_columns - pool.n_hypotheses:
        found.append(f"Hypotheses that repeat an earlier one on every item were merged: {merged}.")
    if pool.n_classes == 2 and pool.abstains and pool.votes.all():
        found.append("No hypothesis ever predicts the first class. Note that -1 means abstain.")
    by_accuracy = target == "best" and not settings.by_class and not isinstance(pool, GradedPool)
    if by_accuracy and pool.commonest_share >= DOMINANT:
        found.append(
            f"One class has {pool.commonest_share:.0%} of the predictions, so accuracy rewards "
            "missing the others. If they matter, set metric to macro-f1, or to f1:CLASS."
        )
    if strategy == "gbs":
        found.append("GBS believes every answer: one mistake can rule out the best hypothesis.")
    if target == "exact" and pool.gold_misses.min() > 0:
        found.append("No hypothesis matches every gold label, so none is exactly right. Use best.")
    if target == "exact" and strategy != "gbs" and not settings.reask:
        found += _few_repeats(pool, max(annotators, 1))
    return found


def _few_repeats(pool: Pool, annotators: int) -> list[str]:
    repeats = int(np.median(pool.cell_sizes[pool.disputed])) * annotators
    if repeats >= ANSWERS_PER_CELL:
        return []
    return [
        f"The target exact outvotes mistakes by asking again, but a typical cell allows too few "
        f"repeats ({repeats}). Add annotators, or set reask if their mistakes are independent."
    ]
