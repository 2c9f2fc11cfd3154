"""Joint draws of the scores, and what they say about who is best."""

import numpy as np

from ulam.arrays import Floats, Indices
from ulam.kinds.classify import constants
from ulam.kinds.classify.chances import LabelChances
from ulam.kinds.classify.covariance import cholesky
from ulam.kinds.classify.loops import Singles
from ulam.kinds.classify.scores import JointScores
from ulam.search.posterior import SearchSettings

FINALISTS = 128  # in a larger pool, only those with the best chances are drawn
DRAWS = 1000


def standard_draws(n_hypotheses: int, rng: np.random.Generator) -> Singles:
    """Made once, so that equal answers give an equal confidence."""
    half = rng.standard_normal((min(n_hypotheses, FINALISTS), DRAWS // 2), np.float32)
    return np.hstack([half, -half])


class Draws:
    """Arrays here have one entry for each of `finalists`, and `leader` is a place among them."""

    def __init__(self, scores: JointScores, settings: SearchSettings, normals: Singles) -> None:
        self.tolerance = settings.tolerance
        self.finalists = _finalists(scores, settings)
        self.mean = scores.mean[self.finalists]
        ahead = int(self.finalists[self.mean.argmax()])
        self.covariance, self.with_weights = scores.leads(self.finalists, over=ahead)
        lower = cholesky(self.covariance, 1e-14).astype(np.float32)
        draws = lower @ normals[: len(self.mean)]
        draws += (self.mean - self.mean.max()).astype(np.float32)[:, None]
        top = draws.max(0)
        self._winner = (draws == top).argmax(0)
        # The stated prior is on who is best, so it weighs each draw by its winner.
        prior = settings.prior[self.finalists]
        self._weight = prior[self._winner] / prior[self._winner].sum()
        expected = draws @ self._weight.astype(np.float32)
        self.leader = int((expected + 1e-6 * normals[: len(prior), 0]).argmax())  # ties at random
        self._behind = top - draws
        self.wins = np.bincount(self._winner, self._weight, len(prior))
        pool = scores.chances.design.pool
        slack = 0 if settings.by_class else self.tolerance * pool.n_items
        level = pool.cell_sizes @ pool.disputed <= slack  # no two scores can be further apart
        distrust = 0 if level else _distrust(scores.chances)
        self.p_best = self.wins + distrust * (prior / prior.sum() - self.wins)
        # A claim must rest on the answers, so the stated prior has no part in the confidence.
        within = (self._behind <= self.tolerance + 1e-7).mean(1)
        self.within = (
            np.ones(len(prior)) if level else within + distrust * (1 / len(prior) - within)
        )

    def threats(self) -> Floats:
        """For each rival, about the chance that it is best and shows the leader to be wrong."""
        beaten = (self._behind[self.leader] > self.tolerance) / DRAWS
        upsets = np.bincount(self._winner, beaten, len(self.mean))
        # Rivals that win in no draw still need an order.
        c, lead = self.covariance, self.leader
        variance = np.maximum(c.diagonal() + c[lead, lead] - 2 * c[lead], 1e-12)
        squared_z = (self.mean[lead] - self.mean + self.tolerance) ** 2 / variance
        threats: Floats = upsets + 1 / DRAWS / (1 + squared_z) ** 3
        threats[lead] = 0
        return threats


def _finalists(scores: JointScores, settings: SearchSettings) -> Indices:
    """The hypotheses that the prior allows or, of too many, those fewest deviations behind."""
    allowed = np.flatnonzero(settings.prior)
    if len(allowed) <= FINALISTS:
        return allowed
    ahead = int(allowed[scores.mean[allowed].argmax()])
    deviation = scores.deviations_from(ahead, np.random.default_rng([settings.seed, 1]))
    gap = scores.mean[ahead] - scores.mean + settings.tolerance
    behind = gap / (deviation + 1e-9)
    behind[ahead] = -np.inf
    return np.sort(allowed[np.argpartition(behind[allowed], FINALISTS)[:FINALISTS]])


def _distrust(chances: LabelChances) -> float:
    pool = chances.design.pool
    disputed = int(pool.cell_sizes @ pool.disputed)
    labelled = int(pool.disputed[chances.answers.rows.options.cells].sum())
    return constants.DISTRUST * constants.DISTRUST_KEPT**labelled * (1 - labelled / disputed)
