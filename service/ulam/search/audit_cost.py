"""What an audit is likely to cost, found by auditing simulated labels."""

from collections.abc import Callable, Iterator

import numpy as np

from ulam.arrays import Floats, Indices, Mask
from ulam.search.engine import Engine
from ulam.search.pool import Pool

SIMULATIONS = 5


def likely_answers(engine: Engine, units_needed: Callable[[Indices], Mask]) -> int:
    """The median number of further labels, over a few simulated sets of them."""
    lacking = engine.ledger.consensus().current < 0
    counts = [np.count_nonzero(units_needed(said) & lacking) for said in simulated_labels(engine)]
    return int(np.median(counts))


def simulated_labels(engine: Engine) -> Iterator[Indices]:
    """A few sets of labels for every unit, as those who count might give them."""
    pool, ledger, rng = engine.pool, engine.ledger, np.random.default_rng(engine.settings.seed)
    (labels, chance), given = engine.labels(), ledger.consensus().current
    errors = engine.annotator_errors().mean[ledger.annotators[ledger.counted]]
    error = errors.mean() if len(errors) else 0
    for _ in range(SIMULATIONS):
        truth = _simulated_truth(pool, labels, chance, rng)
        slips = (rng.random(pool.n_units) < error) * rng.integers(1, pool.n_classes, pool.n_units)
        yield np.where(given < 0, (truth + slips) % pool.n_classes, given)


def simulated_averages(engine: Engine, units: Indices) -> Iterator[Indices]:
    """The same for these units, where no label is the true one."""
    given, rng = engine.ledger.consensus().current, np.random.default_rng(engine.settings.seed)
    lacking = units[given[units] < 0]
    for _ in range(SIMULATIONS):
        labels = given.copy()
        labels[lacking] = engine.posterior.simulated(lacking, rng)
        yield labels


def _simulated_truth(
    pool: Pool, labels: Indices, chance: Floats, rng: np.random.Generator
) -> Indices:
    """Each unit's likeliest label by its chance, and otherwise some hypothesis's other vote."""
    other = (labels + rng.integers(1, pool.n_classes, pool.n_units)) % pool.n_classes
    for _ in range(8):
        votes = pool.votes[pool.cell_of, rng.integers(pool.n_hypotheses, size=pool.n_units)]
        other = np.where((votes != labels) & (votes >= 0), votes, other)
    return np.where(rng.random(pool.n_units) < chance, labels, other)
