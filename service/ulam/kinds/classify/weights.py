"""The posterior over the label model's weights, by expectation propagation (Minka 2001).

Each round judges every answered item without its own answers (the cavity), learns the annotators'
noise and the prior's widths from that, and replaces the item by a Gaussian pull on its scores.
Every fit starts from the prior and takes the same rounds, so it depends on the answers alone.
"""

from typing import NamedTuple

import numpy as np

from ulam.arrays import Floats
from ulam.kinds.classify.answers import AnswerModel
from ulam.kinds.classify.covariance import Covariance
from ulam.kinds.classify.loops import Singles
from ulam.kinds.classify.options import Options
from ulam.kinds.classify.prior import Prior
from ulam.search.noise import clarity

ROUNDS = 4
ROWS_PER_WEIGHT = 6  # the curvature is summed over a sample of this size
FEWEST_ROWS = 600


class Weights(NamedTuple):
    mean: Floats
    covariance: Covariance
    shrink: float  # see `shrinkage`
    held_out: Floats  # each answered option's chance, judged without its own item's answers


def shrinkage(variance: float) -> float:
    """The factor on scores that stands in for averaging over their variance (MacKay 1992)."""
    return float((1 + np.pi / 4 * variance) ** -0.5)


def fit_weights(answers: AnswerModel) -> Weights:
    """Fit the weights to the answers, and leave those with their noise learned.

    People are told apart only in the last round. Otherwise whoever is believed a little more would
    move the weights their way, be believed more for it, and soon be the only one who counts.
    """
    rows, options, prior = answers.rows, answers.rows.options, Prior(answers.rows.design)
    features, variance = rows.features, prior.score_variance()
    mean, covariance = prior.mean.copy(), Covariance(prior.variance, features[:0])
    cavity = scores = (features @ mean.astype(np.float32)).astype(float)
    most_rows = max(FEWEST_ROWS, ROWS_PER_WEIGHT * len(mean))
    moved = np.zeros(len(scores), np.float32)
    for later in range(ROUNDS if len(options) else 0):
        p = options.softmax(shrinkage(variance) * cavity)
        if later:
            answers.learn(p, by_person=later == ROUNDS - 1)
        sites = _Sites(options, p, answers.likelihood, cavity, variance)
        sample = options.thin(sites.size, most_rows)
        covariance = Covariance(prior.variance, rows.root(sites.midway, sites.precision * sample))
        gradient = sites.pull(scores).astype(np.float32) @ features
        step = covariance.times(
            gradient - ((mean - prior.mean) / prior.variance).astype(np.float32)
        )
        step *= _without_swinging_back(options, features @ step, moved)
        moved = features @ step
        mean, scores = mean + step, scores + moved
        marginals = covariance.diagonal()
        latest = sites.cavity_variance((1 - marginals / prior.variance).sum(), variance)
        cavity = scores - latest * sites.pull(scores)
        # Damped: where many answers agree, whole steps swing between certainty and none.
        variance = (variance * latest) ** 0.5
        if later < ROUNDS - 1:
            prior.adapt(mean, marginals)
    shrink = shrinkage(variance)
    return Weights(mean, covariance, shrink, options.softmax(shrink * cavity))


def _without_swinging_back(options: Options, move: Singles, last: Singles) -> float:
    """The part of a move to take, so that it undoes at most half of the last one.

    Many answers that agree more than their noise allows make a step overshoot, to where they say
    nothing and the prior pulls all the way back.
    """
    before = last - (options.sum(last.astype(float)) / options.counts)[options.owner]
    undone = float(-move @ before / (before @ before + 1e-9))
    return 0.5 / max(undone, 0.5)


class _Sites:
    """For each item, a Gaussian in its scores that moves the cavity as its answers do.

    Its precision is a multiple of diag(p) − pp'. All items share one cavity variance, which
    predicts as well as one each and saves the costliest step.
    """

    def __init__(
        self, options: Options, p: Floats, likelihood: Floats, cavity: Floats, variance: float
    ) -> None:
        self._options, shrink = options, shrinkage(variance)
        move = options.normalise(p * likelihood) - p
        self._slope = shrink * move
        # Taken at p itself, the curvature is nil where an answer surprises, and the step explodes.
        p = self.midway = p + move / 4
        impurity = options.impurity(p)
        self._target = cavity + variance * self._slope
        hit = options.max(likelihood) / options.sum(likelihood)
        false_alarm = (1 - hit) / np.maximum(options.counts - 1, 1)
        curvature = shrink**2 * clarity(options.max(p), hit, false_alarm) + 1e-6
        squares = 1 - impurity
        # A typical eigenvalue of diag(p) − pp'.
        self._stiffness = np.minimum(
            (squares - 2 * options.dot(p * p, p) + squares**2) / impurity, 0.5
        )
        self.precision = curvature / (1 - variance * curvature * self._stiffness)
        self.size = self.precision * impurity
        self._firmness = p * self.precision[options.owner]

    def pull(self, scores: Floats) -> Floats:
        """The slope of the log sites at these scores."""
        gap = self._target - scores
        gap -= self._options.dot(self.midway, gap)[self._options.owner]
        return self._slope + self._firmness * gap

    def cavity_variance(self, measured_weights: float, before: float) -> float:
        """A score's variance without its own site, from how many weights the sites pin down."""
        total = self.size.sum()
        if total < 1e-2:  # too little was learned to measure
            return before
        variance = measured_weights / total
        grip = self.size @ (self.precision * self._stiffness) / total
        return float(variance / max(1 - variance * grip, 0.05))
