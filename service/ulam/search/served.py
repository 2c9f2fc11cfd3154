"""The search as the service runs it: the public class, and what only a job needs of it."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from ulam.search import validation as check
from ulam.search.arrays import Indices
from ulam.search.claims.base import Goal, Purpose
from ulam.search.claims.certificate import Names, certificate_file
from ulam.search.claims.convergence import Claims, Converged, Question
from ulam.search.claims.forecast import AnswersNeeded
from ulam.search.claims.measurement import fair_sample
from ulam.search.claims.rehearsal import answers_to_certify
from ulam.search.claims.shuffle import Shuffle, first_among
from ulam.search.facade import Search
from ulam.search.ledger import Ledger
from ulam.search.machines import MachineReport, machine_reports
from ulam.search.outputs import GradedPool
from ulam.search.posteriors import ScoredPosterior
from ulam.search.posteriors.base import Estimate
from ulam.search.posteriors.best import BestPosterior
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

    def annotator_errors(self) -> Estimate:
        """The error rate of everyone in `ledger.names`."""
        return self._fitted().annotator_errors()

    def foremost(self, count: int) -> Indices:
        """The columns that head the ranking, found without `best`'s dear intervals."""
        p_best, others = self.p_best, np.arange(self._pool.n_columns) != self.leader
        if isinstance(self._posterior, BestPosterior):
            mean = self._posterior.fit().accuracies.mean[self._pool.hypothesis_of]
        else:
            mean = self.accuracy().mean
        return np.lexsort((-mean, -p_best, others))[:count]

    def gaps(self, columns: Indices) -> Estimate | None:
        """Per column: how far it is behind the leader, with a 95 % interval. None under `exact`."""
        lead, posterior = self._lead(), self._posterior
        if not isinstance(posterior, ScoredPosterior):
            return None
        hypotheses = self._pool.hypothesis_of[columns]
        mean, low, high = posterior.gaps(hypotheses, lead.leader)
        contested = np.isin(hypotheses, lead.contested_by)  # the other side may be the right one
        return Estimate(mean, np.where(contested, -high, low), high)

    def aim(self, goal: Goal, shuffle: Shuffle | None, certified: int | None) -> None:
        """Take up the job's goal and shuffle, and the column that it last certified."""
        if goal != self._goal or shuffle is not self._claims.shuffle:
            self._goal = check.goal(*goal, self._target, self._strategy_name)
            self._claims = Claims(self._strategy, self._eligibility, goal, shuffle)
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
        shuffle = self._claims.shuffle or self.new_shuffle("rehearsal", attempt)
        risk, leader = self._goal.risk, self._lead().leader
        return answers_to_certify(self._strategy, shuffle, risk, leader)

    def certificate(self, names: Names) -> Iterator[bytes] | None:
        """The file that `ulam verify` checks, or None while nothing is certified."""
        leader, shuffle = self.certified, self._claims.shuffle
        if leader is None or shuffle is None:
            return None
        limits = self._settings.tolerance, self._goal.risk
        return certificate_file(self._pool, self._ledger, shuffle, leader, *limits, names)
