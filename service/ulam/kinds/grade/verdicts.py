"""What people's verdicts say about each output, and about the people.

The noise is that of the target `best`: an output may mislead everybody, and each annotator slips
at a rate of their own.
"""

import numpy as np
import scipy

from ulam.arrays import Floats, Indices
from ulam.kinds.grade.pool import RIGHT, GradedPool
from ulam.search.ledger import Ledger
from ulam.search.noise import NoiseGrid
from ulam.search.posterior import Estimate

CERTAIN = 25.0  # the log odds that stand for a gold verdict


class Verdicts:
    """`evidence` has the log likelihood ratio of each output's verdicts, or 0 without any."""

    def __init__(self, pool: GradedPool, ledger: Ledger, stated: float | None) -> None:
        self._pool, self._stated, self._gold = pool, stated, ledger.gold
        self._rows, labels, self._annotators = ledger.table.copy()
        self._signs = np.where(labels == RIGHT, 1, -1)
        self.graded = ledger.labelled
        self._grid = NoiseGrid(2, len(ledger.names))
        self._slips, self._misleading = self._grid.expected(stated)
        self._hear()

    def _hear(self) -> None:
        pool, rate = self._pool, self._misleading
        self._said = self._signs * np.log(1 / self._slips - 1)[self._annotators]
        self._support = np.bincount(self._rows, self._said, pool.n_units).astype(float)
        reads_right = rate + (1 - 2 * rate) * scipy.special.expit(self._support[self.graded])
        self.evidence = np.zeros(pool.n_units)
        self.evidence[self.graded] = np.log(reads_right / (1 - reads_right))
        self.evidence[self._gold >= 0] = CERTAIN * (2 * self._gold[self._gold >= 0] - 1)

    def learn(self, right: Floats) -> None:
        """Estimate everyone's slips, from each output's chance of being right."""
        if self._stated is None:
            self._slips = self._grid.mean_slip(self._slip_posterior(right))
            self._hear()

    def errors(self, right: Floats) -> Estimate:
        errors = self._grid.errors(self._slip_posterior(right), self._misleading)
        return Estimate(*(each[:-1] for each in errors))

    def _slip_posterior(self, right: Floats) -> Floats:
        """Judge each verdict by everything but itself."""
        rows, rate = self._rows, self._misleading
        p = right[rows].clip(1e-9, 1 - 1e-9)
        before = scipy.special.expit(np.log(p / (1 - p)) - self.evidence[rows])
        before = np.where(self._gold[rows] < 0, before, self._gold[rows])
        reading = rate + (1 - 2 * rate) * before
        others = np.log(reading / (1 - reading)) + self._support[rows] - self._said
        agrees = scipy.special.expit(self._signs * others)
        return self._grid.slip_posterior(self._annotators, agrees, 1 - agrees)

    def next_verdict(self, rows: Indices) -> tuple[Floats, Floats]:
        """The chance that a newcomer says "right" of these outputs, if they are and if not."""
        slip, odds = self._slips[-1], np.log(1 / self._misleading - 1)
        if_right, if_wrong = (
            scipy.special.expit(self._support[rows] + sign * odds) for sign in (1, -1)
        )
        return slip + (1 - 2 * slip) * if_right, slip + (1 - 2 * slip) * if_wrong
