"""The search as the service runs it: the public class, and what only a job needs of it."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ulam.search import validation as check
from ulam.search.arrays import Indices, Mask
from ulam.search.claims.base import Goal, Purpose, Requirement
from ulam.search.claims.certificate import Names, certificate_file
from ulam.search.claims.convergence import Converged, Question
from ulam.search.claims.forecast import AnswersNeeded
from ulam.search.claims.gate import GateAudit, Pair
from ulam.search.claims.measurement import fair_sample
from ulam.search.claims.rehearsal import rehearse
from ulam.search.claims.shuffle import Shuffle, first_among
from ulam.search.facade import Search
from ulam.search.ledger import Ledger
from ulam.search.machines import MachineReport, machine_reports
from ulam.search.outputs import GradedPool
from ulam.search.pool import Pool
from ulam.search.posteriors import ScoredPosterior
from ulam.search.posteriors.base import Estimate, SearchSettings
from ulam.search.posteriors.best import BestPosterior
from ulam.search.posteriors.best.by_class import ClassScores, class_scores
from ulam.search.theory.splitting import pick


class AuditProgress(NamedTuple):
    leader: int  # a column
    rivals_left: int  # 0 once it is certified
    answers: int  # items labelled since the shuffle
    skipped: int  # items that it still needs, which were skipped and count against the leader


class ServedSearch(Search):
    """Replicas must share one shuffle, so this search never shuffles by itself, nor stores one."""

    @property
    def ledger(self) -> Ledger:
        """The standing answers, to read."""
        return self._ledger

    @property
    def pool(self) -> Pool:
        return self._pool

    @property
    def settings(self) -> SearchSettings:
        return self._settings

    @property
    def goal(self) -> Goal:
        return self._goal

    @property
    def metric(self) -> str:
        return self._metric_name

    @property
    def in_the_running(self) -> Mask:
        """Per column: whether the prior allows it."""
        return self._column_shares > 0

    def tell_all(self, answers: list[tuple[int, int, str]]) -> None:
        """As `tell` with each item, label and person, in a tenth of the time when they are many."""
        items, labels, _ = zip(*answers, strict=True)
        for extreme in min, max:
            self._answer(extreme(items), extreme(labels), "")
        self._changes += self._ledger.extend(answers)

    def class_scores(self, column: int, most: int) -> ClassScores:
        """Of the classes that this column predicts most often, or that are commonest."""
        posterior = self._fitted()
        assert isinstance(posterior, BestPosterior)
        return class_scores(posterior.fit().chances, int(self._pool.hypothesis_of[column]), most)

    def annotator_errors(self) -> Estimate:
        """The error rate of everyone in `ledger.names`."""
        return self._fitted().annotator_errors()

    def foremost(self, count: int) -> Indices:
        """The columns that head the ranking, found without `best`'s dear intervals."""
        p_best, others = self.p_best, np.arange(self._pool.n_columns) != self.leader
        if isinstance(self._posterior, BestPosterior):
            mean = self._posterior.fit().scores.mean[self._pool.hypothesis_of]
        else:
            mean = self.accuracy().mean
        return np.lexsort((-mean, -p_best, ~self.in_the_running, others))[:count]

    def gaps(self, columns: Indices, behind: int | None = None) -> Estimate | None:
        """How far each is behind that column or the leader. None under `exact`."""
        lead, posterior = self._lead(), self._posterior
        if not isinstance(posterior, ScoredPosterior):
            return None
        hypotheses = self._pool.hypothesis_of[columns]
        ahead = lead.leader if behind is None else int(self._pool.hypothesis_of[behind])
        mean, low, high = posterior.gaps(hypotheses, ahead)
        # Where annotators take sides, the other side may be the right one.
        sides = np.append(lead.contested_by, lead.leader)
        contested, widest = np.isin(hypotheses, sides) & (ahead in sides), np.maximum(high, -low)
        return Estimate(mean, np.where(contested, -widest, low), np.where(contested, widest, high))

    def aim(self, goal: Goal, shuffle: Shuffle | None, certified: int | None) -> None:
        """Take up the job's goal and shuffle, and the column that it last certified."""
        if goal != self._goal or shuffle is not self._claims.shuffle:
            self._goal = self._checked(*goal)
            self._claims = self._claims_with(shuffle)
        hypothesis_of = self._pool.hypothesis_of
        self._claims.last_certified = None if certified is None else int(hypothesis_of[certified])

    @property
    def compares(self) -> bool:
        """Whether any two hypotheses differ. If not, there is never a claim."""
        return self._claims.compares

    @property
    def shuffle_due(self) -> bool:
        return self._fitted_claims().shuffle_due()

    def new_shuffle(self, seed: str, attempt: int) -> Shuffle:
        """One to store, and then to `aim` with."""
        self.refit()
        return self._new_shuffle(seed, attempt)

    def _shuffle(self) -> None:
        """The job does it: see `shuffle_due`."""

    def _draws(self) -> dict[str, Any]:
        return {}

    def gate(self, pair: Pair, shuffle: Shuffle | None) -> GateAudit:
        """For two columns. With no shuffle, only labels that leave no doubt at all can decide."""
        if shuffle is None:
            shuffle = replace(self.new_shuffle("", 1), known=np.arange(self._pool.n_items))
        candidate, baseline = self._pool.hypothesis_of[[pair.candidate, pair.baseline]].tolist()
        risk = shuffle.risk_of_pair(pair.candidate, pair.baseline, self._goal.risk)
        return GateAudit(self._strategy, Pair(candidate, baseline, pair.margin), shuffle, risk)

    def answers_to_gate(self, pair: Pair, shuffle: Shuffle | None) -> int:
        self.refit()
        gate = self.gate(pair, shuffle or self.new_shuffle("rehearsal", 1))
        return max(rehearse(self._strategy, gate.draws_needed), 1)

    def request(self, requests: list[Requirement]) -> None:
        """Have these served before the search's own needs. It lasts until `aim` changes them."""
        self._claims.requests = requests

    @property
    def requested(self) -> bool:
        return bool(self._fitted_claims().open_requests())

    def unmet(self) -> list[Purpose]:
        """What the search still needs answers for, the most urgent first."""
        return [requirement.purpose for requirement in self._fitted_claims().unmet()]

    def question(self, annotator: str, pending: Iterable[int]) -> Question | None:
        """As `ask`, with the reason. Once nothing is unmet, it goes on searching."""
        return self._question(annotator, set(pending), go_on=True)

    def claim(self, earlier: Converged | None) -> Converged | None:
        """What may be claimed now. It keeps its date for as long as it has held."""
        hypothesis = self._fitted_claims().converged()
        if hypothesis is None:
            return None
        now = Converged(self._column(hypothesis), len(self._ledger))
        return earlier if earlier and earlier.leader == now.leader else now

    def forecast(self) -> AnswersNeeded | None:
        """The further answers until the posterior is sure. None if too soon to say, or never."""
        return self._forecast.answers_needed(self._lead(), self._goal.confidence)

    def machine_question(self, name: str, skipped: Iterable[int] = ()) -> int | None:
        """An item that this program has neither answered nor skipped, a disputed one if it can."""
        items = self._eligibility.open_items(name)
        items[self._ledger.machines.items_of(name)] = items[list(skipped)] = False
        if (items & self._pool.decisive).any():
            items &= self._pool.decisive
        rng = np.random.default_rng([self._settings.seed, len(self._ledger.machines)])
        return pick(np.flatnonzero(items), rng) if items.any() else None

    def machines(self) -> list[MachineReport]:
        """How far each program agrees with people."""
        return machine_reports(self._ledger, self.fair_sample())

    def fair_draw(self, annotator: str, pending: Iterable[int]) -> int | None:
        """The next item of the shuffle that has no label, for a fair sample."""
        shuffle, held = self._claims.shuffle, np.fromiter(pending, np.intp)
        wanted = self._eligibility.askable(annotator, held) & ~self._ledger.labelled
        return first_among(shuffle.order, wanted) if shuffle else None

    def fair_sample(self) -> Indices:
        """The labelled items that are a simple random sample of those unlabelled at the shuffle."""
        if self._claims.shuffle is None:
            return np.zeros(0, np.intp)
        order = self._claims.shuffle.order
        if isinstance(self._pool, GradedPool):  # only the leader's outputs are drawn
            order = order[self._pool.scored(self._lead().leader)[order]]
        reached = fair_sample(order, self._ledger, self._eligibility)
        return reached[self._ledger.labelled[reached]]

    def audit_progress(self) -> AuditProgress | None:
        """None until an audit has begun."""
        claims, leader, labelled = self._fitted_claims(), self._lead().leader, self._ledger.labelled
        if claims.audit is None or claims.shuffle is None:
            return None
        rivals = np.isin(self._pool.hypothesis_of, claims.audit.duels(leader).rivals)
        skipped = claims.audit.needed(leader, np.flatnonzero(self._eligibility.skipped & ~labelled))
        answers = int(labelled[claims.shuffle.order].sum())
        return AuditProgress(self._column(leader), int(rivals.sum()), answers, len(skipped))

    def answers_to_certify(self, attempt: int) -> int | None:
        """About how many more answers a certificate takes, or None if it cannot be had.

        This reads the whole pool a few times. `attempt` counts if there is no shuffle yet.
        """
        if not self.compares or self._target != "best" or self._strategy_name == "agnostic":
            return None
        if not check.auditable(self._settings.metric):
            return None
        audit = self._claims.audit_of(
            self._claims.shuffle or self.new_shuffle("rehearsal", attempt)
        )
        return rehearse(self._strategy, partial(audit.draws_needed, self._lead().leader))

    def certificate(self, names: Names) -> Iterator[bytes] | None:
        """The file that `ulam verify` checks, or None while nothing is certified."""
        leader, shuffle = self.certified, self._claims.shuffle
        if leader is None or shuffle is None:
            return None
        limits = self.in_the_running, self._settings.tolerance, self._goal.risk, self.metric
        return certificate_file(self._pool, self._ledger, shuffle, leader, *limits, names)
