"""What the posteriors of ratings and of preferences have in common.

Each holds two beliefs. The *informed* one draws on the judges, and picks the leader. The other
takes each hypothesis *apart*, from people's answers alone. The confidence is the lower of the two,
and an interval spans both.
"""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np

from ulam.arrays import Floats, Indices
from ulam.search.ledger import Change, Ledger
from ulam.search.outputs import OutputPool
from ulam.search.posterior import CONTENDER, Estimate, Posterior, SearchSettings, State
from ulam.search.race.judges import MOST_JUDGES, Judges
from ulam.search.race.quality import Normal
from ulam.search.race.top_two import CAUTION, SURE, top_two
from ulam.search.threads import one_thread

DRAWS, Z = 1000, 1.96
Result = TypeVar("Result")


class RacePosterior(Posterior):
    def __init__(self, pool: OutputPool, ledger: Ledger, settings: SearchSettings) -> None:
        self._outputs, self._ledger, self._settings = pool, ledger, settings
        # With the bare seed, the turns would undo a user's own shuffle by the same seed.
        self.running, rng = settings.prior > 0, np.random.default_rng([settings.seed, 4])
        self.turn = rng.permutation(pool.n_items) / pool.n_items  # each item's, from 0 to 1
        half = rng.standard_normal((DRAWS // 2, 2, pool.n_hypotheses))
        self._normals = np.concatenate([half, -half]).transpose(1, 0, 2)
        self._tie_breaks = 1e-9 * rng.random(pool.n_hypotheses)
        self._known: dict[object, Any] = {}
        self._judges: tuple[int, Judges] | None = None

    @abstractmethod
    def beliefs(self) -> tuple[Normal, Normal]:
        """About the scores: informed, and apart."""

    @abstractmethod
    def _behind(self, leader: int) -> tuple[Normal, Normal]:
        """The same about each one's gap to the leader, with variances and no covariances."""

    @abstractmethod
    def _within(self, hypothesis: int) -> list[float]:
        """By each belief: the chance that no rival is more than the tolerance ahead of it."""

    def refit(self, changes: Sequence[Change]) -> None:
        self._known = {}

    def state(self) -> State:
        """Nothing: a fit is as quick as a load."""
        return {}

    def load(self, state: State) -> None:
        self._known = {}

    def once(self, name: object, work: Callable[[], Result]) -> Result:
        """Its result is kept until the next answer."""
        if name not in self._known:
            with one_thread:
                self._known[name] = work()
        result: Result = self._known[name]
        return result

    @property
    def judges(self) -> Judges:
        pool, machines = self._outputs, self._ledger.machines
        if self._judges is None or self._judges[0] != machines.version:
            busiest = np.argsort(-np.bincount(machines.annotators), kind="stable")[:MOST_JUDGES]
            tables = (machines.table[:, machines.annotators == who] for who in busiest)
            scores = [pool.scores_by(*table[:2]) for table in tables if table.size]
            judges = pool.judges.beside(Judges.of(scores, pool.authors)) if scores else pool.judges
            self._judges = machines.version, judges
        return self._judges[1]

    def turn_of(self, rng: np.random.Generator) -> tuple[Indices, bool]:
        """The hypotheses in the order in which to try them, and whether that order is cautious."""
        informed, apart = self.once("weights", self._weights)
        cautious = rng.random() < CAUTION and self.confidence_in(self.leader) < SURE
        weights = apart if cautious else informed
        order = np.argsort(rng.exponential(size=len(weights)) / weights.clip(1e-200))
        return order[self.running[order]], cautious

    def _weights(self) -> list[Floats]:
        gaps, slacks = self._behind(self.leader), (0, self._settings.tolerance)
        return [
            top_two(*each, self.leader, self.running) for each in zip(gaps, slacks, strict=True)
        ]

    def draws(self, which: int) -> Floats:
        """Of the scores, by one of the beliefs."""
        mean, covariance = self.beliefs()[which]
        return np.asarray(
            self.once(("draws", which), lambda: mean + self._normals[0] @ root(covariance))
        )

    def _weighed_winners(self) -> tuple[Indices, Floats]:
        """The stated prior is on who is best, so it weighs each draw by its winner."""
        winners = np.where(self.running, self.draws(0), -np.inf).argmax(1)
        return winners, self._settings.prior[winners] / self._settings.prior[winners].sum()

    @property
    def leader(self) -> int:
        return self.once("leader", self._leader)

    def _leader(self) -> int:
        expected = self.beliefs()[0].mean + self._tie_breaks
        if np.ptp(self._settings.prior[self.running]) > 1e-12:
            expected += (self._weighed_winners()[1] - 1 / DRAWS) @ self.draws(0)
        return int(np.where(self.running, expected, -np.inf).argmax())

    @property
    def p_best(self) -> Floats:
        return self.once(
            "p", lambda: np.bincount(*self._weighed_winners(), len(self.running)).astype(float)
        )

    def _chances(self, hypothesis: int) -> list[float]:
        return self.once(("within", hypothesis), lambda: self._within(hypothesis))

    def confidence_in(self, hypothesis: int) -> float:
        return min(self._chances(hypothesis)) * bool(self.running[hypothesis])

    def contenders(self) -> Indices:
        """A judge alone rules nobody out."""
        gap, variance = self._behind(self.leader)[1]
        near = gap - Z * np.sqrt(variance) <= self._settings.tolerance
        least = CONTENDER * self.confidence_in(self.leader)
        kept = [
            h
            for h in map(int, np.flatnonzero(near & self.running))
            if max(self._chances(h)) >= least
        ]
        return np.union1d(np.array(kept, np.intp), [self.leader])

    def accuracy(self, hypotheses: Indices) -> Estimate:
        beliefs = [Normal(mean, covariance.diagonal()) for mean, covariance in self.beliefs()]
        return _spanning(beliefs, hypotheses, lowest=0)

    def gaps(self, hypotheses: Indices, leader: int) -> Estimate:
        return _spanning(self._behind(leader), hypotheses, lowest=-1)

    def labels(self) -> tuple[Indices, Floats]:
        """What people said on average. No label is guessed."""
        labels = self._ledger.consensus().current
        return labels, np.where(labels >= 0, 1.0, 0.0)

    def answers_needed(self, ledger: Ledger, now: float, confidence: float) -> int | None:
        return None


def root(covariance: Floats) -> Floats:
    """The symmetric one, which exists when some scores are known exactly."""
    values, vectors = np.linalg.eigh(covariance)
    return np.asarray(vectors * np.sqrt(values.clip(0)) @ vectors.T)


def _spanning(beliefs: Sequence[Normal], hypotheses: Indices, lowest: int) -> Estimate:
    means, variances = np.array(beliefs).transpose(1, 0, 2)[..., hypotheses]
    reach = Z * np.sqrt(variances.clip(0))
    return Estimate(*np.clip([means[0], (means - reach).min(0), (means + reach).max(0)], lowest, 1))
