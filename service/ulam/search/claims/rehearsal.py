"""What an audit is likely to cost, found by auditing imagined labels."""

from collections.abc import Callable

import numpy as np

from ulam.search.arrays import Floats, Indices, Mask
from ulam.search.strategies import Strategy

REHEARSALS = 5


def rehearse(strategy: Strategy, draws_needed: Callable[[Indices], Mask]) -> int:
    """The median number of further labels, over a few imagined sets of them."""
    pool, ledger, posterior = strategy.pool, strategy.ledger, strategy.posterior
    rng, counts = np.random.default_rng(strategy.settings.seed), []
    labels, chance = posterior.labels()
    errors = posterior.annotator_errors().mean[ledger.annotators]
    error = errors.mean() if len(errors) else 0
    for _ in range(REHEARSALS):
        truth = _imagine(strategy, labels, chance, rng)
        slips = (rng.random(pool.n_items) < error) * rng.integers(1, pool.n_classes, pool.n_items)
        said = np.where(ledger.labelled, ledger.first, (truth + slips) % pool.n_classes)
        counts.append(np.count_nonzero(draws_needed(said) & ~ledger.labelled))
    return int(np.median(counts))


def _imagine(
    strategy: Strategy, labels: Indices, chance: Floats, rng: np.random.Generator
) -> Indices:
    """Each item's likeliest label by its chance, and otherwise some hypothesis's other vote."""
    pool = strategy.pool
    other = (labels + rng.integers(1, pool.n_classes, pool.n_items)) % pool.n_classes
    for _ in range(8):
        votes = pool.votes[pool.cell_of, rng.integers(pool.n_hypotheses, size=pool.n_items)]
        other = np.where((votes != labels) & (votes >= 0), votes, other)
    return np.where(rng.random(pool.n_items) < chance, labels, other)
