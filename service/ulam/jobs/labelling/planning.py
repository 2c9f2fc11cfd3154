"""Whom to ask what, and so what state the job is in. It writes nothing."""

import time
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ulam.jobs.labelling import progress
from ulam.jobs.labelling.progress import Aim
from ulam.jobs.live import LiveJob
from ulam.learn.teaching import choose_lesson
from ulam.schemas.queries import DoneTurn, Turn, WaitTurn
from ulam.schemas.reports import Convergence
from ulam.store import asks
from ulam.store.asks import Lease, Purpose
from ulam.store.database import Database
from ulam.store.jobs import JobRecord


class Pick(NamedTuple):
    item: int
    purpose: Purpose


@dataclass
class Plan:
    """Each asker is in one of `held`, `picks`, `machine_picks` and `idle`."""

    summary: Convergence
    excluded: list[str]  # the annotators whom the summary leaves out
    exhausted: bool = False
    recheck_at: float | None = None
    held: list[Lease] = field(default_factory=list)
    picks: dict[str, Pick] = field(default_factory=dict)
    machine_picks: dict[str, int] = field(default_factory=dict)
    idle: dict[str, Turn] = field(default_factory=dict)


class Planner:
    def __init__(
        self,
        database: Database,
        job: JobRecord,
        live: LiveJob,
        summary: Convergence,
        leases: list[Lease],
    ) -> None:
        self._database, self._job, self._live = database, job, live
        now = time.time()
        self._open = {lease.annotator: lease for lease in leases if lease.expires_at > now}
        self._pending = [lease.item for lease in self._open.values()]
        self._plan = Plan(summary, sorted(live.excluded))
        self._aims = progress.aims(live, job, summary)
        self._running_dry = job.exhausted
        self._able: dict[tuple[Aim, str], bool] = {}

    def plan(self, askers: list[str]) -> Plan:
        plan, job = self._plan, self._job
        for annotator in askers:
            self._serve(annotator)
        people = [name for name in askers if name not in self._live.machines]
        reachable = self._reachable_aims(people) if self._running_dry else self._aims
        progress.conclude(self._live, job, plan.summary, reachable)
        if plan.summary.state == "done":
            plan.held.clear()
            plan.idle |= dict.fromkeys(people, DoneTurn(reason=plan.summary.reason or ""))
        return plan

    def _serve(self, annotator: str) -> None:
        plan, budget = self._plan, self._job.settings.budget
        if annotator in self._live.excluded:
            plan.idle[annotator] = DoneTurn(reason="This job has no more items for you.")
        elif self._job.paused:
            plan.idle[annotator] = WaitTurn(paused=True, reason="The job is paused.")
        elif annotator in self._live.machines:
            self._serve_machine(annotator)
        elif annotator in self._open:
            plan.held.append(self._open[annotator])
        elif budget is not None and plan.summary.answers + len(self._pending) >= budget:
            plan.idle[annotator] = WaitTurn(reason="Others hold the last queries of the budget.")
        elif pick := self._pick(annotator):
            plan.picks[annotator] = pick
            self._pending.append(pick.item)
        elif any(self._can(aim, annotator) for aim in self._aims):
            plan.idle[annotator] = WaitTurn(reason="Others hold the items that are left.")
        else:
            plan.idle[annotator] = DoneTurn(reason="The job has run out of items for you.")

    def _serve_machine(self, name: str) -> None:
        """It holds no item and spends no budget, so it may go on when people are done."""
        if (item := self._live.machine_question(name)) is None:
            self._plan.idle[name] = DoneTurn(reason="The job has run out of items for you.")
        else:
            self._plan.machine_picks[name] = item

    def _pick(self, annotator: str) -> Pick | None:
        for aim in self._aims:
            if pick := self._choose(aim, annotator, self._pending):
                self._able[aim, annotator] = True
                return pick
            if self._pending and self._can(aim, annotator):
                return None  # the items that they could answer are leased to others
            self._running_dry = True
        return None

    def _choose(self, aim: Aim, annotator: str, pending: list[int]) -> Pick | None:
        live, settings = self._live, self._job.settings
        if aim == "search":
            question = live.engine.question(annotator, pending)
            return Pick(*question) if question else None
        if annotator in live.engine.ledger.experts and not live.engine.ledger.counted.all():
            return None  # others can teach, and an expert's time is scarce
        available = live.engine.eligibility.open_units(annotator) & ~live.engine.ledger.labelled
        available[pending] = False
        lesson = choose_lesson(
            available,
            *live.labels(),
            live.shortfall(settings.train_after),
            np.random.default_rng([settings.seed, live.revision, len(pending)]),
        )
        if lesson is None:
            return None
        item, at_random = lesson
        # A draw from the job's shuffle also serves an audit or a measurement that comes later.
        if at_random and (drawn := live.engine.fair_draw(annotator, pending)) is not None:
            item = drawn
        return Pick(item, "measurement" if at_random else "teaching")

    def _reachable_aims(self, askers: list[str]) -> list[Aim]:
        """The aims that someone at work can still serve. Whoever comes later revives the rest."""
        plan = self._plan
        if plan.picks and all(any(self._can(aim, n) for n in plan.picks) for aim in self._aims):
            # Those just asked are at work for a lease's length, so nobody else need be looked at.
            plan.exhausted, plan.recheck_at = True, time.time() + self._job.settings.lease_seconds
            return self._aims
        at_work = self._at_work(askers)
        names = sorted(at_work, key=lambda name: name not in askers)  # the likeliest to be finished
        plan.exhausted = not all(self._can(aim, name) for aim in self._aims for name in names)
        reachable = [a for a in self._aims if not names or any(self._can(a, n) for n in names)]
        if plan.exhausted and reachable:
            plan.recheck_at = min(filter(None, at_work.values()), default=None)
        return reachable

    def _can(self, aim: Aim, annotator: str) -> bool:
        """Whether they could serve this aim, if nobody else held an item."""
        if (aim, annotator) not in self._able:
            self._able[aim, annotator] = bool(self._choose(aim, annotator, []))
        return self._able[aim, annotator]

    def _at_work(self, askers: list[str]) -> dict[str, float | None]:
        """Who is at work, and until when: a lease's length, or for good if last or an expert."""
        last_asked = asks.last_asked(self._database, self._job.id)
        latest = sorted(last_asked, key=last_asked.__getitem__)[-1:]
        until = {name: at + self._job.settings.lease_seconds for name, at in last_asked.items()}
        recent = {name: end for name, end in until.items() if end > time.time()}
        staying = {*latest, *askers, *self._open, *self._live.invited_experts}
        staying -= self._live.excluded | recent.keys()
        return {**recent, **dict.fromkeys(staying)}
