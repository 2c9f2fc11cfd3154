"""The posterior for preferences. A score is a win rate against the others in the running."""

import numpy as np

from ulam.arrays import Floats, Indices
from ulam.kinds.prefer import pairs
from ulam.kinds.prefer.leans import circle, leans
from ulam.kinds.prefer.model import Ballots, HeadToHead, VoteFit
from ulam.kinds.prefer.pool import PairPool
from ulam.search.annotators import share_with_interval
from ulam.search.ledger import Ledger
from ulam.search.posterior import Estimate, Lean, SearchSettings
from ulam.search.race.cost import duel_lengths, favourites
from ulam.search.race.posterior import RacePosterior, Z, root
from ulam.search.race.quality import Normal


class PreferencePosterior(RacePosterior):
    def __init__(self, pool: PairPool, ledger: Ledger, settings: SearchSettings) -> None:
        super().__init__(pool, ledger, settings)
        self._pool = pool

    def ballots(self) -> Ballots:
        return Ballots(*pairs.as_shown(self._ledger.units, self._ledger.labels))

    def fit(self) -> VoteFit:
        return self.once("fit", lambda: VoteFit(self._pool.authors, self.judges, self.ballots()))

    def tables(self) -> tuple[HeadToHead, HeadToHead]:
        """Informed, and apart."""
        return self.once("tables", lambda: (self.fit().informed, self.fit().apart))

    def beliefs(self) -> tuple[Normal, Normal]:
        def of(which: int) -> Normal:
            return self.tables()[which].win_rates(self.running)

        return self.once("beliefs", lambda: (of(0), of(1)))

    def _leader(self) -> int:
        """The highest win rate, unless a rival beats that one by more than the tolerance."""
        leader, table = super()._leader(), self.tables()[0]
        worst = np.where(self.running, table.margin[self.running].max(0) / 2, np.inf)
        return (
            leader if worst[leader] <= max(self._settings.tolerance, 0.05) else int(worst.argmin())
        )

    def _behind(self, leader: int) -> tuple[Normal, Normal]:
        """Head to head."""
        deviations = self.once("deviations", lambda: [one.deviation() for one in self.tables()])
        informed, apart = (
            Normal(table.margin[leader] / 2, (deviation[leader] / 2) ** 2)
            for table, deviation in zip(self.tables(), deviations, strict=True)
        )
        return informed, apart

    def _within(self, hypothesis: int) -> list[float]:
        qualities = self.once(
            "qualities", lambda: [self._normals[0] @ root(one.covariance) for one in self.tables()]
        )
        chances, rivals = [], self.running
        for (margin, slope, own, _), quality in zip(self.tables(), qualities, strict=True):
            ahead = (quality - quality[:, [hypothesis]]) * slope[hypothesis] - margin[hypothesis]
            ahead += self._normals[1] * np.sqrt(own[hypothesis])
            within = ahead[:, rivals].max(1) <= 2 * self._settings.tolerance + 1e-9
            chances.append(float(within.mean()))
        return chances

    def leans(self) -> dict[str, Lean]:
        return leans(self.ballots(), self._pool.facts.lengths)

    def circle(self) -> list[int]:
        table = self.tables()[1]
        beats = (table.margin > Z * table.deviation() + 1e-9) & np.outer(self.running, self.running)
        return circle(beats, self.leader)

    def between_items(self, rivals: Indices, leader: int) -> tuple[Floats, Floats]:
        """About half of a vote's variance is the item's doing."""
        fit = self.fit()
        of_pairs = fit.differing * fit.noise / 8
        return of_pairs.mean(1)[rivals] / 2, of_pairs[leader, rivals]

    def answers_to_certify(self, risk: float) -> int:
        fit, draws = self.fit(), self.draws(0)[:100, self.running]
        leaders, gaps = favourites(draws, fit.noise / 4)
        differing = fit.differing[self.running][leaders][:, self.running]
        edge = self._settings.tolerance + gaps
        lengths = duel_lengths(edge, differing, fit.noise / 4, 0.5, self._pool.n_items, risk)
        return round(float(np.median(lengths.sum(1))))

    def simulated(self, units: Indices, rng: np.random.Generator) -> Indices:
        scores = self.draws(0)[rng.integers(len(self.draws(0)))]
        low, high = (self._pool.authors.mean_over(scores)[each] for each in pairs.outputs_of(units))
        decided = rng.random(len(units)) < self.fit().noise
        answers = np.where(rng.random(len(units)) < 0.5 + low - high, pairs.FIRST, pairs.SECOND)
        labels = np.array([pairs.label_of(answer, False) for answer in range(len(pairs.CLASSES))])
        return labels[np.where(decided, answers, pairs.TIE)]

    def annotator_errors(self) -> Estimate:
        """How often, ties aside, each chose the output of the hypothesis that does worse."""
        ledger, (first, second, votes) = self._ledger, self.ballots()
        authors, scores = self._pool.authors, self.beliefs()[0].mean
        lean = votes * ((authors.shares(first) - authors.shares(second)) @ scores)
        upsets, counts = (
            np.bincount(ledger.annotators[chosen], minlength=len(ledger.names)).tolist()
            for chosen in (lean < 0, lean != 0)
        )
        shares = [share_with_interval(*each) for each in zip(upsets, counts, strict=True)]
        return Estimate(*np.reshape(shares, (-1, 3)).T)
