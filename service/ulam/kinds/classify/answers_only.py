"""Beliefs about a pool that has no hypotheses: labels and error rates from the answers alone."""

from collections.abc import Sequence

import numpy as np

from ulam.arrays import Floats, Indices
from ulam.search.error_rates import ANY_CROWD, ErrorRates
from ulam.search.ledger import Change, Ledger
from ulam.search.pool import Pool
from ulam.search.posterior import Estimate, Posterior, SearchSettings, State

ROUNDS = 20
USUAL_ERROR, USUAL_WEIGHT = 0.1, 10  # a guess at anyone's error, and the answers it is worth


class AnswersOnly(Posterior):
    """The model of Dawid and Skene (1979) with one error rate an annotator, fitted on demand."""

    leader = -1
    p_best = np.zeros(0)

    def __init__(self, pool: Pool, ledger: Ledger, settings: SearchSettings) -> None:
        self._pool, self._ledger, self._noise = pool, ledger, settings.noise
        self._seed = settings.seed

    def labels(self) -> tuple[Indices, Floats]:
        pool = self._pool
        items, beliefs, _ = self._fit()
        label = np.zeros(pool.n_items, np.intp)
        probability = np.full(pool.n_items, 1 / pool.n_classes)
        ties = 1e-9 * np.random.default_rng(self._seed).random(beliefs.shape)
        label[items], probability[items] = (beliefs + ties).argmax(1), beliefs.max(1)
        gold = self._ledger.gold
        return np.where(gold < 0, label, gold), np.where(gold < 0, probability, 1.0)

    def annotator_errors(self) -> Estimate:
        checks, misses = self._fit()[2]
        rates, everyone = ErrorRates(self._pool.n_classes), np.arange(len(checks))
        sure = np.ones((1, len(checks)))
        return rates.estimate(everyone, checks - misses, misses, sure, ANY_CROWD)

    def _fit(self) -> tuple[Indices, Floats, Floats]:
        """The answered items, their labels' posteriors, and each annotator's checks and misses."""
        ledger, n_classes, people = self._ledger, self._pool.n_classes, len(self._ledger.names)
        items, row = np.unique(ledger.units, return_inverse=True)
        gold = ledger.gold[items]
        # An answer says something about its annotator only if there is another to check it by.
        checked = (ledger.answers_on[ledger.units] > 1) | (gold[row] >= 0)
        checks = np.bincount(ledger.annotators, checked, people)
        errors = np.full(people, self._noise or USUAL_ERROR)
        for _ in range(1 if self._noise else ROUNDS):
            weights = np.log((1 - errors) * (n_classes - 1) / errors).clip(0)
            scores = np.zeros((len(items), n_classes))
            np.add.at(scores, (row, ledger.labels), weights[ledger.annotators])
            scores[gold >= 0, gold[gold >= 0]] += 1e6
            beliefs = np.exp(scores - scores.max(1, keepdims=True))
            beliefs /= beliefs.sum(1, keepdims=True)
            wrong = checked * (1 - beliefs[row, ledger.labels])
            misses = np.bincount(ledger.annotators, wrong, people)
            errors = (misses + USUAL_ERROR * USUAL_WEIGHT) / (checks + USUAL_WEIGHT)
        return items, beliefs, np.array([checks, misses])

    def refit(self, changes: Sequence[Change]) -> None:
        """Nothing is kept between reads."""

    def confidence_in(self, hypothesis: int) -> float:
        return 0.0

    def accuracy(self, hypotheses: Indices) -> Estimate:
        return Estimate(*np.zeros((3, 0)))

    def contenders(self) -> Indices:
        return np.zeros(0, np.intp)

    def state(self) -> State:
        return {}

    def load(self, state: State) -> None:
        """The ledger is the whole state."""
