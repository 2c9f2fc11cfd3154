"""One model's estimate of how many right outputs each hypothesis has, as a joint normal.

The uncertainty has two parts. That of the weights is common to all items. That of each item's
outputs, given the weights, is reduced only by verdicts on that item.
"""

from functools import cached_property

import numpy as np

from ulam.arrays import Floats, Indices, Mask
from ulam.kinds.grade.features import Block, Features
from ulam.kinds.grade.peers import pull, shrinkage
from ulam.kinds.grade.weights import FittedModel

# The sample has about this many outputs. It has more if that would be too few items, up to a limit.
SAMPLE_OUTPUTS, FEWEST_ITEMS, MOST_OUTPUTS = 12_000, 500, 50_000


class ItemSample:
    """Every item that has a verdict, and a random sample of the others if they are many."""

    def __init__(self, features: Features, graded: Mask, order: Indices) -> None:
        pool = features.pool
        seen = np.zeros(pool.n_items, bool)
        seen[pool.item_of[graded]] = True
        others = order[~seen[order]]
        usual, most = (n * pool.n_items // pool.n_units for n in (SAMPLE_OUTPUTS, MOST_OUTPUTS))
        size = min(max(FEWEST_ITEMS, usual), most)
        taken = seen.copy()
        taken[others[:size]] = True
        self.block: Block = features.of_items(taken)
        self.weights = np.where(seen[self.block.items], 1.0, max(len(others) / size, 1))


class Scores:
    """`mean` and `covariance` are per hypothesis, in items. `right` is per output of the pool."""

    def __init__(
        self, whole: Block, sample: ItemSample, fit: FittedModel, evidence: Floats
    ) -> None:
        self._given = sample, fit
        block, weights, model = sample.block, sample.weights, fit.model
        x, authors, item_weights = block.x, block.authors, weights[block.start[:-1]]
        self._block, self._sign, self._uncertainty = block, model.sign, fit.covariance
        scores, kept = model.moderated(block, fit.weights, fit.covariance)
        right, self._tie, slope, drawn = model.chances(block, scores, evidence[block.rows])
        self._own = (right * (1 - right) - model.sign * self._tie**2).clip(0)
        self._slope, self._pulled = slope * kept, x.sums(drawn * kept, block.start)
        self._tied = authors.sums(self._tie, block.start)

        tied = self._tied.T * item_weights
        self._gradient = authors.cross(self._slope * weights, x) + tied @ self._pulled
        self.covariance: Floats = (
            self._gradient @ fit.covariance @ self._gradient.T
            + authors.cross(self._own * weights, authors)
            + model.sign * tied @ self._tied
        )
        self.right, self.mean = np.zeros(len(evidence)), authors.total(right * weights)
        if block is not whole:  # every item counts, and the sample corrects for the moderation
            plain = model.ungraded(whole, whole.x.dot(fit.weights))  # the graded are in the sample
            self.right[whole.rows] = plain
            self.mean += whole.authors.total(plain) - authors.total(
                self.right[block.rows] * weights
            )
        self.right[block.rows] = right
        self._gain = np.eye(len(self.mean))

        # The part of an output's variance that a verdict on another output of its item cancels.
        self.shared: Floats = self._tie**2 * (model.sign > 0)

    def shrink(self, written: Floats, tolerance: float) -> None:
        """Apply the prior of similar quality. `written` counts each hypothesis's outputs."""
        self._gain = shrinkage(self.mean, self.covariance, written, tolerance)
        self.mean, self.covariance = self._gain @ self.mean, self._gain @ self.covariance

    @cached_property
    def blind(self) -> "Scores":
        """The same weights, but with each item treated as if it had no verdicts."""
        sample, fit = self._given  # only the sample's figures are read
        blind = Scores(sample.block, sample, fit, np.zeros(len(self.right)))
        blind._gain = self._gain
        return blind

    def weights_move(self, written: Floats, tolerance: float) -> Floats:
        """How the weights would be expected to change, if the scores were shrunk."""
        surprise = -pull(self.mean, self.covariance, written, tolerance) @ self.mean
        return np.asarray(self._uncertainty @ (surprise @ self._gradient))

    def shift(self, move: Floats) -> None:
        """Move the scores as they would move if the weights changed by this much."""
        self.mean = self.mean + self._gradient @ move

    def with_contrasts(self, contrasts: Floats) -> Floats:
        """The covariance of each sampled output's being right with these sums of the scores."""
        block, contrasts = self._block, self._gain.T @ contrasts
        covariance = self._through_weights(self._gradient.T @ contrasts, self._tied @ contrasts)
        return np.asarray(covariance + self._own[:, None] * block.authors.times(contrasts))

    def with_outputs(self, places: Indices) -> Floats:
        """The covariance of each sampled output with these outputs of the sample."""
        block, each = self._block, np.arange(len(places))
        gradients = block.x.take(places).sums(self._slope[places], np.append(each, len(each)))
        gradients += self._tie[places, None] * self._pulled[block.owner[places]]
        ties = np.zeros((len(self._tied), len(places)))
        ties[block.owner[places], each] = self._tie[places]
        return self._through_weights(gradients.T, ties)

    def _through_weights(self, gradients: Floats, ties: Floats) -> Floats:
        """The covariance with sums that have these gradients, and these ties to each item."""
        moves = self._uncertainty @ gradients
        by_item = self._pulled @ moves + self._sign * ties
        covariance = self._block.x.times(moves)
        covariance *= self._slope[:, None]
        covariance += self._tie[:, None] * by_item[self._block.owner]
        return covariance
