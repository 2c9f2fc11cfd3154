"""The posterior for pools of free-text outputs."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ulam.arrays import Floats, Indices
from ulam.kinds.grade.dense import correlated
from ulam.kinds.grade.features import Features
from ulam.kinds.grade.pool import GradedPool
from ulam.kinds.grade.scores import ItemSample, Scores
from ulam.kinds.grade.verdicts import Verdicts
from ulam.kinds.grade.weights import FittedModel, expanded_at, fit_models
from ulam.search.ledger import Change, Ledger
from ulam.search.posterior import CONTENDER, Estimate, Posterior, SearchSettings, State
from ulam.search.threads import one_thread

DRAWS = 1000
MANY_HYPOTHESES = 256
MISFIT = 1.25  # widens the intervals for prose, as hypotheses differ in which items they find hard
# The hypotheses may share one mistake, so their agreement alone must never settle the search.
DISTRUST = 0.5  # the chance, before any verdict, that the models say nothing
DISTRUST_KEPT = 0.85  # each graded output multiplies that chance by this


class GradedFit:
    """Verdicts → each model's weights → its `Scores` → joint draws of the scores, in items."""

    def __init__(
        self,
        features: Features,
        verdicts: Verdicts,
        order: Indices,
        normals: Floats,
        tolerance: float,
    ) -> None:
        self.verdicts, self.models = verdicts, fit_models(features, verdicts)
        self.sample = ItemSample(features, verdicts.graded, order)
        self.scores = [
            (belief, Scores(features.whole, self.sample, fit, verdicts.evidence))
            for belief, fit in self.models
        ]
        self._normals, self._unshrunk = normals, self._moments()
        for place, (belief, fit) in enumerate(self.models):
            if not fit.model.ranks_by_agreement:
                together = self._shrunk(features, fit, self.scores[place][1], tolerance)
                self.scores[place] = belief, together
        self.mean: Floats = np.sum([belief * each.mean for belief, each in self.scores], axis=0)
        self.right: Floats = np.sum([belief * each.right for belief, each in self.scores], axis=0)
        self.draws = self._draw(self._moments())

    def _shrunk(
        self, features: Features, fit: FittedModel, apart: Scores, tolerance: float
    ) -> Scores:
        """The scores under the prior of similar quality, linearised again at the shrunk weights.

        Without the second step, a hypothesis with a lucky run seems too certain to be shrunk.
        """
        weights = fit.weights + apart.weights_move(features.written, tolerance)
        fit, move = expanded_at(weights, fit, features, self.verdicts)
        scores = Scores(features.whole, self.sample, fit, self.verdicts.evidence)
        scores.shift(move)
        scores.shrink(features.written, tolerance)
        return scores

    @cached_property
    def unshrunk_draws(self) -> Floats:
        """For intervals. Shrinkage would overrate a hypothesis that has had few verdicts."""
        return self._draw(self._unshrunk)

    def _moments(self) -> list[tuple[Floats, Floats]]:
        return [
            (each.mean, each.covariance * (1 if fit.model.ranks_by_agreement else MISFIT**2))
            for (_, fit), (_, each) in zip(self.models, self.scores, strict=True)
        ]

    def _draw(self, moments: list[tuple[Floats, Floats]]) -> Floats:
        ends = np.cumsum([belief * DRAWS for belief, _ in self.scores])[:-1].round().astype(int)
        parts = zip(moments, np.split(self._normals, ends), strict=True)
        return np.vstack([mean + correlated(part, cov) for (mean, cov), part in parts])


