"""What the answers say about each item's label, and about the people who gave them.

An item shows everyone the same reading, which is its true label unless the item misleads. Each
answer is that reading unless its annotator slips. Second opinions remove slips, but nothing
removes the chance that the item misleads.
"""

from typing import NamedTuple

import numpy as np

from ulam.search.arrays import Floats, Indices
from ulam.search.best.ballots import Design, Rows
from ulam.search.best.loops import summing_kernel
from ulam.search.ledger import Ledger
from ulam.search.pool import Pool
from ulam.search.posterior import Estimate

# Slip rates are held on a grid, as fractions of a random clicker's rate.
GRID = ((np.arange(32) + 0.5) / 32) ** 1.5
GRID_WIDTHS = np.diff((np.arange(33) / 32) ** 1.5)
TYPICAL_SLIP = 0.07
SLIP_SPREAD = 0.7
CROWD_SPREAD = 0.5
CARELESS_SHARE = 0.05
MISLEADING = 0.04
SHARED_SHARE = 0.3


class Noise(NamedTuple):
    slip: Floats  # per annotator, and last for a newcomer
    misleading: float


class Crowd:
    """The standing answers and gold labels, grouped by item and then by the class they name."""

    def __init__(self, design: Design, pool: Pool, ledger: Ledger, fixed: float | None) -> None:
        self.n_classes, self.n_annotators, self.fixed = pool.n_classes, len(ledger.names), fixed
        gold_keys = pool.gold_items * pool.n_classes + pool.gold[pool.gold_items]
        keys = np.concatenate([ledger.items * pool.n_classes + ledger.labels, gold_keys])
        claims, claim_of = np.unique(keys, return_inverse=True)
        self._claim_of, self._annotator = claim_of[: len(ledger)], ledger.annotators.copy()
        items, self._claim_label = np.divmod(claims, pool.n_classes)
        is_first = np.diff(items, prepend=-1) > 0
        self._claim_item = is_first.cumsum() - 1
        self._first_claim = np.flatnonzero(is_first)
        self.rows = design.of(items[is_first])
        self._claim_option = _options_named(self.rows, self._claim_item, self._claim_label)
        self._claim_share = 1 / self.rows.size[self._claim_option]
        self._gold_claims = claim_of[len(ledger) :]
        self._is_gold = (pool.gold[self.rows.items] >= 0)[self.rows.ballots.owner]
        self._slips = GRID * (1 - 1 / pool.n_classes)
        self._priors, self._hyperprior = _slip_priors(self._slips)
        self.hear(self._prior_noise())

    def _prior_noise(self) -> Noise:
        if self.fixed is None:
            slip, misleading = self._hyperprior @ self._priors @ self._slips, MISLEADING
        else:
            error = max(self.fixed, 1e-4)
            misleading = min(SHARED_SHARE * error, MISLEADING)
            slip = (error - misleading) / (1 - misleading * self.n_classes / (self.n_classes - 1))
        return Noise(np.full(self.n_annotators + 1, slip), misleading)

    def hear(self, noise: Noise) -> None:
        """Set `likelihood`, the chance of each item's answers given each of its options."""
        self.noise, ballots = noise, self.rows.ballots
        self._odds = (1 - noise.slip) / noise.slip * (self.n_classes - 1)
        votes = np.log(self._odds)[self._annotator]
        support = np.bincount(self._claim_of, votes, len(self._claim_item)).astype(float)
        top = np.maximum.reduceat(support, self._first_claim).clip(0)
        self._unclaimed = np.exp(-top)
        self._claimed = np.exp(support - top[self._claim_item])
        extra = (self._claimed - self._unclaimed[self._claim_item]) * self._claim_share
        self.reading = self._unclaimed[ballots.owner]
        self.reading += np.bincount(self._claim_option, extra, len(ballots.owner))
        self.likelihood = self._mislead(self.reading)
        if len(self._gold_claims):
            self.likelihood[self._is_gold] = 0
            self.likelihood[self._claim_option[self._gold_claims]] = 1

    def _mislead(self, values: Floats) -> Floats:
        """Pass values between label and reading: a misleading item shows another option."""
        ballots, rate = self.rows.ballots, self.noise.misleading
        leak = rate / (ballots.counts - 1).clip(1)
        kept = 1 - leak * ballots.counts
        return values * kept[ballots.owner] + (leak * ballots.sum(values))[ballots.owner]

    def _known(self, p: Floats) -> Floats:
        return np.where(self._is_gold, self.likelihood, p) if len(self._gold_claims) else p

    def _slip_posterior(self, p: Floats) -> Floats:
        """Each annotator's slip rate on the grid, judging each answer by everything but itself."""
        shown = self._mislead(self._known(p))
        total = self.rows.ballots.sum(shown * self.reading)[self._claim_item]
        mine = shown[self._claim_option] * self._claim_share * self._claimed
        right = mine[self._claim_of] / self._odds[self._annotator]
        right /= right + (total - mine).clip(0)[self._claim_of] + 1e-300
        wrong = (1 - right) / (self.n_classes - 1)
        fit = _grid_likelihood(right, wrong, self._annotator, self.n_annotators + 1, self._slips)
        by_crowd = fit @ self._priors.T
        crowds = np.log(by_crowd).sum(0) + np.log(self._hyperprior)
        crowds = np.exp(crowds - crowds.max())
        posterior: Floats = fit * ((crowds / crowds.sum() / by_crowd) @ self._priors)
        return posterior

    def learn(self, p: Floats) -> None:
        """Update the noise from `p`, each option's chance judged without its own item's answers."""
        if self.fixed is None:
            self.hear(Noise(self._slip_posterior(p) @ self._slips, self.noise.misleading))

    def errors(self, p: Floats) -> Estimate:
        posterior = self._slip_posterior(p)[:-1]
        edges = np.append(0, GRID_WIDTHS.cumsum()) * (1 - 1 / self.n_classes)
        bounds = [np.interp((0.025, 0.975), np.append(0, row.cumsum()), edges) for row in posterior]
        low, high = np.reshape(bounds, (-1, 2)).T
        rate = self.noise.misleading
        scale = 1 - rate * self.n_classes / (self.n_classes - 1)
        return Estimate(rate + scale * (posterior @ self._slips), low, rate + scale * high)

    def still_open(self, p: Floats) -> Floats:
        """Per item, the part of the doubt about its label that more answers could remove."""
        ballots = self.rows.ballots
        label = ballots.normalise(p * self.likelihood)
        reading = ballots.normalise(self._mislead(self._known(p)) * self.reading)
        both = p * self.reading * (1 - self.noise.misleading)
        both /= ballots.sum(p * self.likelihood)[ballots.owner]
        covariance = ballots.sum(both - label * reading)
        share: Floats = covariance**2 / ballots.impurity(label) / ballots.impurity(reading)
        return share.clip(0, 1), reading

    def labels(self, posterior: Floats) -> tuple[Indices, Floats]:
        """The likeliest class that someone named for each item, and its probability."""
        chance = posterior[self._claim_option]
        grouped = self._claim_share < 1
        within = self._claimed * self._claim_share / (self.reading[self._claim_option] + 1e-300)
        chance = np.where(grouped, chance * within, chance)
        best = np.lexsort((-chance, self._claim_item))[self._first_claim]
        return self._claim_label[best], chance[best]


