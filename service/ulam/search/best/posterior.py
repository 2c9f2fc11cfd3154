"""The posterior for pools in which no hypothesis need be perfect."""

from collections.abc import Sequence
from math import ceil, log

import numpy as np

from ulam.search.arrays import Floats, Indices
from ulam.search.best.accuracy import Accuracies, Survey
from ulam.search.best.choice import Chooser
from ulam.search.best.crowd import Crowd
from ulam.search.best.design import Design
from ulam.search.best.race import Race, standard_draws
from ulam.search.best.threads import one_thread
from ulam.search.best.weights import fit_weights
from ulam.search.ledger import Change, Ledger
from ulam.search.pool import Pool
from ulam.search.posterior import Estimate, Settings, State, Turn

CONTENDER = 0.025  # the chance of being within the tolerance that keeps a hypothesis listed
# The confidence wanders, and first touches its goal long before it would settle there.
FIRST_TOUCH = 1 / 3


class BestPosterior:
    """Answers → `Crowd` → `Weights` → `Accuracies` → `Race` → `Chooser`, afresh at each refit."""

    def __init__(self, pool: Pool, ledger: Ledger, settings: Settings) -> None:
        self._pool, self._ledger, self._settings = pool, ledger, settings
        rng = np.random.default_rng(settings.seed)
        self._design = Design(pool, rng)
        self._survey = Survey(self._design, rng)
        self._normals = standard_draws(pool.n_hypotheses, rng)
        self._fitted: tuple[Accuracies, Race] | None = None
        self._choosers: dict[bool, Chooser] = {}

    def refit(self, changes: Sequence[Change]) -> None:
        self._fitted, self._choosers = None, {}
        self._fit()

    def state(self) -> State:
        """Nothing: a fit depends on the answers alone, and takes milliseconds."""
        return {}

    def load(self, state: State) -> None:
        self._fitted, self._choosers = None, {}

    def _fit(self) -> tuple[Accuracies, Race]:
        if self._fitted is None:
            with one_thread:
                crowd = Crowd(self._design, self._ledger, self._settings.noise)
                accuracies = Accuracies(self._survey, crowd, fit_weights(crowd))
                self._fitted = accuracies, Race(accuracies, self._settings, self._normals)
        return self._fitted

    @property
    def _accuracies(self) -> Accuracies:
        return self._fit()[0]

    @property
    def _race(self) -> Race:
        return self._fit()[1]

    def _chooser(self, neighbour_step: bool) -> Chooser:
        if neighbour_step not in self._choosers:
            self._choosers[neighbour_step] = Chooser(*self._fit(), neighbour_step)
        return self._choosers[neighbour_step]

    def _per_hypothesis(self, per_finalist: Floats) -> Floats:
        values = np.zeros(self._pool.n_hypotheses)
        values[self._race.finalists] = per_finalist
        return values

    @property
    def leader(self) -> int:
        return int(self._race.finalists[self._race.leader])

    @property
    def p_best(self) -> Floats:
        return self._per_hypothesis(self._race.p_best)

    def confidence_in(self, hypothesis: int) -> float:
        return float(self._per_hypothesis(self._race.within)[hypothesis])

    def contenders(self) -> Indices:
        race = self._race
        alive = race.within >= CONTENDER * min(1, race.within[race.leader])
        return race.finalists.compress(alive)

    @one_thread
    def choose(self, turn: Turn, neighbour_step: bool) -> int | None:
        return self._chooser(neighbour_step).choose(turn)

    def accuracy(self, hypotheses: Indices) -> Estimate:
        mean = self._accuracies.mean[hypotheses]
        margin = 1.96 * np.sqrt(self._accuracies.variances(hypotheses))
        return Estimate(mean, (mean - margin).clip(0), (mean + margin).clip(None, 1))

    def labels(self) -> tuple[Indices, Floats]:
        return self._accuracies.labels()

    def annotator_errors(self) -> Estimate:
        return self._accuracies.crowd.errors(self._accuracies.weights.held_out)

    @one_thread
    def answers_needed(self, confidence: float) -> int | None:
        """Each answer is taken to remove the same share of the variance as the next few."""
        share = self._race.share_to_learn(confidence)
        needed = FIRST_TOUCH * -log(1 - share) / max(self._chooser(True).learning_rate(), 1e-12)
        disputed = self._pool.cell_sizes @ self._pool.disputed
        if needed > disputed:  # further opinions on an item teach next to nothing
            return None
        return max(1, ceil(needed), self._race.labels_for_trust(confidence))
