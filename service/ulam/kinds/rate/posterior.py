"""The posterior for ratings."""

import numpy as np
import scipy

from ulam.arrays import Floats, Indices
from ulam.kinds.rate.model import PARTS_WEIGHT, RatingFit, Ratings
from ulam.kinds.rate.pool import RatedPool
from ulam.search.ledger import Ledger
from ulam.search.posterior import Estimate, SearchSettings
from ulam.search.race.cost import duel_lengths, favourites
from ulam.search.race.posterior import RacePosterior, Z
from ulam.search.race.quality import Normal


class RatedPosterior(RacePosterior):
    def __init__(self, pool: RatedPool, ledger: Ledger, settings: SearchSettings) -> None:
        super().__init__(pool, ledger, settings)
        self._pool = pool

    def fit(self) -> RatingFit:
        return self.once("fit", self._fit)

    def _fit(self) -> RatingFit:
        ledger, count = self._ledger, len(self._ledger.names)
        given = np.bincount(ledger.annotators[ledger.counted], minlength=count)
        values, panel = self._pool.values(ledger.labels), given / max(given.sum(), 1)
        ratings = Ratings(ledger.units, values, ledger.annotators, count, panel)
        return RatingFit(self._pool.authors, self.judges, ratings)

    def beliefs(self) -> tuple[Normal, Normal]:
        return self.once("beliefs", lambda: (self.fit().informed, self.fit().apart))

    def _behind(self, leader: int) -> tuple[Normal, Normal]:
        informed, apart = (
            Normal(mean[leader] - mean, (c[leader, leader] + c.diagonal() - 2 * c[leader]).clip(0))
            for mean, c in self.beliefs()
        )
        return informed, apart

    def _within(self, hypothesis: int) -> list[float]:
        def by_belief(which: int) -> Floats:
            draws = self.draws(which)
            behind = draws[:, self.running].max(1, keepdims=True) - draws
            return np.asarray((behind <= self._settings.tolerance + 1e-9).mean(0))

        chances = self.once("within", lambda: [by_belief(0), by_belief(1)])
        return [float(each[hypothesis]) for each in chances]

    def chance_right(self, hypothesis: int) -> tuple[Floats, float]:
        return self.once("guesses", self.fit().guesses), 0.0

    def between_items(self, rivals: Indices, leader: int) -> tuple[Floats, Floats]:
        fit, authors = self.fit(), self._pool.authors
        item, output = fit.unit**2 * np.array(fit.variances[:2])
        written = authors.both_wrote.diagonal() / authors.n_items
        both, same = (each[leader] / authors.n_items for each in (authors.both_wrote, authors.same))
        either = written + written[leader]
        scores = (item + output) * written + fit.centre**2 * written * (1 - written)
        gaps = output * (either - 2 * same) + (item + fit.centre**2) * (either - 2 * both)
        return scores[rivals], gaps[rivals]

    def answers_to_certify(self, risk: float) -> int:
        """The leader's ratings serve every duel."""
        fit, authors, draws = self.fit(), self._pool.authors, self.draws(0)[:100, self.running]
        variance = fit.unit**2 * (fit.variances.output + fit.variances.noise)
        leaders, gaps = favourites(draws, variance)
        differing = 1 - authors.same[self.running][leaders][:, self.running] / authors.n_items
        edge = self._settings.tolerance + gaps
        lengths = duel_lengths(edge, differing, 2 * variance, 1, authors.n_items, risk)
        lengths[np.arange(len(leaders)), leaders] = 0
        return round(float(np.median(lengths.sum(1) + lengths.max(1))))

    def simulated(self, units: Indices, rng: np.random.Generator) -> Indices:
        fit, pool = self.fit(), self._pool
        item, output, noise = fit.unit * np.sqrt(fit.variances[:3])
        shift = self.draws(0)[rng.integers(len(self.draws(0)))] - self.beliefs()[0].mean
        values = (self.chance_right(0)[0] + pool.authors.mean_over(shift))[units]
        values += item * rng.standard_normal(pool.n_items)[pool.item_of[units]]
        values += np.hypot(output, noise) * rng.standard_normal(len(units))
        if pool.rubric.names:
            values = (rng.random(len(units)) < values).astype(float)
        return pool.rubric.nearest(np.outer(values.clip(0, 1), np.ones(len(pool.rubric.weights))))

    def annotator_errors(self) -> Estimate:
        """How far a rating typically is from what others would give, leniency aside."""
        fit, ledger = self.fit(), self._ledger
        degrees = np.bincount(ledger.annotators, minlength=len(ledger.names)) + PARTS_WEIGHT / 3
        error = fit.unit * np.sqrt(fit.variances.by_rater)
        low, high = (np.sqrt(degrees / scipy.special.chdtri(degrees, q)) for q in (0.025, 0.975))
        return Estimate(*np.clip([error, error * low, error * high], 0, 1))

    def leniencies(self) -> Estimate:
        mean, variance = self.fit().leniencies()
        reach = Z * np.sqrt(variance.clip(0))
        return Estimate(mean, mean - reach, mean + reach)
