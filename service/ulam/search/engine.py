"""The search that the service and a notebook both run. It speaks in numbers, and does no I/O.

Callers number hypotheses by *column* of their predictions. Inside, equal columns are one.
"""

import zlib
from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from ulam.arrays import Floats, Indices, Mask
from ulam.claims.measurement import MeasuredScore, fair_sample
from ulam.claims.shuffle import Shuffle, first_among
from ulam.schemas.choices import Capability
from ulam.search import options as checks
from ulam.search.annotators import (
    AnnotatorReport,
    annotator_reports,
    rater_reports,
    share_with_interval,
)
from ulam.search.cheapest import Choice
from ulam.search.confidence import Confidence
from ulam.search.eligibility import Eligibility
from ulam.search.forecast import AnswersNeeded
from ulam.search.ledger import Change, Ledger
from ulam.search.metrics import ACCURACY
from ulam.search.options import Goal, Options
from ulam.search.pool import Pool
from ulam.search.population import Origins, Population
from ulam.search.posterior import CONTENDER, Estimate, Posterior, State
from ulam.search.requirements import Question, Requirement, Requirements
from ulam.search.sampling import Sampling
from ulam.search.strategies import STRATEGIES, Lead
from ulam.search.strategies.request import QueryRequest
from ulam.search.theory.splitting import pick

if TYPE_CHECKING:
    from ulam.kinds import Kind


