"""Eq. 1 of Nowak (2009), with the noise given or learned for each annotator."""

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ulam.arrays import Floats, Indices
from ulam.kinds.exact import forecast
from ulam.kinds.exact.agreement import Agreements
from ulam.kinds.exact.confidence import GUARDED_SHARES, against_rivals, log_likelihood
from ulam.search.error_rates import ANY_CROWD, CROWD_ODDS, CROWDS, ErrorRates
from ulam.search.ledger import Change, Ledger
from ulam.search.pool import Pool
from ulam.search.posterior import Estimate, Posterior, SearchSettings, State
from ulam.search.theory.splitting import MARGIN, heaviest, likeliest

GOLD_ERROR = 1e-6  # not zero, so that a pool in which nothing matches the gold still has an order
PLAUSIBLE_MASS = 0.99
LEARNING_NATS = 1.5  # the evidence that is spent on learning the noise, as simulations show
GRAIN = 2.0**-36  # multiples of it add up exactly, so the order of answers leaves no trace
USUAL_ERROR_SHARE, USUAL_WEIGHT = 0.35, 25  # for planning: a guess, and the answers it is worth


class ExactPosterior(Posterior):
    """It depends only on how often each annotator contradicts each hypothesis."""

    def __init__(self, pool: Pool, ledger: Ledger, settings: SearchSettings) -> None:
        self._pool, self._ledger, self._settings = pool, ledger, settings
        self._rates = ErrorRates(pool.n_classes)
        self.learns_noise = settings.noise is None
        allowed = np.where(settings.prior > 0, 0, -np.inf)
        self._log_allowed = allowed + pool.gold_misses * math.log(GOLD_ERROR)
        with np.errstate(divide="ignore"):
            self._log_prior = np.log(settings.prior)
        self._start_from(np.zeros(0, np.intp), np.zeros((0, pool.n_hypotheses), np.intp))

    def _start_from(self, answers: Indices, misses: Indices) -> None:
        self._answers, self._misses = answers, misses  # a row for each annotator
        self._all_misses = misses.sum(0)
        self._log_evidence = np.zeros((len(CROWDS), self._pool.n_hypotheses))
        for annotator in range(len(answers)):
            self._log_evidence += self._evidence_of(annotator)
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
                missed = sign * (truths != label)
                self._misses[annotator] += missed
                self._all_misses += missed
                self._answers[annotator] += sign
            self._log_evidence += self._evidence_of(annotator) - before
        self._normalise()

    def _evidence_of(self, annotator: int) -> Floats | float:
        """Kinds of crowd × hypotheses. With the noise given, who answered does not matter."""
        if not self.learns_noise:
            return 0.0
        logs = self._rates.log_evidence(int(self._answers[annotator]), self._misses[annotator])
        return np.rint(logs / GRAIN) * GRAIN

    def _at_errors(self, errors: Floats) -> Floats:
        answers, n_classes = int(self._answers.sum()), self._pool.n_classes
        return log_likelihood(errors, answers, self._all_misses, n_classes)

    def _normalise(self) -> None:
        if self.learns_noise:
            logs = self._log_evidence + np.log(CROWD_ODDS)[:, None]
        else:
            logs = self._at_errors(np.array([self._settings.noise]))
        peaks = logs.max(0)
        kinds = np.exp(logs - peaks)
        totals = kinds.sum(0)
        self._kinds = kinds / totals  # the posterior of each kind of crowd, given each hypothesis
        self._log_support = peaks + np.log(totals)
        logs = self._log_support + self._log_allowed + self._log_prior
        weights = np.exp(logs - logs.max())
        self._p_best: Floats = weights / weights.sum()
        self._leader = likeliest(self._p_best, self._settings.seed)

    @property
    def leader(self) -> int:
        return self._leader

    @property
    def p_best(self) -> Floats:
        return self._p_best

    def confidence_in(self, hypothesis: int) -> float:
        """The prior may lower the confidence, but only answers can raise it."""
        weighings = self._log_support[None]
        if self.learns_noise:
            guarded = self._at_errors(GUARDED_SHARES * self._rates.grid[-1])
            weighings = np.concatenate([weighings, guarded])
        supported = against_rivals(hypothesis, weighings + self._log_allowed)
        return min(float(self.p_best[hypothesis]), supported)

    @cached_property
    def _agreements(self) -> Agreements:
        return Agreements(self._pool, self._settings.seed)

    def accuracy(self, hypotheses: Indices) -> Estimate:
        return self._agreements.accuracy(hypotheses, self.p_best)

    def contenders(self) -> Indices:
        descending = np.sort(self.p_best)[::-1]
        least = descending[np.searchsorted(np.cumsum(descending), PLAUSIBLE_MASS)]
        return np.flatnonzero(self.p_best >= least * (1 - MARGIN))

    def labels(self) -> tuple[Indices, Floats]:
        pool = self._pool
        cells = np.arange(pool.n_cells)
        luck = np.random.default_rng([self._settings.seed, 1]).random(len(cells))
        mass, side, abstaining = heaviest(pool.votes, cells, self.p_best, pool.n_classes, 0, luck)
        probability = np.minimum(mass + abstaining / pool.n_classes, 1.0)[pool.cell_of]
        known = pool.gold >= 0
        return np.where(known, pool.gold, side[pool.cell_of]), np.where(known, 1.0, probability)

    def annotator_errors(self) -> Estimate:
        likely = np.flatnonzero(self.p_best > 1e-6 * self.p_best.max())
        joint = self._kinds[:, likely] * self.p_best[likely]
        crowds = CROWDS if self.learns_noise else ANY_CROWD
        # Number every count of misses that each annotator could have, and weigh those that occur.
        people, counts = len(self._answers), self._answers + 1
        first = np.cumsum(counts) - counts
        case_of = (first[:, None] + self._misses[:, likely]).ravel()
        cases = np.flatnonzero(np.bincount(case_of))
        by_kind = [np.bincount(case_of, np.tile(kind, people))[cases] for kind in joint]
        weights = np.array(by_kind, float)
        who = np.repeat(np.arange(people), counts)[cases]
        missed = cases - first[who]
        return self._rates.estimate(who, self._answers[who] - missed, missed, weights, crowds)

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

    @cached_property
    def _evenest(self) -> float:
        return forecast.evenest_split(self._pool)

    def answers_needed(self, ledger: Ledger, now: float, confidence: float) -> int | None:
        lopsided = min(self._evenest, max(1 - self.p_best.max(), 0.5))
        rate = forecast.nats_an_answer(lopsided, *self.planning_errors(), self._pool.n_classes)
        missing = forecast.nats_missing(self.p_best, confidence)
        missing += self.learns_noise * LEARNING_NATS / (1 + len(ledger) / 10)
        return max(1, math.ceil(missing / rate)) if rate >= 1e-6 else None

    def state(self) -> State:
        """It holds only counts, so it stays valid if the prior over error rates changes."""
        return {"answers": self._answers, "misses": self._misses}

    def load(self, state: State) -> None:
        self._start_from(state["answers"], state["misses"])
