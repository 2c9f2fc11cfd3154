"""A hypothesis's accuracy, when the truth is one of the other hypotheses."""

import numpy as np

from ulam.arrays import Floats, Indices, Votes, kernel
from ulam.search.pool import Pool
from ulam.search.posterior import Estimate

VOTES_READ = 4_000_000  # per hypothesis; a larger pool is judged on a fixed sample of its items
MIN_ITEMS = 2_000
KEPT_ENTRIES = 2_000_000


class Agreements:
    def __init__(self, pool: Pool, seed: int) -> None:
        self._votes = pool.votes
        cells, sample = pool.cell_of, max(VOTES_READ // pool.n_hypotheses, MIN_ITEMS)
        if pool.n_cells > sample:
            cells = np.random.default_rng([seed, 2]).choice(cells, sample, replace=False)
        self._cells, self._counts = np.unique(cells, return_counts=True)
        self._ranked: dict[int, tuple[Floats, Indices]] = {}

    def accuracy(self, hypotheses: Indices, p_true: Floats) -> Estimate:
        table = np.empty((3, len(hypotheses)))
        for place, hypothesis in enumerate(hypotheses.tolist()):
            table[:, place] = _summarise(*self._against_each(hypothesis), p_true)
        return Estimate(*table)

    def _against_each(self, hypothesis: int) -> tuple[Floats, Indices]:
        """Its accuracy under each possible truth, ascending, and those truths."""
        if hypothesis not in self._ranked:
            if len(self._ranked) * self._votes.shape[1] > KEPT_ENTRIES:
                self._ranked.clear()
            agreed = _agreed(self._votes, self._cells, self._counts, hypothesis)
            truths = np.argsort(agreed)
            self._ranked[hypothesis] = agreed[truths] / self._counts.sum(), truths
        return self._ranked[hypothesis]


@kernel
def _agreed(votes: Votes, cells: Indices, counts: Indices, hypothesis: int) -> Votes:
    agreed = np.zeros(votes.shape[1], np.int32)
    for place in range(len(cells)):
        row, count = votes[cells[place]], np.int32(counts[place])
        vote = row[hypothesis]
        if vote >= 0:
            for other in range(len(row)):
                agreed[other] += count * (row[other] == vote)
    return agreed


@kernel
def _summarise(accuracies: Floats, truths: Indices, p_true: Floats) -> tuple[float, float, float]:
    """The mean and the central 95 %, widened to hold the mean when one truth has nearly all."""
    mean = below = low = high = 0.0
    for place in range(len(truths)):
        if below <= 0.025:
            low = accuracies[place]
        if below < 0.975:
            high = accuracies[place]
        below += p_true[truths[place]]
        mean += p_true[truths[place]] * accuracies[place]
    mean = min(mean, 1.0)
    return mean, min(low, mean), max(high, mean)
