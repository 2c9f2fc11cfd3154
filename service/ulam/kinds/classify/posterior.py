"""The posterior for pools in which no hypothesis need be perfect."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ulam.arrays import Floats, Indices
from ulam.kinds.classify.answers import AnswerModel
from ulam.kinds.classify.by_class import class_scores
from ulam.kinds.classify.chances import LabelChances
from ulam.kinds.classify.design import Design
from ulam.kinds.classify.draws import Draws, standard_draws
from ulam.kinds.classify.sample import PoolSample
from ulam.kinds.classify.scores import JointScores
from ulam.kinds.classify.weights import fit_weights
from ulam.search.ledger import Change, Ledger
from ulam.search.machine_votes import machine_votes
from ulam.search.metrics import ACCURACY
from ulam.search.pool import Pool
from ulam.search.posterior import CONTENDER, ClassScores, Estimate, Posterior, SearchSettings, State
from ulam.search.threads import one_thread

# Beyond this, an interval for each costs more than the refit, and is worked out only when read.
MANY_HYPOTHESES = 256


class Fit(NamedTuple):
    chances: LabelChances
    scores: JointScores
    draws: Draws


class BestPosterior(Posterior):
    """Answers → `AnswerModel` → `Weights` → `LabelChances` → `JointScores` → `Draws`, afresh."""

    def __init__(self, pool: Pool, ledger: Ledger, settings: SearchSettings) -> None:
        self._pool, self._ledger, self._settings = pool, ledger, settings
        self.learns_noise = settings.noise is None
        rng = np.random.default_rng(settings.seed)
        with one_thread:
            self._design = Design(pool, settings, rng)
        self._sample = PoolSample(self._design, rng)
        self._normals = standard_draws(pool.n_hypotheses, rng)
        self._machines = lru_cache(1)(lambda _version: machine_votes(pool, ledger.machines))
        self._fit: Fit | None = None
        self._beliefs: dict[str, NDArray[Any]] = {}

    def refit(self, changes: Sequence[Change]) -> None:
        self.load({})
        self.fit()

    def state(self) -> State:
        """The beliefs about hypotheses and annotators. The weights are fitted again to ask."""
        state = {
            "leader": np.array([self.leader]),
            "p_best": self.p_best,
            "within": self._belief("within"),
            "errors": np.array(self.annotator_errors()),
        }
        if self._pool.n_hypotheses <= MANY_HYPOTHESES:
            state["accuracy"] = np.array(self.accuracy(np.arange(self._pool.n_hypotheses)))
        return state

    def load(self, state: State) -> None:
        self._fit, self._beliefs = None, dict(state)

    def fit(self) -> Fit:
        if self._fit is None:
            with one_thread:
                design = self._design.with_machines(self._machines(self._ledger.machines.version))
                answers = AnswerModel(design, self._ledger, self._settings.noise)
                chances = LabelChances(self._sample, answers, fit_weights(answers))
                scores = JointScores(chances, self._settings.metric, tied=True)
                self._fit = Fit(chances, scores, Draws(scores, self._settings, self._normals))
        return self._fit

    def _belief(self, name: str) -> NDArray[Any]:
        if name not in self._beliefs:
            draws = self.fit().draws
            p_best, within = np.zeros((2, self._pool.n_hypotheses))
            p_best[draws.finalists], within[draws.finalists] = draws.p_best, draws.within
            leader = draws.finalists[[draws.leader]]
            self._beliefs |= {"leader": leader, "p_best": p_best, "within": within}
        return self._beliefs[name]

    @property
    def leader(self) -> int:
        return int(self._belief("leader")[0])

    @property
    def p_best(self) -> Floats:
        return self._belief("p_best")

    def confidence_in(self, hypothesis: int) -> float:
        return float(self._belief("within")[hypothesis])

    def contenders(self) -> Indices:
        return np.flatnonzero(self._belief("within") >= CONTENDER * self.confidence_in(self.leader))

    def accuracy(self, hypotheses: Indices) -> Estimate:
        if "accuracy" in self._beliefs:
            return Estimate(*self._beliefs["accuracy"][:, hypotheses])
        return JointScores(self.fit().chances, ACCURACY).levels(hypotheses)

    def scores(self, hypotheses: Indices) -> Estimate:
        if self._settings.by_class:
            return self._to_report().levels(hypotheses)
        return self.accuracy(hypotheses)

    def gaps(self, hypotheses: Indices, leader: int) -> Estimate:
        return self._to_report().gaps(hypotheses, leader)

    def _to_report(self) -> JointScores:
        """The fit's own are for telling who is best."""
        return JointScores(self.fit().chances, self._settings.metric)

    def shortlist(self) -> Floats | None:
        return self.fit().scores.mean if self._pool.n_columns > MANY_HYPOTHESES else None

    def by_class(self, hypothesis: int, most: int) -> ClassScores:
        return class_scores(self.fit().chances, hypothesis, most)

    def chance_right(self, hypothesis: int) -> tuple[Floats, float]:
        return self.fit().chances.chance_right(hypothesis)

    def labels(self) -> tuple[Indices, Floats]:
        return self.fit().chances.labels(np.random.default_rng([self._settings.seed, 2]))

    def annotator_errors(self) -> Estimate:
        if "errors" in self._beliefs:
            return Estimate(*self._beliefs["errors"])
        chances = self.fit().chances
        return chances.answers.errors(chances.weights.held_out)
