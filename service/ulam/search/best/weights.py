"""The posterior over the label model's weights, by expectation propagation.

Every fit starts from the prior and takes the same rounds, so it depends on the answers alone.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from ulam.search.arrays import Floats
from ulam.search.best.ballots import Ballots, Design
from ulam.search.best.crowd import Crowd
from ulam.search.best.loops import Singles

ROUNDS = 6
WIDTH = 1.5
WIDTH_WEIGHT = 3.0
WIDTH_POWER = 0.5
CONSENSUS = (3.0, 1.5)
UNVOTED = (0.0, 1.0)
BIAS = 0.3
STARS = 0.0
STAR = 1.5
STAR_SD = 0.7
DAMP = 1.0


class Spread:
    """The covariance (diag(1 / prior) + root' root)⁻¹, through the smaller of its two forms."""

    def __init__(self, prior: Floats, root: Singles) -> None:
        self.prior, self.root = prior.astype(np.float32), root
        self._few_rows = len(root) < len(prior)
        if self._few_rows:
            scaled = root * self.prior
            self._factor = _whitener(scaled @ root.T, 1.0) @ scaled
        else:
            self._factor = _whitener(root.T @ root, 1 / prior)

    def times(self, rows: Singles) -> Singles:
        product: Singles = rows @ self._factor.T @ self._factor
        return rows * self.prior - product if self._few_rows else product

    def along(self, rows: Singles) -> Floats:
        """The variance along each row."""
        white = rows @ self._factor.T
        variance: Floats = np.vecdot(white, white).astype(float)
        if self._few_rows:
            variance = (rows * rows) @ self.prior - variance
        return variance.clip(0)

    def diagonal(self) -> Floats:
        variance: Floats = (self._factor**2).sum(0, dtype=float)
        return (self.prior - variance).clip(1e-9) if self._few_rows else variance


def _whitener(gram: Singles, ridge: Floats | float) -> Singles:
    """The inverse Cholesky factor of gram + diag(ridge)."""
    if not len(gram):
        return gram
    matrix = gram.astype(float)
    matrix.flat[:: len(gram) + 1] += ridge + 1e-6 * gram.diagonal()
    lower, _ = lapack.dpotrf(matrix.T, lower=1, overwrite_a=1)
    inverse: Floats = lapack.dtrtri(lower, lower=1, overwrite_c=1)[0]
    return inverse.astype(np.float32)


class Weights(NamedTuple):
    mean: Floats
    spread: Spread
    held_out: Floats  # each answered option's chance, judged without its own item's answers
    shrink: Floats  # per answered item


def shrinkage(variance: Floats) -> Floats:
    """The factor on scores that stands in for averaging a softmax over their variance."""
    return 1 / np.sqrt(1 + np.pi / 4 * variance)


def clarity(top: Floats, hit: Floats | float, false_alarm: Floats | float) -> Floats:
    """The share of the doubt about a label that one noisy look at it removes."""
    named = top * hit + (1 - top) * false_alarm
    return (hit - false_alarm) ** 2 * top * (1 - top) / (named * (1 - named) + 1e-12)


def fit_weights(design: Design, crowd: Crowd) -> Weights:
    rows, ballots, n = crowd.rows, crowd.rows.ballots, design.n_hypotheses
    features, owner = rows.features, ballots.owner
    centre = np.concatenate([np.zeros(n), [CONSENSUS[0], UNVOTED[0]], np.zeros(design.n_biases)])
    usual = WIDTH**2 / n**WIDTH_POWER
    prior = np.concatenate(
        [np.full(n, usual), [CONSENSUS[1] ** 2, UNVOTED[1] ** 2], np.full(design.n_biases, BIAS**2)]
    )
    base = usual
    mean, spread = centre.copy(), Spread(prior, features[:0])
    force, precision = np.zeros(len(owner)), np.full(len(ballots), 1e-9)
    p = ballots.softmax(features @ mean)
    if not len(ballots):
        return Weights(mean, spread, p, precision)
    root = rows.root(p, np.sqrt(precision))
    root_start = ballots.start - np.arange(len(ballots) + 1)
    scores = (features @ mean.astype(np.float32)).astype(float)
    for step in range(ROUNDS):
        leverage = np.add.reduceat(spread.along(root), root_start[:-1])
        variance = leverage / precision / ballots.impurity(p)
        variance /= (1 - variance * precision * _stiffness(ballots, p)).clip(0.05)
        cavity = scores - variance[owner] * force
        shrink = shrinkage(variance)
        p = ballots.softmax(shrink[owner] * cavity) + 1e-9
        if step:
            crowd.learn(p)
            diagonal = spread.diagonal()[:n]
            used = (1 - diagonal / prior[:n]).sum()
            pull = (mean[:n] - centre[:n]) / prior[:n]
            curve = (1 - diagonal / prior[:n]) / prior[:n]
            base = (base**2 * (pull**2).sum() + WIDTH_WEIGHT * usual) / (
                base * curve.sum() + WIDTH_WEIGHT
            )
            if STARS:
                # message from the data to each weight: precision a, natural mean b
                a = (1 / diagonal - 1 / prior[:n]).clip(1e-9)
                b = mean[:n] / diagonal - centre[:n] / prior[:n]

                def part(m, v):
                    post = 1 / (a + 1 / v)
                    mu = post * (b + m / v)
                    return mu, post, 0.5 * (mu**2 / post - m * m / v + np.log(post / v))

                m0, v0, l0 = part(0.0, base)
                m1, v1, l1 = part(STAR, base + STAR_SD**2)
                odds = np.exp((l1 - l0).clip(-30, 30)) * STARS / n
                r = odds / (1 + odds.sum())
                m = m0 + r * (m1 - m0)
                v = v0 + r * (v1 - v0) + r * (1 - r) * (m1 - m0) ** 2
                pr = 1 / (1 / v - a).clip(1 / (base + STAR**2), 1 / base)
                prior[:n] = pr
                centre[:n] = (m * (a + 1 / pr) - b) * pr
            else:
                prior[:n] = base
        slope = shrink[owner] * (ballots.normalise(p * crowd.likelihood) - p)
        curvature = shrink**2 * _answer_clarity(ballots, p, crowd.likelihood) + 1e-6
        precision = curvature / (1 - variance * curvature * _stiffness(ballots, p))
        root = rows.root(p, np.sqrt(precision))
        spread = Spread(prior, root)
        target = cavity + variance[owner] * slope
        force = slope + precision[owner] * _apply(ballots, p, target - scores)
        gradient = force.astype(np.float32) @ features - (mean - centre) / prior
        mean = mean + spread.times(gradient.astype(np.float32))
        scores = (features @ mean.astype(np.float32)).astype(float)
        force = slope + precision[owner] * _apply(ballots, p, target - scores)
    return Weights(mean, spread, p, shrink)


def _apply(ballots: Ballots, p: Floats, values: Floats) -> Floats:
    """(diag(p) − pp') values, item by item."""
    return p * (values - ballots.sum(p * values)[ballots.owner])


def _stiffness(ballots: Ballots, p: Floats) -> Floats:
    """A typical eigenvalue of diag(p) − pp'."""
    squares = ballots.sum(p * p)
    return ((squares - 2 * ballots.sum(p * p * p) + squares**2) / (1 - squares).clip(1e-6)).clip(
        0, 0.5
    )


def _answer_clarity(ballots: Ballots, p: Floats, likelihood: Floats) -> Floats:
    hit = ballots.max(likelihood) / ballots.sum(likelihood)
    return clarity(ballots.max(p).clip(0, 1 - 1e-6), hit, (1 - hit) / (ballots.counts - 1))