class GradedPosterior(Posterior):
    def __init__(self, pool: GradedPool, ledger: Ledger, settings: SearchSettings) -> None:
        self._pool, self._ledger, self._settings = pool, ledger, settings
        rng = np.random.default_rng(settings.seed)
        self._order = rng.permutation(pool.n_items)
        half = rng.standard_normal((DRAWS // 2, 1, pool.n_hypotheses))
        self._normals = np.hstack([half, -half]).reshape(DRAWS, -1)
        self._tie_breaks = 1e-6 * rng.random(pool.n_hypotheses)
        self._fit: GradedFit | None = None
        self._beliefs: State = {}

    @cached_property
    def _features(self) -> Features:
        return Features(self._pool)

    def refit(self, changes: Sequence[Change]) -> None:
        self.load({})
        self.fit()

    def state(self) -> State:
        """The beliefs about hypotheses. The models are fitted again for anything else."""
        self._beliefs = self._beliefs or self._believe()
        return self._beliefs

    def load(self, state: State) -> None:
        self._fit, self._beliefs = None, state

    def fit(self) -> GradedFit:
        if self._fit is None:
            with one_thread:
                verdicts = Verdicts(self._pool, self._ledger, self._settings.noise)
                self._features.add_machines(self._ledger.machines)
                self._fit = GradedFit(
                    self._features, verdicts, self._order, self._normals, self._settings.tolerance
                )
        return self._fit

    def _believe(self) -> State:
        prior, fit = self._settings.prior, self.fit()
        draws = np.where(prior > 0, fit.draws, -np.inf)
        winner, behind = draws.argmax(1), draws.max(1, keepdims=True) - draws
        # The stated prior is on who is best, so it weighs each draw by its winner.
        weight = prior[winner] / prior[winner].sum()
        expected = fit.mean + (weight - 1 / DRAWS) @ fit.draws + self._tie_breaks
        distrust, evenly = self._distrust(), (prior > 0) / np.count_nonzero(prior)
        p_best = (1 - distrust) * np.bincount(winner, weight, len(prior)) + distrust * prior
        # A claim must rest on the verdicts, so the stated prior has no part in the confidence.
        within = (1 - distrust) * (behind <= self._slack).mean(0) + distrust * evenly
        return {
            "leader": np.where(prior > 0, expected, -np.inf).argmax(0, keepdims=True),
            "p_best": p_best,
            "within": within.clip(0, 1),
        }

    @property
    def _slack(self) -> float:
        """The tolerance in items. Scores are whole numbers of them, and the draws are not."""
        return int(self._settings.tolerance * self._pool.n_items + 1e-9) + 0.5

    def _distrust(self) -> float:
        disputed = self._pool.disputed[self._pool.cell_of]
        if disputed.sum() < self._slack:  # no two scores can be further apart than this
            return 0.0
        graded = np.count_nonzero(disputed & self._ledger.labelled)
        return float(DISTRUST * DISTRUST_KEPT**graded * (1 - graded / disputed.sum()))

    @property
    def leader(self) -> int:
        return int(self.state()["leader"][0])

    @property
    def p_best(self) -> Floats:
        return self.state()["p_best"]

    def confidence_in(self, hypothesis: int) -> float:
        return float(self.state()["within"][hypothesis])

    def contenders(self) -> Indices:
        return np.flatnonzero(self.state()["within"] >= CONTENDER * self.confidence_in(self.leader))

    def accuracy(self, hypotheses: Indices) -> Estimate:
        fit = self.fit()
        return self._shares(fit.mean[hypotheses], fit.unshrunk_draws[:, hypotheses], lowest=0)

    def shortlist(self) -> Floats | None:
        return self.fit().mean if self._pool.n_columns > MANY_HYPOTHESES else None

    def gaps(self, hypotheses: Indices, leader: int) -> Estimate:
        """Without shrinkage, which would favour the claim "no worse than the other"."""
        draws = self.fit().unshrunk_draws
        mean = draws.mean(0)
        gaps = mean[leader] - mean[hypotheses], draws[:, [leader]] - draws[:, hypotheses]
        return self._shares(*gaps, lowest=-1)

    def _shares(self, mean: Floats, draws: Floats, lowest: int) -> Estimate:
        low, high = np.quantile(draws, [0.025, 0.975], axis=0)
        counts = np.array([mean, np.minimum(low, mean), np.maximum(high, mean)])
        return Estimate(*(counts / self._pool.n_items).clip(lowest, 1))

    def chance_right(self, hypothesis: int) -> tuple[Floats, float]:
        """Each output's chance by its features alone, so that graded ones are like the others."""
        models, features, right = self.fit().models, self._features, np.zeros(self._pool.n_units)
        for belief, (model, weights, *_) in models:
            scores = features.whole.x.dot(weights)
            right[features.whole.rows] += belief * model.ungraded(features.whole, scores)
        return right, 0.0

    def labels(self) -> tuple[Indices, Floats]:
        right, gold = self.fit().right, self._ledger.gold
        right = np.where(gold < 0, right, gold)
        return (right > 0.5).astype(np.intp), np.maximum(right, 1 - right)

    def annotator_errors(self) -> Estimate:
        return self.fit().verdicts.errors(self.fit().right)
