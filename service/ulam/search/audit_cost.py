"""What an audit is likely to cost, found by auditing simulated labels."""

from collections.abc import Callable

import numpy as np

from ulam.arrays import Floats, Indices, Mask
from ulam.search.engine import Engine
from ulam.search.pool import Pool

SIMULATIONS = 5


def likely_answers(engine: Engine, units_needed: Callable[[Indices], Mask]) -> int:
    """The median number of further labels, over a few simulated sets of them."""
    pool, ledger, posterior = engine.pool, engine.ledger, engine.posterior
    rng, counts = np.random.default_rng(engine.settings.seed), []
    labels, chance = posterior.labels()
    errors = posterior.annotator_errors().mean[ledger.annotators]
    error = errors.mean() if len(errors) else 0
    for _ in range(SIMULATIONS):
        truth = _simulated_truth(pool, labels, chance, rng)
        slips = (rng.random(pool.n_units) < error) * rng.integers(1, pool.n_classes, pool.n_units)
        said = np.where(ledger.labelled, ledger.first, (truth + slips) % pool.n_classes)
        counts.append(np.count_nonzero(units_needed(said) & ~ledger.labelled))
    return int(np.median(counts))


def _simulated_truth(
    pool: Pool, labels: Indices, chance: Floats, rng: np.random.Generator
) -> Indices:
    """Each unit's likeliest label by its chance, and otherwise some hypothesis's other vote."""
    other = (labels + rng.integers(1, pool.n_classes, pool.n_units)) % pool.n_classes
    for _ in range(8):
        votes = pool.votes[pool.cell_of, rng.integers(pool.n_hypotheses, size=pool.n_units)]
        other = np.where((votes != labels) & (votes >= 0), votes, other)
    return np.where(rng.random(pool.n_units) < chance, labels, other)
