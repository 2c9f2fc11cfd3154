"""The posterior for pools in which no hypothesis need be perfect."""

from collections.abc import Sequence

import numpy as np

from ulam.search.arrays import Floats, Indices
from ulam.search.best.accuracy import Accuracies, Race, Survey
from ulam.search.best.ballots import Design
from ulam.search.best.choice import Chooser
from ulam.search.best.crowd import Crowd
from ulam.search.best.weights import fit_weights
from ulam.search.ledger import Change, Ledger
from ulam.search.pool import Pool
from ulam.search.posterior import Estimate, Settings, State, Turn


class BestPosterior:
    def __init__(self, pool: Pool, ledger: Ledger, settings: Settings) -> None:
        self._pool, self._ledger, self._settings = pool, ledger, settings
        self._design = Design(pool)
        self._survey = Survey(self._design, settings.seed)
        self._fitted: tuple[Accuracies, Race] | None = None
        self._choosers: dict[bool, Chooser] = {}

    def refit(self, changes: Sequence[Change]) -> None:
        self._fitted, self._choosers = None, {}

    def _fit(self) -> tuple[Accuracies, Race]:
        if self._fitted is None:
            crowd = Crowd(self._design, self._pool, self._ledger, self._settings.noise)
            accuracies = Accuracies(self._survey, crowd, fit_weights(self._design, crowd))
            self._fitted = accuracies, Race(accuracies, self._settings.prior)
        return self._fitted

    @property
    def leader(self) -> int:
        race = self._fit()[1]
        return int(race.finalists[race.leader])

    def _for_all(self, values: Floats) -> Floats:
        spread = np.zeros(self._pool.n_hypotheses)
        spread[self._fit()[1].finalists] = values
        return spread

    @property
    def p_best(self) -> Floats:
        return self._for_all(self._fit()[1].p_best)

    def confidence_in(self, hypothesis: int) -> float:
        within = self._for_all(self._fit()[1].within(self._settings.tolerance))
        return min(float(within[hypothesis]), 1.0)

    def choose(self, turn: Turn, neighbour_step: bool) -> int | None:
        if neighbour_step not in self._choosers:
            tolerance = self._settings.tolerance
            self._choosers[neighbour_step] = Chooser(*self._fit(), tolerance, neighbour_step)
        return self._choosers[neighbour_step].choose(turn)

    def accuracy(self, hypotheses: Indices) -> Estimate:
        accuracies = self._fit()[0]
        mean = accuracies.mean[hypotheses]
        margin = 1.96 * np.sqrt(accuracies.moments(hypotheses)[0].diagonal().clip(0))
        return Estimate(mean, (mean - margin).clip(0, 1), (mean + margin).clip(0, 1))

    def contenders(self) -> Indices:
        race = self._fit()[1]
        alive = race.within(self._settings.tolerance) >= 0.05
        alive[race.leader] = True
        return race.finalists[alive]

    def labels(self) -> tuple[Indices, Floats]:
        accuracies = self._fit()[0]
        crowd, rows = accuracies.crowd, self._design.of(np.arange(self._pool.n_items))
        ballots = rows.ballots
        p = ballots.softmax(accuracies.shrink * rows.scores(accuracies.weights.mean))
        p[ballots.take(crowd.rows.items)[1]] = accuracies.p_answered
        p = np.where(ballots.label >= 0, p, -1)
        best = np.lexsort((-p, ballots.owner))[ballots.start[:-1]]
        labels, chance = ballots.label[best].astype(np.intp).clip(0), p[best]
        chance[chance < 0] = 1 / self._pool.n_classes
        named, named_chance = crowd.labels(accuracies.p_answered)
        better = named_chance >= chance[crowd.rows.items]
        items = crowd.rows.items[better]
        labels[items], chance[items] = named[better], named_chance[better]
        gold = self._pool.gold_items
        labels[gold], chance[gold] = self._pool.gold[gold], 1.0
        return labels, chance

    def annotator_errors(self) -> Estimate:
        accuracies = self._fit()[0]
        return accuracies.crowd.errors(accuracies.weights.held_out)

    def answers_needed(self, confidence: float) -> int | None:
        return None

    def state(self) -> State:
        return {}

    def load(self, state: State) -> None:
        self.refit([])
