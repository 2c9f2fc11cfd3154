"""Three models of which of an item's outputs are right, weighted by how they predict verdicts.

Each gives every output a chance of being right, from two terms in log odds: `scores`, a weighted
sum of the output's features, and `evidence`, which comes from its verdicts.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, NamedTuple, Protocol

import numpy as np

from ulam.arrays import Floats, Indices, Mask, kernel, vector_kernel
from ulam.kinds.grade.features import Block, WeightPrior

_EASE = np.linspace(-2.4, 2.4, 9)  # a standard normal, on a grid
_EASE_CHANCES = np.exp(-(_EASE**2) / 2) / np.exp(-(_EASE**2) / 2).sum()


class Chances(NamedTuple):
    """Per output. Two outputs u and v of one item have the covariance sign × tie[u] × tie[v].

    The derivative of right[u] in the score of v is tie[u] × pull[v], plus slope[u] if u is v.
    """

    right: Floats
    tie: Floats
    slope: Floats
    pull: Floats


class Likelihood(NamedTuple):
    """The verdicts' log likelihood, with its gradient and Fisher information in the weights."""

    log: float
    gradient: Floats
    information: Floats


class ItemModel(Protocol):
    sign: ClassVar[int]
    ranks_by_agreement: ClassVar[bool]

    @property
    def prior(self) -> WeightPrior: ...

    def chances(self, block: Block, scores: Floats, evidence: Floats) -> Chances: ...

    def ungraded(self, block: Block, scores: Floats) -> Floats:
        """Each output's chance without any verdict. It is quick enough for a whole pool."""

    def likelihood(self, block: Block, weights: Floats, evidence: Floats) -> Likelihood: ...

    def relevant(self, block: Block, graded: Mask) -> Block:
        """The outputs that the likelihood reads."""

    def moderated(self, block: Block, weights: Floats, covariance: Floats) -> tuple[Floats, Floats]:
        """The scores, shrunk to allow for the weights' uncertainty, and the shrinking factor."""


@dataclass(frozen=True)
class OneRight:
    """At most one output is right, as with a number or a choice: a conditional logit.

    Wrong outputs scatter, so agreement is strong evidence. "None of them" has the score 0.
    """

    sign: ClassVar[int] = -1
    ranks_by_agreement: ClassVar[bool] = True
    prior: ClassVar[WeightPrior] = WeightPrior(
        level=(-1.5, 1.5),
        authors=(1.5, 1.0),
        share=(2.0, 2.0),
        harmony=(0.0, 2.0),
        conformity=(0.5, 0.5),
        skill=(0.0, 1.2),
        machine=(1.0, 1.0),
    )

    def chances(self, block: Block, scores: Floats, evidence: Floats) -> Chances:
        right, _ = _softmax(block, scores + evidence)
        return Chances(right, right, right, -right)

    def ungraded(self, block: Block, scores: Floats) -> Floats:
        return _softmax(block, scores)[0]

    def likelihood(self, block: Block, weights: Floats, evidence: Floats) -> Likelihood:
        x, scores = block.x, block.x.dot(weights)
        before, log_before = _softmax(block, scores)
        after, log_after = _softmax(block, scores + evidence)
        clarity = np.tanh(evidence / 2) ** 2
        informative = before**2 * clarity / (0.25 - clarity * (before - 0.5) ** 2 + 1e-9)
        # The sum of informative × (x − centre)², multiplied out so that x stays sparse.
        centres = x.sums(before, block.start)
        mixed = centres.T @ (
            x.sums(informative, block.start) - block.sum(informative)[:, None] / 2 * centres
        )
        information = x.cross(informative, x) - mixed - mixed.T
        return Likelihood(log_after - log_before, x.total(after - before), information)

    def relevant(self, block: Block, graded: Mask) -> Block:
        return block

    def moderated(self, block: Block, weights: Floats, covariance: Floats) -> tuple[Floats, Floats]:
        x, owner, scores = block.x, block.owner, block.x.dot(weights)
        centres = x.sums(_softmax(block, scores)[0], block.start)
        moved, centre = centres @ covariance, centres @ weights
        variance = np.vecdot(moved, centres)
        kept = _moderation(x.quadratic(covariance) - 2 * x.dot(moved, owner) + variance[owner])
        return (scores - centre[owner]) * kept + (centre * _moderation(variance))[owner], kept