def _options_named(rows: Rows, places: Indices, labels: Indices) -> Indices:
    """The option that holds each label: its own, or else its item's last."""
    ballots, options = rows.ballots.take(places)
    matches = np.flatnonzero(ballots.label == labels[ballots.owner])
    named = options[ballots.start[1:] - 1]
    named[ballots.owner[matches]] = options[matches]
    return named


def _slip_priors(slips: Floats) -> tuple[Floats, Floats]:
    """Distributions of slip rates for crowds from careful to sloppy, and each crowd's chance."""
    steps = np.linspace(-2.5, 2.5, 9)
    centres = np.log(TYPICAL_SLIP) + SLIP_SPREAD * steps
    priors = np.exp(-0.5 * ((np.log(slips) - centres[:, None]) / CROWD_SPREAD) ** 2)
    priors *= GRID_WIDTHS / slips
    priors *= (1 - CARELESS_SHARE) / priors.sum(1, keepdims=True)
    priors += CARELESS_SHARE / 2 * GRID_WIDTHS
    priors[:, -1] += CARELESS_SHARE / 2
    chances = np.exp(-0.5 * steps**2)
    return priors, chances / chances.sum()


@summing_kernel
def _grid_likelihood(
    right: Floats, wrong: Floats, annotator: Indices, n_annotators: int, slips: Floats
) -> Floats:
    """Each annotator's likelihood at each slip rate, up to a factor."""
    fit = np.ones((n_annotators, len(slips)))
    for answer in range(len(right)):
        row, total = fit[annotator[answer]], 0.0
        for g in range(len(slips)):
            row[g] *= right[answer] + slips[g] * (wrong[answer] - right[answer])
            total += row[g]
        if total < 1e-30:
            for g in range(len(slips)):
                row[g] = row[g] * 1e30 + 1e-250
    return fit
