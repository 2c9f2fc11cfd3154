"""From the labels' chances to a joint Gaussian over the hypotheses' scores on the pool.

A score is uncertain for three reasons. The weights are, which moves many labels together; each
label is, even given the weights; and people's mistakes may lean towards some hypotheses. F1,
precision and recall are approximated as linear near the current estimate (the delta method).
"""

import numpy as np

from ulam.arrays import Floats, Indices
from ulam.kinds.classify.chances import LabelChances
from ulam.kinds.classify.design import DesignRows
from ulam.kinds.classify.loops import Singles
from ulam.kinds.classify.prior import lean_variance
from ulam.search.metrics import ACCURACY
from ulam.search.metrics.base import Counts, Metric, Slopes
from ulam.search.posterior import Estimate
from ulam.search.threads import one_thread

PILOT_DRAWS = 16
EVERY = slice(None)


class JointScores:
    """The scores of all hypotheses or, with `only`, of those, which are then counted from 0."""

    def __init__(
        self,
        chances: LabelChances,
        metric: Metric,
        only: Indices | slice = EVERY,
        tied: bool = False,
    ) -> None:
        self.chances, self._weights, self._root = chances, chances.weights, chances.root
        self._hypotheses = np.arange(chances.design.pool.n_hypotheses)[only]
        self._slopes: Slopes | None = None
        self._lean = lean_variance(chances.design, chances.answers.unchecked_error())
        self._lean = self._lean.astype(np.float32)
        # `_gains` has a row for each of the root's: what that contrast does to each score.
        if metric == ACCURACY:  # whose gains are among the features
            self.mean = (chances.right[only] / chances.n_items).clip(0, 1)
            self._gains = self._root[:, chances.design.voters][:, only]
            self._unit = np.float32(1 / chances.n_items)
        else:
            hits, predicted, labelled = chances.counts
            counts = Counts(hits[:, only], predicted[:, only], labelled)
            self.mean, self._slopes = metric.scores(counts).clip(0, 1), metric.slopes(counts, tied)
            roots = [rows.root(p, scale, self.gains(rows)) for rows, p, scale in chances.spreads]
            self._gains, self._unit = np.concatenate(roots), np.float32(1)

    def gains(self, rows: DesignRows, among: Indices | slice = EVERY) -> Singles:
        """Options × hypotheses: what it adds to the score, if that option is the item's label."""
        options, pool = rows.options, rows.design.pool
        votes = pool.votes[options.cells[:, None], self._hypotheses[among]]
        voters = votes[options.owner] == options.label[:, None]
        if self._slopes is None:
            return np.ascontiguousarray(voters * self._unit, np.float32)
        earned, lost = (slope[:, among].astype(np.float32) for slope in self._slopes)
        labels, unnamed = options.label.clip(0), options.label < 0
        losses = lost[labels] * ~unnamed[:, None]
        if unnamed.any():
            owners = options.owner[unnamed]
            rest = lost.sum(0) - np.add.reduceat(losses, options.start[:-1])[owners]
            losses[unnamed] = rest / (pool.n_classes + 1 - options.counts[owners, None])
        return np.ascontiguousarray(voters * earned[labels] - losses, np.float32)

    def _contrasts(self, hypotheses: Indices, over: int | None) -> Singles:
        """Differences keep their precision where what the scores share is far larger."""
        gains = self._gains[:, hypotheses]
        if over is not None:
            gains -= self._gains[:, over, None]
        gains *= self._unit
        return gains.T

    def leads(self, hypotheses: Indices, over: int) -> tuple[Floats, Singles]:
        """The covariance of these scores minus another, and of each with the weights."""
        contrasts, weights = self._contrasts(hypotheses, over), self._weights
        slope = contrasts @ self._root
        with_weights = weights.covariance.times(slope) * weights.shrink
        covariance = (weights.shrink * with_weights + slope * self._lean) @ slope.T
        own = (contrasts @ contrasts.T).astype(float)
        return covariance + own * self.chances.label_noise, with_weights

    def levels(self, hypotheses: Indices) -> Estimate:
        return self._estimate(self.mean[hypotheses], self._contrasts(hypotheses, None), lowest=0)

    def gaps(self, hypotheses: Indices, leader: int) -> Estimate:
        mean = self.mean[leader] - self.mean[hypotheses]
        return self._estimate(mean, self._contrasts(hypotheses, leader), lowest=-1)

    @one_thread
    def _estimate(self, mean: Floats, contrasts: Singles, lowest: int) -> Estimate:
        margin = 1.96 * self._variances(contrasts) ** 0.5
        return Estimate(mean, (mean - margin).clip(lowest), (mean + margin).clip(None, 1))

    def _variances(self, contrasts: Singles) -> Floats:
        """The variance of each row's sum over the labels, by the cheaper order of products."""
        root, weights, few = self._root, self._weights, len(contrasts) < len(self._root)
        slope = contrasts @ root if few else root
        through = weights.shrink**2 * weights.covariance.times(slope) + slope * self._lean
        if not few:
            slope, through = contrasts, contrasts @ (through @ root.T)
        own = np.vecdot(contrasts, contrasts) * self.chances.label_noise
        variances: Floats = np.maximum(np.vecdot(through, slope) + own, 0, dtype=float)
        return variances

    def deviations_from(self, hypothesis: int, rng: np.random.Generator) -> Floats:
        """Roughly, the standard deviation of each score minus this one's."""
        scores = self._weights.covariance.draw(PILOT_DRAWS, rng) @ self._root.T
        moves = self._weights.shrink * scores + rng.standard_normal(scores.shape, np.float32)
        draws = moves @ self._gains * self._unit
        deviations: Floats = np.sqrt(((draws - draws[:, [hypothesis]]) ** 2).mean(0, dtype=float))
        return deviations