class Engine:
    """It never shuffles by itself, since a job's replicas must share one: see `shuffle_due`.

    Every read takes in the latest answers first. Use one from one thread at a time.
    """

    def __init__(
        self, kind: "Kind", pool: Pool, options: Options, goal: Goal, origins: Origins | None = None
    ) -> None:
        self.kind, self.pool, self.options = kind, pool, options
        self.settings, self._column_shares = checks.settings(kind, pool, options)
        self.refusals = kind.refusals(options.strategy, options.metric, pool.n_classes)
        self.goal, self._costs = self._checked(goal), checks.costs(options.costs, pool.n_columns)
        if self._costs is not None:
            self.require("costs")
        origins = origins or Origins.plain(pool.n_items)
        self.population = Population(kind, pool, self.settings.metric, origins)
        self.sampling = Sampling(self)
        self.begin(Ledger(pool))

    def require(self, capability: Capability) -> None:
        if reason := self.refusals.get(capability):
            raise ValueError(reason)

    def _checked(self, goal: Goal) -> Goal:
        if goal.certify:
            self.require("certify")
        if goal.precision is not None:
            self.require("measure")
        return goal.checked()

    def begin(self, ledger: Ledger, state: State | None = None) -> None:
        """Start again from these answers. Without the posterior's state, there must be none."""
        kind, pool, settings = self.kind, self.pool, self.settings
        posterior = kind.posterior(pool, ledger, settings)
        if state is not None:
            posterior.load(state)
        self.ledger, self.eligibility = ledger, Eligibility(pool, ledger, settings.reask)
        self._strategy = STRATEGIES[self.options.strategy](kind, pool, ledger, settings, posterior)
        self._changes: list[Change] = []
        self._fitted_at = ledger.stamp
        self._confidence = Confidence(self, self._strategy)
        self._requirements = Requirements(self, self._strategy, self._confidence, None)

    @property
    def costs_by_hypothesis(self) -> Floats | None:
        if self._costs is None:
            return None
        costs, kept = np.full(self.pool.n_hypotheses, np.inf), self.in_the_running
        np.minimum.at(costs, self.pool.hypothesis_of[kept], self._costs[kept])
        return costs

    def appoint(self, experts: Iterable[str]) -> None:
        """Take these people's answers for the truth. A shuffle of others' labels must then go."""
        self.ledger.appoint(experts)
        self.eligibility.recount_skips()

    def tell(self, answers: Iterable[tuple[int, int, str]], *, machine: bool = False) -> None:
        """Each is a question, the answer and who gave it."""
        if self.pool.paired:
            answers = [(*self.pool.read(asked, answer), who) for asked, answer, who in answers]
        if machine:
            self.ledger.machines.extend(answers)
        else:
            self._changes += self.ledger.extend(answers)

    def retract(
        self, unit: int, label: int, annotator: str, *, machine: bool = False, forget: bool = False
    ) -> None:
        unit, label = self.pool.read(unit, label)
        if machine:
            self.ledger.machines.remove(unit, label, annotator)
        else:
            self._changes.append(self.ledger.remove(unit, label, annotator, forget=forget))

    def skip(self, question: int, annotator: str | None) -> None:
        self.eligibility.skip(int(self.units_of([question])[0]), annotator)

    def units_of(self, questions: Iterable[int]) -> Indices:
        return np.array(sorted({self.pool.read(one, 0)[0] for one in questions}), np.intp)

    def posed(self, unit: int, annotator: str) -> int:
        """A unit that comes back to someone is put to them in the same way."""
        who = zlib.crc32(annotator.encode(errors="replace"))
        return self.pool.posed(unit, (self.settings.seed << 32) + who)

    def refit(self) -> None:
        if self._fitted_at != self.ledger.stamp:
            self._strategy.posterior.refit(self._changes)
            self._changes, self._fitted_at = [], self.ledger.stamp

    @property
    def posterior(self) -> Posterior:
        self.refit()
        return self._strategy.posterior

    @property
    def requirements(self) -> Requirements:
        self.refit()
        return self._requirements

    @property
    def lead(self) -> Lead:
        return self.requirements.lead()

    def question(
        self, annotator: str, pending: Iterable[int] = (), *, go_on: bool = True
    ) -> Question | None:
        """What to ask, beside the units that others hold. `go_on` searches past the goal."""
        settings, answers = self.settings, len(self.ledger)
        held = self.units_of(pending)
        if settings.budget is not None and answers + len(held) >= settings.budget:
            return None
        # Seeded by the moment, so that a restored search goes on as the original would have.
        who = zlib.crc32(annotator.encode(errors="replace"))
        rng = np.random.default_rng([settings.seed, answers, len(held), who])
        askable = self.eligibility.askable(annotator, held)
        counts = self.ledger.counts_for_claims(annotator)
        request = QueryRequest(askable, held, rng, counts, annotator)
        question = self.requirements.question(request, go_on)
        checks_them = question and self._strategy.asks_gold and settings.noise is None
        if checks_them and len(gold := self.eligibility.gold_due(annotator, held)):
            return Question(pick(gold, rng), "search")
        return question and question._replace(unit=self.posed(question.unit, annotator))

    @property
    def shuffle(self) -> Shuffle | None:
        return self._requirements.shuffle

    @property
    def shuffle_due(self) -> bool:
        """Whether the caller should now make a `new_shuffle`, keep it, and `aim` with it."""
        return self.requirements.shuffle_due()

    def new_shuffle(self, seed: str, attempt: int) -> Shuffle:
        (p_best, guide), items = self.requirements.confidence.guesses(), self.pool.item_of
        blind = 0 * items, np.zeros(len(items))
        labels = guide.labels() if self.population.scoring.most_trust else blind
        labelled, p_best = self.ledger.consensus().current >= 0, self._by_column(p_best)
        shuffle = Shuffle.of(seed, attempt, items, labelled, p_best, labels)
        return replace(shuffle, had_experts=bool(self.ledger.experts))

    def aim(self, goal: Goal, shuffle: Shuffle | None, certified: int | None = None) -> None:
        """Take up this goal and shuffle, and the column that was last certified."""
        if goal != self.goal or shuffle is not self.shuffle:
            self.goal = self._checked(goal)
            self._requirements = Requirements(self, self._strategy, self._confidence, shuffle)
        last = None if certified is None else int(self.pool.hypothesis_of[certified])
        self._requirements.last_certified = last

    def request(self, requests: list[Requirement]) -> None:
        """Have these served before the search's own needs, until `aim` changes anything."""
        self._requirements.requests = requests

    def fair_draw(self, annotator: str, pending: Iterable[int]) -> int | None:
        """The next unit of the shuffle that has no label, for a fair sample."""
        askable = self.eligibility.askable(annotator, np.fromiter(pending, np.intp))
        wanted = askable & ~self.ledger.labelled
        return first_among(self.shuffle.order, wanted) if self.shuffle else None

    @property
    def raters_differ(self) -> bool:
        """Whether a claim must allow for who happened to answer. A lone expert is the truth."""
        return self.pool.averages and len(self.ledger.experts) != 1

    def fair_sample(self) -> Indices:
        """The labelled units that are a simple random sample of those unlabelled at the shuffle."""
        if self.shuffle is None or self.pool.paired:
            return np.zeros(0, np.intp)
        order, labelled = self.shuffle.order, self.ledger.consensus().current >= 0
        if self.pool.n_hypotheses:  # a measurement draws only what can earn the leader anything
            order = order[self.kind.scoring(self.pool, ACCURACY).scored(self.lead.leader)[order]]
        reached = fair_sample(order, labelled | self.eligibility.skipped)
        return reached[labelled[reached]]

    @property
    def in_the_running(self) -> Mask:
        """Per column: whether the prior allows it."""
        return self._column_shares > 0

    def column(self, hypothesis: int) -> int:
        """Of the columns that are this hypothesis, the one with the most prior weight."""
        equal = self.pool.hypothesis_of == hypothesis
        return int(np.where(equal, self._column_shares, -1).argmax())

    def _by_column(self, probabilities: Floats) -> Floats:
        return probabilities[self.pool.hypothesis_of] * self._column_shares

    @property
    def leader(self) -> int | None:
        return self.column(self.lead.leader) if self.pool.n_hypotheses else None

    @property
    def confidence(self) -> float:
        return float(self.lead.confidence)

    @property
    def p_best(self) -> Floats:
        return self._by_column(self.lead.p_best)

    @property
    def contenders(self) -> Indices:
        lead = self.lead
        plausible = (np.arange(len(lead.p_best)) == lead.leader) | (lead.p_best >= CONTENDER)
        plausible[self.posterior.contenders()] = True
        return np.flatnonzero(plausible[self.pool.hypothesis_of])

    @property
    def converged(self) -> int | None:
        """The column that may be claimed now."""
        hypothesis = self.requirements.converged()
        return None if hypothesis is None else self.column(hypothesis)

    @property
    def certified(self) -> int | None:
        hypothesis = self.requirements.certified()
        return None if hypothesis is None else self.column(hypothesis)

    @property
    def measured(self) -> MeasuredScore | None:
        measurement, leader = self.requirements.measurement, self.lead.leader
        score = measurement.score(leader) if measurement else None
        if score is None:
            return None
        scale, shares = self.kind.scale, np.array([score.value, score.low, score.high])
        value, low, high = (scale.low + scale.span * shares).tolist()
        return replace(score, hypothesis=self.column(leader), value=value, low=low, high=high)

    @property
    def cheapest(self) -> Choice | None:
        by_cost, lead = self.requirements.cheapest, self.lead
        if self._costs is None or not (choice := by_cost and by_cost.choice(lead.leader)):
            return None
        equal = (self.pool.hypothesis_of == choice.hypothesis) & self.in_the_running
        capped = choice.hypothesis == lead.leader or len(lead.contested_by)
        chance = min(choice.probability, lead.confidence) if capped else choice.probability
        return Choice(int(np.where(equal, self._costs, np.inf).argmin()), chance)

    @property
    def halted(self) -> str | None:
        """Why the search cannot go on, if it cannot."""
        budget, reason = self.settings.budget, self.lead.halted
        if reason is None and budget is not None and len(self.ledger) >= budget:
            return f"The budget of {budget} answers is spent."
        return reason

    def gaps(self, columns: Indices, behind: int | None = None) -> Estimate | None:
        """How far each is behind that column or the leader, if the kind estimates that."""
        lead, hypotheses = self.lead, self.pool.hypothesis_of[columns]
        ahead = lead.leader if behind is None else int(self.pool.hypothesis_of[behind])
        if (gaps := self.posterior.gaps(hypotheses, ahead)) is None:
            return None
        # Where annotators take sides, the other side may be the right one.
        (mean, low, high), sides = gaps, np.append(lead.contested_by, lead.leader)
        contested, widest = np.isin(hypotheses, sides) & (ahead in sides), np.maximum(high, -low)
        return Estimate(mean, np.where(contested, -widest, low), np.where(contested, widest, high))

    def forecast(self, confidence: float) -> AnswersNeeded | None:
        """The further answers until the posterior is this sure. None if too soon to say."""
        if self.lead.halted or self.confidence >= confidence:
            return None
        likely = self.posterior.answers_needed(self.ledger, self.confidence, confidence)
        return AnswersNeeded.about(likely) if likely else None

    def labels(self) -> tuple[Indices, Floats]:
        """Each unit's true label if that is known, or else its likeliest, and its probability."""
        (labels, chance), gold = self.posterior.labels(), self.ledger.gold
        return np.where(gold < 0, labels, gold), np.where(gold < 0, chance, 1.0)

    def annotator_errors(self) -> Estimate:
        """For all in `ledger.names`. An expert errs only where gold or other experts differ."""
        ledger, errors = self.ledger, np.array(self.posterior.annotator_errors())
        experts = set() if self.pool.averages else ledger.experts & ledger.numbers.keys()
        for who in (ledger.numbers[name] for name in experts):
            units, labels, _ = ledger.table[:, ledger.annotators == who]
            errors[:, who] = share_with_interval(
                int((ledger.gold[units] != labels).sum()), len(units)
            )
        return Estimate(*errors)

    def annotators(self) -> list[AnnotatorReport]:
        ledger, errors = self.ledger, self.annotator_errors()
        if self.pool.averages:
            values, span = self.pool.values(ledger.labels), self.kind.scale.span
            leniency = self.posterior.leniencies()
            lenient = None if leniency is None else span * leniency.mean
            return rater_reports(ledger.table, values, ledger.names, errors, lenient)
        return annotator_reports(ledger.table, ledger.names, errors, self.pool.n_classes)