@dataclass(frozen=True)
class ManyRight:
    """Any number may be right, as with prose: a Rasch model, with each item's ease summed out."""

    spread: float  # the standard deviation of the items' ease, in log odds
    sign: ClassVar[int] = 1
    ranks_by_agreement: ClassVar[bool] = False

    @cached_property
    def prior(self) -> WeightPrior:
        usual = WeightPrior(
            level=(0.0, 1.2),
            authors=(0.4, 0.5),
            share=(0.5, 1.5),
            harmony=(0.0, 1.5),
            conformity=(0.0, 0.2),
            skill=(0.0, 0.8),
            machine=(1.0, 0.8),
        )
        # The prior is stated for an average item, and rescaled so that it suits any spread.
        return WeightPrior(
            *((mean * self._flattening, width * self._flattening) for mean, width in usual)
        )

    @property
    def _flattening(self) -> float:
        return float(np.sqrt(1 + np.pi / 8 * self.spread**2))

    def _sum_out(self, block: Block, scores: Floats, evidence: Floats) -> tuple[float, Floats]:
        odds = np.exp(scores.clip(-30, 30)), np.exp(evidence), np.exp(self.spread * _EASE)
        return _over_ease(block.start, *odds)

    def chances(self, block: Block, scores: Floats, evidence: Floats) -> Chances:
        return Chances(*self._sum_out(block, scores, evidence)[1][:4])

    def ungraded(self, block: Block, scores: Floats) -> Floats:
        return _mean_over_ease(np.exp(-scores.clip(-30, 30)), np.exp(self.spread * _EASE))

    def likelihood(self, block: Block, weights: Floats, evidence: Floats) -> Likelihood:
        x = block.x
        log, (*_, surprise, informative) = self._sum_out(block, x.dot(weights), evidence)
        # The item's ease may explain what its outputs share, which says less about the weights.
        shared, total = x.sums(informative, block.start), block.sum(informative) + self.spread**-2
        return Likelihood(
            log, x.total(surprise), x.cross(informative, x) - shared.T / total @ shared
        )

    def relevant(self, block: Block, graded: Mask) -> Block:
        return block.where(graded[block.rows])

    def moderated(self, block: Block, weights: Floats, covariance: Floats) -> tuple[Floats, Floats]:
        kept = _moderation(block.x.quadratic(covariance) / self._flattening**2)
        return block.x.dot(weights) * kept, kept


MODELS: tuple[ItemModel, ...] = OneRight(), ManyRight(0.8), ManyRight(2.2)


def _moderation(variances: Floats) -> Floats:
    """MacKay's (1992) factor, which approximates a logistic's mean over a normal score."""
    return np.asarray((1 + np.pi / 8 * variances) ** -0.5)


def _softmax(block: Block, scores: Floats) -> tuple[Floats, float]:
    odds = np.exp(scores.clip(-200, 200))
    total = 1 + block.sum(odds)
    return odds / total[block.owner], float(np.log(total).sum())


@vector_kernel
def _mean_over_ease(odds_against: Floats, ease: Floats) -> Floats:
    right = np.zeros(len(odds_against))
    for start in range(0, len(right), 1024):  # so that the nine passes stay in the cache
        some, against = right[start : start + 1024], odds_against[start : start + 1024]
        for k in range(len(ease)):
            share, odds = _EASE_CHANCES[k] * ease[k], ease[k]
            for u in range(len(some)):
                some[u] += share / (odds + against[u])
    return right


@kernel
def _over_ease(start: Indices, odds: Floats, ratios: Floats, ease: Floats) -> tuple[float, Floats]:
    """The log likelihood, and six rows: those of `Chances`, then its gradient and information."""
    log, out = 0.0, np.zeros((6, len(odds)))
    chance, centred = np.empty(len(ease)), np.empty(len(ease))
    for item in range(len(start) - 1):
        chance[:] = _EASE_CHANCES
        for u in range(start[item], start[item + 1]):
            if ratios[u] != 1:
                for k in range(len(ease)):
                    chance[k] *= (1 + odds[u] * ease[k] * ratios[u]) / (1 + odds[u] * ease[k])
                log += np.log(chance.sum())
                chance /= chance.sum()
        mean = square = 0.0
        for k in range(len(ease)):
            mean, square = mean + chance[k] * _EASE[k], square + chance[k] * _EASE[k] ** 2
        deviation = np.sqrt(max(square - mean**2, 1e-12))
        for k in range(len(ease)):
            centred[k] = chance[k] * (_EASE[k] - mean) / deviation
        for u in range(start[item], start[item + 1]):
            clarity = ((ratios[u] - 1) / (ratios[u] + 1)) ** 2
            for k in range(len(ease)):
                after = before = odds[u] * ease[k] / (1 + odds[u] * ease[k])
                if clarity:
                    after = before * ratios[u] / (1 - before + before * ratios[u])
                    variance = 0.25 - clarity * (before - 0.5) ** 2 + 1e-9
                    out[3, u] += centred[k] * (after - before)
                    out[4, u] += chance[k] * (after - before)
                    out[5, u] += chance[k] * (before * (1 - before)) ** 2 * clarity / variance
                out[0, u] += chance[k] * after
                out[1, u] += centred[k] * after
                out[2, u] += chance[k] * after * (1 - after)
    return log, out
