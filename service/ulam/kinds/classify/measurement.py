"""The leader's score under a metric by class, measured on random draws.

The draws are stratified by its prediction, of which the pool's counts are known. The labels of the
rest are simulated from each stratum's Dirichlet posterior, which suits a class with few draws.
"""

from functools import lru_cache

import numpy as np

from ulam.arrays import Floats, Indices
from ulam.claims.measurement import Measurement, Spread
from ulam.kinds.classify.scoring import ClassAgreement
from ulam.search.metrics.base import Counts, Metric
from ulam.search.metrics.f_measure import FMeasure

MOST_CLASSES = 32  # for a mean over them: each needs its own draws
SIMULATIONS = 1000


class ClassMeasurement(Measurement):
    _scoring: ClassAgreement

    def _estimate(
        self, leader: int, labels: Indices, counted: Indices, drawn: Indices, rest: Indices
    ) -> Spread:
        pool, metric = self._scoring.pool, self._scoring.metric
        votes, n_classes = pool.votes[pool.cell_of, leader].astype(np.intp), pool.n_classes
        if metric.label is not None:
            votes, labels = 1 * (votes == metric.label), 1 * (labels == metric.label)
            metric, n_classes = FMeasure(metric.recall_weight, 1), 2
        votes %= n_classes + 1  # abstentions come last

        def table(items: Indices) -> tuple[int, ...]:
            keys = votes[items] * n_classes + labels[items]
            return tuple(np.bincount(keys, minlength=(n_classes + 1) * n_classes))

        left = tuple(np.bincount(votes[rest], minlength=n_classes + 1))
        return _simulate(metric, table(counted), table(drawn), left)


@lru_cache(8)
def _simulate(
    metric: Metric, counted: tuple[int, ...], drawn: tuple[int, ...], left: tuple[int, ...]
) -> Spread:
    """The tables have a row for each prediction, and a column for each label."""
    n_classes, rng = len(left) - 1, np.random.default_rng(0)
    # Two hits and two misses in all, as for accuracy: a lucky run must not stop it early.
    prior = 2 / n_classes * np.where(np.eye(n_classes + 1, n_classes), 1, 1 / (n_classes - 1))
    shapes = prior + np.reshape(drawn, prior.shape)
    rows = [
        rng.multinomial(n, rng.dirichlet(shape, SIMULATIONS))
        for n, shape in zip(left, shapes, strict=True)
    ]
    tables = np.transpose(rows, (0, 2, 1)) + np.reshape(counted, prior.shape)[:, :, None] * 1.0
    low, value, high = np.quantile(_scores(metric, tables), [0.025, 0.5, 0.975]).tolist()
    # Other pools from the same traffic, by the Bayesian bootstrap (Rubin 1981).
    pools = rng.gamma((tables.mean(2) + prior)[:, :, None], size=tables.shape)
    sampling = float(_scores(metric, pools).std())
    return Spread(value, (value - low) / 1.96, (high - value) / 1.96, sampling)


def _scores(metric: Metric, tables: Floats) -> Floats:
    classes = np.arange(len(tables) - 1)
    return metric.scores(Counts(tables[classes, classes], tables[:-1].sum(1), tables.sum(0)))
