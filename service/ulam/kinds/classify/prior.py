"""The prior on the label model's weights, whose widths are learned along with them."""

import numpy as np

from ulam.arrays import Floats
from ulam.kinds.classify import constants
from ulam.kinds.classify.design import Design


class Prior:
    """Independent Gaussians, one for each column of the design."""

    def __init__(self, design: Design) -> None:
        self._design = design
        width = constants.VOTER_WIDTH * design.if_weak(constants.WEAK_VOTERS)
        self._usual = self._voter_variance = width**2 / design.pool.n_hypotheses**0.5
        of_mean, of_width = map(design.if_weak, constants.WEAK_CONSENSUS)
        self._usual_local = design.between(constants.LANDMARK_WIDTH) ** 2
        self.mean, self.variance = np.zeros(design.width), np.empty(design.width)
        self.mean[design.consensus] = of_mean * constants.CONSENSUS[0]
        self.variance[design.voters] = self._usual
        self.variance[design.landmarks] = self._usual_local
        bias = constants.RARE_BIAS_WIDTH if design.settings.by_class else constants.BIAS_WIDTH
        self.variance[design.biases] = bias**2
        self.mean[design.stated] = constants.STATED[0]
        self.variance[design.stated] = constants.STATED[1] ** 2
        self.variance[design.consensus] = (of_width * constants.CONSENSUS[1]) ** 2
        self.variance[design.unvoted] = constants.UNVOTED_WIDTH**2
        novelty = design.machine_votes.novelty
        self.mean[design.machines] = (constants.MACHINE[0] + np.log(design.wrong_options)) * novelty
        self.variance[design.machines] = constants.MACHINE[1] ** 2 * novelty + 1e-4

    def score_variance(self) -> float:
        """About how much one option's score varies."""
        return float(self.variance[self._design.voters].sum() / 2 + self._usual_local / 2)

    def adapt(self, mean: Floats, variance: Floats) -> None:
        """Move towards the prior that best explains a posterior with these marginals."""
        voters, landmarks = self._design.voters, self._design.landmarks
        pull = (mean - self.mean) / self.variance
        curvature = (1 - variance / self.variance) / self.variance
        # What the answers alone say of each voter's weight, in natural parameters.
        precision = np.maximum(1 / variance - 1 / self.variance, 1e-9)[voters]
        shift = (mean / variance - self.mean / self.variance)[voters]
        self.variance[landmarks] = _reestimate(
            self.variance[landmarks], pull[landmarks], curvature[landmarks], self._usual_local
        )
        self._voter_variance = _reestimate(
            self._voter_variance, pull[voters], curvature[voters], self._usual
        )
        self.mean[voters], self.variance[voters] = _with_star(
            precision, shift, self._voter_variance
        )


def lean_variance(design: Design, error: float) -> Floats:
    """The variance between the weights that predict the answers and those that predict the truth.

    People favour some classes, and share blind spots with some hypotheses. No number of answers
    reveals either.
    """
    variance, shared = np.zeros(design.width), error * min(error, constants.MOST_SHARED_AT)
    variance[design.voters] = (constants.VOTER_LEAN * shared) ** 2 / design.pool.n_hypotheses**0.5
    variance[design.biases] = (constants.CLASS_LEAN * shared) ** 2
    return variance


def _reestimate(variance: Floats | float, pull: Floats, curvature: Floats, usual: float) -> float:
    """The evidence update (MacKay 1992) of the variance that a group of weights shares."""
    squares, measured = ((variance * pull) ** 2).sum(), (variance * curvature).sum()
    return float(
        (squares + constants.WIDTH_EVIDENCE * usual) / (measured + constants.WIDTH_EVIDENCE)
    )


def _with_star(precision: Floats, shift: Floats, variance: float) -> tuple[Floats, Floats]:
    """Gaussians that act like this prior: at even odds, one of the hypotheses is a star."""
    means = np.array([[0], [constants.STAR[0]]])
    variances = np.array([[variance], [variance + constants.STAR[1] ** 2]])
    after_variance = 1 / (precision + 1 / variances)
    after_mean = after_variance * (shift + means / variances)
    evidence = after_mean**2 / after_variance - means**2 / variances
    evidence += np.log(after_variance / variances)
    odds = np.exp(np.minimum((evidence[1] - evidence[0]) / 2, 30)) / len(shift)
    star, jump = odds / (1 + odds.sum()), after_mean[1] - after_mean[0]
    mixed_mean = after_mean[0] + star * jump
    mixed_variance = (1 - star) * (after_variance[0] + star * jump**2) + star * after_variance[1]
    matched = 1 / (1 / mixed_variance - precision).clip(
        1 / (variance + constants.STAR[0] ** 2), 1 / variance
    )
    return (mixed_mean * (precision + 1 / matched) - shift) * matched, matched
