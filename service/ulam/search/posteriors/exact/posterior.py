"""Eq. 1 of Nowak (2009), with the noise given or learned for each annotator."""

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ulam.search.arrays import Floats, Indices
from ulam.search.ledger import Change, Ledger
from ulam.search.pool import Pool
from ulam.search.posteriors.base import Estimate, SearchSettings, State
from ulam.search.posteriors.error_rates import CROWDS, ErrorRates, crowd_odds
from ulam.search.posteriors.exact.agreement import Agreements
from ulam.search.theory.splitting import MARGIN, heaviest

GOLD_ERROR = 1e-6  # not zero, so that a pool in which nothing matches the gold still has an order
PLAUSIBLE_MASS = 0.99
USUAL_ERROR_SHARE, USUAL_WEIGHT = 0.35, 25  # for planning: a guess, and the answers it is worth


class ExactPosterior:
    """All that it needs of the answers is how often each annotator contradicts each hypothesis."""

    def __init__(self, pool: Pool, ledger: Ledger, settings: SearchSettings) -> None:
        self._pool, self._ledger, self._settings = pool, ledger, settings
        self._rates = ErrorRates(pool.n_classes)
        self._tie_breaks = np.random.default_rng(settings.seed).random(pool.n_hypotheses)
        with np.errstate(divide="ignore"):
            self._log_prior = np.log(settings.prior) + pool.gold_misses * math.log(GOLD_ERROR)
        self._answers = np.zeros(0, np.intp)
        self._misses = np.zeros((0, pool.n_hypotheses), np.intp)
        self._log_likelihood = np.zeros((len(CROWDS), pool.n_hypotheses))
        self._normalise()

    def refit(self, changes: Sequence[Change]) -> None:
        if newcomers := len(self._ledger.names) - len(self._answers):
            self._answers = np.pad(self._answers, (0, newcomers))
            self._misses = np.pad(self._misses, ((0, newcomers), (0, 0)))
        by_annotator = defaultdict(list)
        for change in changes:
            by_annotator[change.annotator].append(change)
        for annotator, theirs in by_annotator.items():
            before = self._evidence_of(annotator)
            for item, label, _, sign in theirs:
                gold = self._pool.gold[item]
                truths = self._pool.votes_on(item) if gold < 0 else gold
                self._misses[annotator] += sign * (truths != label)
                self._answers[annotator] += sign
            self._log_likelihood += self._evidence_of(annotator) - before
        self._normalise()

    def _evidence_of(self, annotator: int) -> Floats:
        noise, misses = self._settings.noise, self._misses[annotator]
        if noise is None:
            return self._rates.log_evidence(int(self._answers[annotator]), misses)
        return np.asarray(misses * math.log(noise / (self._pool.n_classes - 1) / (1 - noise)))

    def _normalise(self) -> None:
        odds = crowd_odds(int(np.count_nonzero(self._answers)))
        logs = self._log_likelihood + self._log_prior + np.log(odds + 1e-300)[:, None]
        self._joint = np.exp(logs - logs.max())  # kinds of crowd × hypotheses
        self._joint /= self._joint.sum()
        self.p_best: Floats = self._joint.sum(0)
        tied = self.p_best >= self.p_best.max() * (1 - MARGIN)
        self.leader = int((tied + self._tie_breaks).argmax())

    def confidence_in(self, hypothesis: int) -> float:
        return min(float(self.p_best[hypothesis]), 1.0)

    @cached_property
    def _agreements(self) -> Agreements:
        return Agreements(self._pool)

    def accuracy(self, hypotheses: Indices) -> Estimate:
        return self._agreements.accuracy(hypotheses, self.p_best)

    def contenders(self) -> Indices:
        descending = np.sort(self.p_best)[::-1]
        least = descending[np.searchsorted(np.cumsum(descending), PLAUSIBLE_MASS)]
        return np.flatnonzero(self.p_best >= least * (1 - MARGIN))

    def labels(self) -> tuple[Indices, Floats]:
        pool = self._pool
        cells = np.arange(pool.n_cells)
        mass, side, abstaining = heaviest(pool.votes, cells, self.p_best, pool.n_classes, 0)
        probability = np.minimum(mass + abstaining / pool.n_classes, 1.0)[pool.cell_of]
        known = pool.gold >= 0
        return np.where(known, pool.gold, side[pool.cell_of]), np.where(known, 1.0, probability)

    def annotator_errors(self) -> Estimate:
        likely = np.flatnonzero(self.p_best > 1e-6 * self.p_best.max())
        table = np.empty((3, len(self._answers)))
        for annotator, answers in enumerate(self._answers.tolist()):
            misses, case = np.unique(self._misses[annotator, likely], return_inverse=True)
            weights = [np.bincount(case, kind[likely]) for kind in self._joint]
            table[:, annotator] = self._rates.summary(answers, misses, np.array(weights, float))
        return Estimate(*table)

    def planning_errors(self) -> tuple[Floats, Floats]:
        """Rough error rates of those who will answer next, and each one's share of the work."""
        if self._settings.noise is not None:
            return np.array([self._settings.noise]), np.ones(1)
        chance = self._rates.grid[-1]
        misses = self._misses @ self.p_best
        usual = USUAL_ERROR_SHARE * chance * USUAL_WEIGHT
        crowd = (misses.sum() + usual) / (self._answers.sum() + USUAL_WEIGHT)
        errors = (misses + usual) / (self._answers + USUAL_WEIGHT)
        work = np.append(self._answers, 1)  # the last is a newcomer
        return np.minimum(np.append(errors, crowd), chance), work / work.sum()

    def state(self) -> State:
        return {
            "answers": self._answers,
            "misses": self._misses,
            "log_likelihood": self._log_likelihood,
        }

    def load(self, state: State) -> None:
        self._answers, self._misses = state["answers"], state["misses"]
        self._log_likelihood = state["log_likelihood"]
        self._normalise()
