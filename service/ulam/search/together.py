"""Choose a cell that will still split the hypotheses once the open queries are answered."""

import numpy as np
from numpy.typing import NDArray

from ulam.search.arrays import Floats, Indices, Votes, kernel
from ulam.search.pool import Pool
from ulam.search.posterior import Turn
from ulam.search.splitting import MARGIN, pick

FUTURES = 64
CELLS = 256
HYPOTHESES = 512


def choose_beside_pending(
    pool: Pool, weights: Floats, lopsided: Floats, error: float, turn: Turn
) -> int:
    """The cell with the evenest split on average, over imagined answers to the pending items."""
    cells = _candidates(lopsided, turn.rng)
    hypotheses, weights = _thin(weights, turn.rng)
    pending = pool.votes_on(turn.pending)[:, hypotheses]
    futures = _imagine(pending, weights, error, pool.n_classes, turn.rng)
    purity = _mean_purity(pool.votes, cells, hypotheses, futures, pool.n_classes)
    return pick(cells[purity <= purity.min() + 1e-6], turn.rng)


def _candidates(lopsided: Floats, rng: np.random.Generator) -> Indices:
    """Cells drawn by how even they are now. The evenest alone would all be near-copies."""
    cells = np.flatnonzero(np.isfinite(lopsided))
    if len(cells) <= CELLS:
        return cells
    odds = (1 + MARGIN - lopsided[cells]) ** 2
    return cells[np.argpartition(rng.standard_exponential(len(cells)) / odds, CELLS)[:CELLS]]


def _spread_draws(weights: Floats, count: int, rng: np.random.Generator) -> Indices:
    """Systematic sampling: each index is drawn as nearly in proportion as `count` allows."""
    cumulative = np.cumsum(weights)
    return np.searchsorted(cumulative, (np.arange(count) + rng.random()) / count * cumulative[-1])


def _thin(weights: Floats, rng: np.random.Generator) -> tuple[Indices, Floats]:
    if len(weights) <= HYPOTHESES:
        return np.arange(len(weights)), weights
    kept, counts = np.unique(_spread_draws(weights, HYPOTHESES, rng), return_counts=True)
    return kept, counts / HYPOTHESES


def _imagine(
    pending: Votes, weights: Floats, error: float, n_classes: int, rng: np.random.Generator
) -> NDArray[np.float32]:
    """Posteriors after simulated answers to the pending items: hypotheses × futures."""
    truths = pending[:, _spread_draws(weights, FUTURES, rng)].astype(np.intp)
    slips = (rng.random(truths.shape) < error) * rng.integers(1, n_classes, truths.shape)
    answers = np.where(slips > 0, (truths + slips) % n_classes, truths)
    misses = np.zeros((len(weights), FUTURES))
    for votes, imagined in zip(pending, answers, strict=True):
        misses += votes[:, None] != imagined
    step = np.log(max(error, MARGIN) / (n_classes - 1) / (1 - error))
    logs = np.log(weights + 1e-300)[:, None] + step * misses
    # The floor keeps single-precision sums clear of subnormal numbers, which are slow.
    futures = np.exp(np.maximum(logs - logs.max(0), -30))
    return np.asarray(futures / futures.sum(0), np.float32)


@kernel
def _mean_purity(
    votes: Votes, cells: Indices, hypotheses: Indices, futures: NDArray[np.float32], n_classes: int
) -> Floats:
    """The chance that two hypotheses drawn from one future agree on the cell."""
    n_futures = futures.shape[1]
    purity = np.zeros(len(cells))
    mass = np.zeros((n_classes + 1, n_futures), np.float32)
    used = np.zeros(n_classes + 1, np.bool_)
    for place in range(len(cells)):
        row = votes[cells[place]]
        for h in range(len(hypotheses)):
            side = row[hypotheses[h]] + 1
            used[side] = True
            total, weights = mass[side], futures[h]
            for future in range(n_futures):
                total[future] += weights[future]
        for side in range(n_classes + 1):
            if used[side]:
                used[side] = False
                for future in range(n_futures):
                    purity[place] += mass[side, future] ** 2 / n_futures
                    mass[side, future] = 0.0
    return purity
