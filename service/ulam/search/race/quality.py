"""The posterior of a linear model whose first weights are the hypotheses' qualities.

The judges' standings enter only through the prior on those. That is a mixture, over how far apart
the hypotheses are and how well the judges rank them, so people's answers can overrule it.
Everything is in standard deviations of an answer.
"""

from typing import NamedTuple

import numpy as np
import scipy

from ulam.arrays import Floats

# Of the qualities. The best few are usually close together, however far behind the worst are.
SPREADS, SPREAD_CHANCES = np.array([0.35, 1.2]), np.array([0.98, 0.02])
APART = 1.0  # the same, where no hypothesis may be flattered by the others' company
CORRELATIONS = np.array([0.0, 0.45, 0.75])  # of the qualities with the judges' standings
# How far a correlation may be off, as a share of it. It is wide, as a judge that reads single
# outputs well may still rank their authors backwards, by favouring a style.
CORRELATION_DOUBT = 0.8
TOP_KEPT = 0.35  # of a standing above the mean: a judge tells bad from good, but not good from best
SLOPE, SLOPE_SPREAD = 0.2, 0.15  # of answers on the surprises of a judge that is any use
USEFUL = 0.8  # the chance of that, before any answer
SLOPE_WIDTH = 0.25  # the prior deviation of each judge's weight


class Normal(NamedTuple):
    mean: Floats
    covariance: Floats


class Evidence:
    """`gram` is [X | y]ᵀ V⁻¹ [X | y]. X has qualities, then judges' surprises, then the rest."""

    def __init__(self, gram: Floats, standing: Floats, widths: Floats) -> None:
        """`widths` has the prior deviations of the rest."""
        self._standing, (first, n_judges) = standing, standing.shape
        self._gram, self._judges = gram, slice(first, first + n_judges)
        widths = np.append(np.full(n_judges, SLOPE_WIDTH), widths)
        self._rest = np.linalg.inv(gram[first:-1, first:-1] + np.diag(widths**-2))
        self._rest_mean = self._rest @ gram[first:-1, -1]
        self._rest_moves = -self._rest @ gram[first:-1, :first]
        self._precision = gram[:first, :first] + gram[:first, first:-1] @ self._rest_moves
        self._pull = gram[:first, -1] - gram[:first, first:-1] @ self._rest_mean

    def apart(self) -> Normal:
        """From the answers alone."""
        covariance: Floats = np.asarray(
            np.linalg.inv(self._precision + np.eye(len(self._pull)) / APART**2), float
        )
        return self._with_the_rest(covariance @ self._pull, covariance)

    def informed(self, apart: Normal) -> Normal:
        """With the judges' standings, and the prior that the hypotheses are of like quality."""
        useful, slopes = self.usefulness(apart)
        shares, trust = useful * slopes + 1e-12, useful.max(initial=0)
        standing = self._standing @ shares / max(shares.sum(), 1e-12)
        standing = np.minimum(standing, TOP_KEPT * standing)
        chances = np.array([1 - 0.9 * trust, 0.45 * trust, 0.45 * trust])
        kept = chances > 1e-3
        spread, tie = (a.ravel() for a in np.meshgrid(SPREADS, CORRELATIONS[kept]))
        means = (spread * tie)[:, None] * standing
        own, along = spread**2 * (1 - tie**2), (CORRELATION_DOUBT * spread * tie) ** 2
        size, length = len(standing), standing @ standing
        drawn = (along / (own + along * length))[:, None, None] * np.outer(standing, standing)
        precisions = self._precision + (np.eye(size) - drawn) / own[:, None, None]
        covariances, pulls = np.linalg.inv(precisions), self._pull - means @ self._precision
        moves = np.einsum("kij,kj->ki", covariances, pulls)
        logs = (means * (pulls + self._pull) + moves * pulls).sum(1)
        logs -= np.linalg.slogdet(precisions)[1] + (size - 1) * np.log(own)
        logs -= np.log(own + along * length)
        odds = np.exp((logs - logs.max()) / 2) * np.outer(chances[kept], SPREAD_CHANCES).ravel()
        odds, means = odds / odds.sum(), means + moves
        off = means - odds @ means
        covariance = np.einsum("k,kij->ij", odds, covariances) + off.T * odds @ off
        return self._with_the_rest(odds @ means, covariance)

    def usefulness(self, fit: Normal) -> tuple[Floats, Floats]:
        """Per judge, taken alone: the chance that it tracks people, and its slope if it does."""
        others, rows = fit.mean.copy(), self._gram[self._judges]
        others[self._judges] = 0
        pull, seen = rows[:, -1] - rows[:, :-1] @ others, rows[:, self._judges].diagonal()
        precision = seen + SLOPE_SPREAD**-2
        slopes = (pull + SLOPE / SLOPE_SPREAD**2) / precision
        log = slopes**2 * precision - (SLOPE / SLOPE_SPREAD) ** 2
        log -= np.log(precision * SLOPE_SPREAD**2)
        useful = scipy.special.expit(log / 2 + np.log(USEFUL / (1 - USEFUL)))
        # A judge that gets things backwards is no guide.
        return useful * scipy.special.ndtr(slopes * np.sqrt(precision) + 1), slopes.clip(0)

    def _with_the_rest(self, mean: Floats, covariance: Floats) -> Normal:
        lift = np.vstack([np.eye(len(mean)), self._rest_moves])
        whole = Normal(lift @ mean, lift @ covariance @ lift.T)
        whole.mean[len(mean) :] += self._rest_mean
        whole.covariance[len(mean) :, len(mean) :] += self._rest
        return whole
