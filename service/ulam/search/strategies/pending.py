"""Choose a cell that will still split the hypotheses once the open queries are answered."""

import numpy as np
from numpy.typing import NDArray

from ulam.arrays import Floats, Indices, Votes, kernel
from ulam.search.pool import Pool
from ulam.search.strategies.request import QueryRequest
from ulam.search.theory.splitting import MARGIN, pick

FUTURES = 64
CELLS = 256
HYPOTHESES = 512
NEGLIGIBLE = 1e-15


def choose_beside_pending(
    pool: Pool, weights: Floats, lopsided: Floats, error: float, request: QueryRequest
) -> int:
    """The cell with the evenest split on average, over imagined answers to the pending units."""
    cells = _candidates(lopsided, request.rng)
    hypotheses, weights = _thin(weights, request.rng)
    pending = pool.votes_on(request.pending)[:, hypotheses]
    futures = _imagine(pending, weights, error, pool.n_classes, request.rng)
    purity = _mean_purity(pool.votes, cells, hypotheses, futures, pool.n_classes)
    return pick(cells[purity <= purity.min() + 1e-6], request.rng)


def _candidates(lopsided: Floats, rng: np.random.Generator) -> Indices:
    """Cells sampled by how evenly they split now. The evenest few would all be alike."""
    cells = np.flatnonzero(np.isfinite(lopsided))
    if len(cells) <= CELLS:
        return cells
    odds = (1 + MARGIN - lopsided[cells]) ** 2
    drawn: Indices = np.argpartition(rng.standard_exponential(len(cells)) / odds, CELLS)
    return cells[drawn[:CELLS]]


def _spread_draws(weights: Floats, count: int, rng: np.random.Generator) -> Indices:
    """Systematic sampling: each index is drawn as nearly in proportion as `count` allows."""
    order = np.lexsort((rng.random(len(weights)), weights))  # not the order of the columns
    cumulative = np.cumsum(weights[order])
    points: Floats = (np.arange(count) + rng.random()) / count * cumulative[-1]
    return order[np.searchsorted(cumulative, points)]


def _thin(weights: Floats, rng: np.random.Generator) -> tuple[Indices, Floats]:
    if len(weights) <= HYPOTHESES:
        return np.arange(len(weights)), weights
    kept, counts = np.unique(_spread_draws(weights, HYPOTHESES, rng), return_counts=True)
    return kept, counts / HYPOTHESES


def _imagine(
    pending: Votes, weights: Floats, error: float, n_classes: int, rng: np.random.Generator
) -> NDArray[np.float32]:
    """Posteriors after simulated answers to the pending units: hypotheses × futures."""
    truths = pending[:, _spread_draws(weights, FUTURES, rng)].astype(np.intp)
    slips = (rng.random(truths.shape) < error) * rng.integers(1, n_classes, truths.shape)
    answers = np.where(truths >= 0, (truths + slips) % n_classes, truths)
    misses = (pending[:, :, None] != answers.astype(pending.dtype)[:, None]).sum(0, dtype=np.int32)
    penalties = (max(error, MARGIN) / (n_classes - 1) / (1 - error)) ** np.arange(len(pending) + 1)
    futures = (weights + NEGLIGIBLE)[:, None] * penalties.take(misses - misses.min(0))
    # The floor keeps single-precision sums clear of subnormal numbers, which are slow.
    return np.asarray(futures / futures.sum(0) + NEGLIGIBLE, np.float32)


@kernel
def _mean_purity(
    votes: Votes, cells: Indices, hypotheses: Indices, futures: NDArray[np.float32], n_classes: int
) -> Floats:
    """The chance that two hypotheses drawn from one future agree on the cell."""
    purity = np.zeros(len(cells))
    mass = np.zeros((n_classes + 1, FUTURES), np.float32)
    used = np.zeros(n_classes + 1, np.bool_)
    for place in range(len(cells)):
        row = votes[cells[place]]
        for h in range(len(hypotheses)):
            side = np.uint16(row[hypotheses[h]] + 1)
            used[side] = True
            for future in range(futures.shape[1]):
                mass[side, future] += futures[h, future]
        total = 0.0
        for filled in range(n_classes + 1):
            if used[filled]:
                used[filled] = False
                for future in range(FUTURES):
                    total += mass[filled, future] * mass[filled, future]
                    mass[filled, future] = 0.0
        purity[place] = total / FUTURES
    return purity
