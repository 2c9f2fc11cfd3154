"""The query rule for free text: ask what most reduces the variance of the contenders' gaps."""

import numpy as np
import scipy

from ulam.arrays import Floats, Indices
from ulam.kinds.grade.posterior import GradedFit, GradedPosterior
from ulam.kinds.grade.scores import Scores
from ulam.search.strategies.request import QueryRequest
from ulam.search.theory.splitting import pick
from ulam.search.threads import one_thread

TAIL = 8  # degrees of freedom
RIVALS = 12  # how many of the leader's closest rivals the choice considers
TELLING = 0.02  # in nats: a question that says this much about which model fits is asked first
PAIRING = 0.15  # an item is preferred by this power of the number of verdicts that it has
JITTER = 0.02  # questions whose values are within about this ratio are chosen at random


class GradingRule:
    def __init__(self, posterior: GradedPosterior) -> None:
        self._posterior = posterior

    @one_thread
    def choose(self, request: QueryRequest, neighbour_step: bool) -> int:
        fit = self._posterior.fit()
        rows = fit.sample.block.rows
        if not (askable := request.askable[rows]).any():
            return pick(np.flatnonzero(request.askable), request.rng)
        worth = _about_the_models(fit) * askable
        if worth.max() < TELLING:
            worth = self.worth(np.flatnonzero(np.isin(rows, request.pending)))
        worth *= np.exp(JITTER * request.rng.gumbel(size=len(rows)))
        return int(rows[np.where(askable, worth, -1).argmax()])

    def worth(self, pending: Indices) -> Floats:
        """Per sampled output: the variance of the contrasts that a verdict on it would remove."""
        fit, contrasts = self._posterior.fit(), self.contrasts()
        block = fit.sample.block
        graded, worth = fit.verdicts.graded[block.rows], np.full(len(block.rows), 1e-30)
        for (belief, fitted), (_, scores) in zip(fit.models, fit.scores, strict=True):
            removed = _removed(fit, scores, contrasts, pending)
            if not fitted.model.ranks_by_agreement:
                # Following up only the items on which an output was wrong would favour a hypothesis
                # that fails on other items than the rest. So the choice ignores what an item's
                # verdicts said.
                pairing = (1 + block.sum(graded.astype(float)))[block.owner] ** PAIRING
                blind = _removed(fit, scores.blind, contrasts, pending)
                removed = np.where(graded, removed, blind * pairing)
            worth += belief * removed
        return worth

    def contrasts(self) -> Floats:
        """Hypotheses × rivals: each rival's gap to the leader, scaled by how much it matters.

        The expected loss to a rival that is z deviations behind grows with the gap's variance at
        the rate φ(z) / 2σ. We use Student's t in place of φ, so that no rival is ever ignored.
        """
        fit, leader = self._posterior.fit(), self._posterior.leader
        deviation = (fit.draws - fit.draws[:, [leader]]).std(0) + 1e-6
        z = (fit.mean[leader] - fit.mean) / deviation
        stake = (1 + z**2 / TAIL) ** -((TAIL + 1) / 2) / deviation * (self._posterior.p_best > 0)
        stake[leader] = 0
        rivals = np.argsort(-stake)[:RIVALS]
        contrasts = np.eye(len(stake))[:, rivals]
        contrasts[leader] -= 1
        return np.asarray(contrasts * np.sqrt(stake[rivals] / (stake.sum() + 1e-300)))


def _about_the_models(fit: GradedFit) -> Floats:
    """Per sampled output: the mutual information of its verdict and the model.

    The models value questions so differently that it pays to find out first which one fits.
    """
    rows, beliefs = fit.sample.block.rows, np.array([belief for belief, _ in fit.scores])
    if_right, if_wrong = fit.verdicts.next_verdict(rows)
    says = if_wrong + (if_right - if_wrong) * np.array([each.right[rows] for _, each in fit.scores])
    mixed, entr = beliefs @ says, scipy.special.entr
    return np.asarray(entr(mixed) + entr(1 - mixed) - beliefs @ (entr(says) + entr(1 - says)))


def _removed(fit: GradedFit, scores: Scores, contrasts: Floats, pending: Indices) -> Floats:
    """The variance that each verdict would remove, after conditioning on the pending ones."""
    rows = fit.sample.block.rows
    if_right, if_wrong = fit.verdicts.next_verdict(rows)
    signal = if_right - if_wrong
    says_right = if_wrong + signal * scores.right[rows]
    variance = says_right * (1 - says_right)
    effect = signal[:, None] * scores.with_contrasts(contrasts)
    if len(pending):
        link = signal[:, None] * scores.with_outputs(pending) * signal[pending]
        among = link[pending]
        # The weights' part is linearised, and may claim more variance than a verdict has.
        among[np.diag_indices(len(pending))] = np.maximum(variance[pending], 1.1 * among.diagonal())
        gain = link @ np.linalg.pinv(among, hermitian=True)
        effect -= gain @ effect[pending]
        variance = np.maximum(variance - np.vecdot(gain, link), 0.2 * variance)
    # Later verdicts on the same item will cancel the variance that is due to the item's ease.
    shared = ~fit.verdicts.graded[rows] * signal**2 * scores.shared
    variance = np.maximum(variance - shared, 0.2 * variance)
    return np.asarray(np.vecdot(effect, effect) / variance)
