"""How far a figure for the pool may be from the same figure for the traffic that it samples."""

from typing import TYPE_CHECKING

import numpy as np

from ulam.arrays import Floats, Indices
from ulam.claims.measurement import design_effect
from ulam.claims.scoring import blocks
from ulam.search.metrics.base import Counts
from ulam.search.posterior import Estimate

if TYPE_CHECKING:
    from ulam.search.engine import Engine

_MOST_UNITS = 20_000  # that are read to find a variance


def scores_on_traffic(scores: Estimate, engine: "Engine", hypotheses: Indices) -> Estimate:
    n_items, modelled = engine.pool.n_items, engine.posterior.between_items(hypotheses, 0)
    smoothed = (n_items * scores.mean + 2) / (n_items + 4)
    variance = modelled[0] if modelled else smoothed * (1 - smoothed)
    return _widened(scores, variance / n_items, lowest=0)


def gaps_on_traffic(gaps: Estimate, engine: "Engine", rivals: Indices, leader: int) -> Estimate:
    pool, groups = engine.pool, engine.population.origins.groups
    if modelled := engine.posterior.between_items(rivals, leader):
        variance = modelled[1] / pool.n_items
    else:
        units = np.arange(0, pool.n_units, 1 + pool.n_units // _MOST_UNITS)
        squares = sum(
            (_steps(engine, units[block], rivals, leader) ** 2).sum(0)
            for block in blocks(len(units), len(rivals))
        )
        variance = squares * pool.n_units / len(units) + (rivals != leader) / pool.n_items**2
    if len(np.unique(groups)) < len(groups):
        labels = engine.ledger.consensus().current
        units = np.flatnonzero(labels >= 0)
        gains = engine.population.scoring.gains(leader, rivals, units, labels[units]).astype(float)
        variance *= [design_effect(each, groups[pool.items_of(units)], groups) for each in gains.T]
    return _widened(gaps, variance, lowest=-1)


def _steps(engine: "Engine", units: Indices, rivals: Indices, leader: int) -> Floats:
    """Units × rivals: about how far one label moves the gap."""
    pool = engine.pool
    if not engine.settings.by_class:
        low, high = engine.population.scoring.bounds(leader, rivals, units)
        return np.asarray((high - low) / 2 / pool.n_items)
    counts = np.bincount(pool.votes[:, leader] + 1, pool.cell_sizes, pool.n_classes + 1)
    sizes = np.asarray(counts[1:, None], float)
    worth = np.append(engine.settings.metric.slopes(Counts(sizes, sizes, sizes)).earned, 0)
    votes = pool.votes_on(units)
    ours, theirs = votes[:, [leader]], votes[:, rivals]
    return np.asarray((ours != theirs) * np.hypot(worth[ours], worth[theirs]) / np.sqrt(2))


def _widened(estimate: Estimate, variance: Floats, lowest: int) -> Estimate:
    mean, low, high = estimate
    below, above = (np.hypot(side, 1.96 * np.sqrt(variance)) for side in (mean - low, high - mean))
    return Estimate(mean, (mean - below).clip(lowest), (mean + above).clip(max=1))
