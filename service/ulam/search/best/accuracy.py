"""From the weights' posterior to a joint Gaussian over the hypotheses' accuracies on the pool."""

import numpy as np
from scipy.linalg import lapack

from ulam.search.arrays import Floats, Indices
from ulam.search.best.ballots import Design, Rows
from ulam.search.best.crowd import Crowd
from ulam.search.best.weights import Weights, shrinkage

SWEEP_WORK = 20_000_000
ROOT_ROWS = 1024
PROBES = 64
FINALISTS = 128
DRAWS = 1000
PILOT_DRAWS = 16
INFLATE = 1.0


class Survey:
    """What stays fixed between refits: the order in which items are sampled, and the draws."""

    def __init__(self, design: Design, seed: int) -> None:
        rng = np.random.default_rng([seed, 1])
        self.design, self.n_items = design, len(design.cell_of)
        self.order = rng.permutation(self.n_items)
        work = design.ballots.counts[design.cell_of].mean() * (design.n_hypotheses + 200)
        self.limit = int(SWEEP_WORK / work)
        half = rng.standard_normal((min(design.n_hypotheses, FINALISTS), DRAWS // 2), np.float32)
        self.normals = np.hstack([half, -half])
        self.seed = seed

    def unanswered(self, answered: Indices) -> tuple[Rows, float]:
        """The items without a label, or a sample of them, and how many each stands for."""
        left = np.ones(self.n_items, bool)
        left[answered] = False
        count = self.n_items - len(answered)
        if count <= self.limit:
            return self.design.of(np.flatnonzero(left)), 1.0
        head = self.order[: self.limit + len(answered)]
        return self.design.of(np.sort(head[left[head]][: self.limit])), count / self.limit


class Accuracies:
    def __init__(self, survey: Survey, crowd: Crowd, weights: Weights) -> None:
        self.survey, self.weights, self.crowd = survey, weights, crowd
        self.n_hypotheses = survey.design.n_hypotheses
        self.open, self.stands_for = survey.unanswered(crowd.rows.items)
        scores = self.open.scores(weights.mean)
        self.shrink = self._typical_shrink(scores)
        self.p_open = self.open.ballots.softmax(self.shrink * scores)
        self.p_answered = crowd.rows.ballots.normalise(weights.held_out * crowd.likelihood)
        right = self.stands_for * self.open.ballots.credit(self.p_open)
        self.mean = (right + crowd.rows.ballots.credit(self.p_answered)) / survey.n_items
        self.root = self._root()

    def _typical_shrink(self, scores: Floats) -> float:
        ballots = self.open.ballots
        if not len(ballots):
            return 1.0
        p = ballots.softmax(0.7 * scores)
        places, share = _thin(ballots.impurity(p), PROBES)
        rows = self.survey.design.of(self.open.items[places])
        p = p[ballots.take(places)[1]]
        variance = self.weights.spread.along(rows.root(p, np.sqrt(share))).sum()
        return float(shrinkage(variance / (share @ rows.ballots.impurity(p))))

    def _root(self):
        """Rows R such that R'R sums the covariance of each item's features under its label."""
        parts = []
        for rows, p, count in (
            (self.open, self.p_open, self.stands_for),
            (self.crowd.rows, self.p_answered, 1.0),
        ):
            ballots = rows.ballots
            most = ROOT_ROWS * len(ballots) // max(len(p) - len(ballots), 1)
            places, share = _thin(ballots.impurity(p), most)
            if len(places) < len(ballots):
                rows, p = rows.design.of(rows.items[places]), p[ballots.take(places)[1]]
            parts.append(rows.root(p, np.sqrt(share * count)))
        return np.concatenate(parts)

    def moments(self, hypotheses: Indices):
        """The covariance of these accuracies, and of each with the weights."""
        slope = self.root.take(hypotheses, axis=1).T @ self.root / np.float32(self.survey.n_items)
        with_weights = self.weights.spread.times(slope) * np.float32(self.shrink)
        covariance = self.shrink * (with_weights @ slope.T).astype(float)
        covariance += slope[:, hypotheses] / self.survey.n_items
        return covariance * INFLATE, with_weights

    def finalists(self, leader: int) -> Indices:
        if self.n_hypotheses <= FINALISTS:
            return np.arange(self.n_hypotheses)
        rng, spread = np.random.default_rng([self.survey.seed, 2]), self.weights.spread
        weights = rng.standard_normal((PILOT_DRAWS, len(spread.prior)), np.float32)
        labels = rng.standard_normal((PILOT_DRAWS, len(self.root)), np.float32)
        answers = rng.standard_normal((PILOT_DRAWS, len(spread.root)), np.float32)
        weights = spread.times(weights / np.sqrt(spread.prior) + answers @ spread.root)
        draws = (self.shrink * weights @ self.root.T + labels) @ self.root[:, : self.n_hypotheses]
        deviation = np.sqrt(((draws - draws[:, [leader]]) ** 2).mean(0)) + 1e-9
        behind = (self.mean[leader] - self.mean) / deviation
        behind[leader] = -np.inf
        return np.sort(np.argpartition(behind, FINALISTS)[:FINALISTS])


class Race:
    """Joint draws of the finalists' accuracies."""

    def __init__(self, accuracies: Accuracies, prior: Floats) -> None:
        self.finalists = finalists = accuracies.finalists(int(accuracies.mean.argmax()))
        self.covariance, self.with_weights = accuracies.moments(finalists)
        self.mean = accuracies.mean[finalists]
        jitter = 1e-12 + 1e-5 * self.covariance.diagonal().max()
        lower, _ = lapack.dpotrf(self.covariance + jitter * np.eye(len(finalists)), lower=1)
        self.draws = lower.astype(np.float32) @ accuracies.survey.normals
        self.draws += self.mean[:, None].astype(np.float32)
        self.top = self.draws.max(0)
        self.winner = self.draws.argmax(0)
        self.weight = prior[finalists][self.winner] + 1e-300
        self.weight /= self.weight.sum()
        self.p_best = np.bincount(self.winner, self.weight, len(finalists))
        self.leader = int(self.mean.argmax())

    def within(self, tolerance: float) -> Floats:
        return (self.draws >= self.top - np.float32(tolerance)) @ self.weight


def _thin(sizes: Floats, most: int) -> tuple[Indices, Floats]:
    """At most this many places, the larger more often, and how many each stands for."""
    if len(sizes) <= most:
        return np.arange(len(sizes)), np.ones(len(sizes))
    running = sizes.cumsum()
    step = running[-1] / most
    hits = np.diff((running / step + 0.5).astype(np.intp), prepend=0)
    places = np.flatnonzero(hits)
    return places, hits[places] * step / sizes[places]
