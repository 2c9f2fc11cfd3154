"""How far a figure for the pool may be from the same figure for the traffic that it samples."""

from functools import lru_cache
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


class Sampling:
    """Widens an engine's intervals from the pool to the traffic."""

    def __init__(self, engine: "Engine") -> None:
        self._engine, groups = engine, engine.population.origins.groups
        self._grouped = len(np.unique(groups)) < len(groups)
        self._variances = lru_cache(4)(self._find_variances)  # which no answer changes

    def scores(self, scores: Estimate, hypotheses: Indices) -> Estimate:
        n_items = self._engine.pool.n_items
        modelled = self._engine.posterior.between_items(hypotheses, 0)
        smoothed = (n_items * scores.mean + 2) / (n_items + 4)
        variance = modelled[0] if modelled else smoothed * (1 - smoothed)
        return _widened(scores, variance / n_items, lowest=0)

    def gaps(self, gaps: Estimate, rivals: Indices, leader: int) -> Estimate:
        engine = self._engine
        if modelled := engine.posterior.between_items(rivals, leader):
            variance = modelled[1] / engine.pool.n_items
        else:
            variance = self._variances(tuple(rivals.tolist()), leader)
        if self._grouped:
            variance = variance * self._design_effects(rivals, leader)
        return _widened(gaps, variance, lowest=-1)

    def _design_effects(self, rivals: Indices, leader: int) -> list[float]:
        population, labels = self._engine.population, self._engine.ledger.consensus().current
        groups, units = population.origins.groups, np.flatnonzero(labels >= 0)
        gains = population.scoring.gains(leader, rivals, units, labels[units]).astype(float)
        labelled = groups[population.pool.items_of(units)]
        return [design_effect(each, labelled, groups) for each in gains.T]

    def _find_variances(self, listed: tuple[int, ...], leader: int) -> Floats:
        pool, rivals = self._engine.pool, np.array(listed)
        units = np.arange(0, pool.n_units, 1 + pool.n_units // _MOST_UNITS)
        squares = sum(
            (self._steps(units[block], rivals, leader) ** 2).sum(0)
            for block in blocks(len(units), len(rivals))
        )
        return np.asarray(
            squares * pool.n_units / len(units) + (rivals != leader) / pool.n_items**2
        )

    def _steps(self, units: Indices, rivals: Indices, leader: int) -> Floats:
        """Units × rivals: about how far one label moves the gap."""
        pool, settings = self._engine.pool, self._engine.settings
        if not settings.by_class:
            low, high = self._engine.population.scoring.bounds(leader, rivals, units)
            return np.asarray((high - low) / 2 / pool.n_items)
        counts = np.bincount(pool.votes[:, leader] + 1, pool.cell_sizes, pool.n_classes + 1)
        sizes = np.asarray(counts[1:, None], float)
        worth = np.append(settings.metric.slopes(Counts(sizes, sizes, sizes)).earned, 0)
        votes = pool.votes_on(units)
        ours, theirs = votes[:, [leader]], votes[:, rivals]
        return np.asarray((ours != theirs) * np.hypot(worth[ours], worth[theirs]) / np.sqrt(2))


def _widened(estimate: Estimate, variance: Floats, lowest: int) -> Estimate:
    mean, low, high = estimate
    below, above = (np.hypot(side, 1.96 * np.sqrt(variance)) for side in (mean - low, high - mean))
    return Estimate(mean, (mean - below).clip(lowest), (mean + above).clip(max=1))
