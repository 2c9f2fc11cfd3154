"""The thinking half of a round: what to believe and whom to ask what. It writes nothing."""

import time
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection, bindparam, func, select

from ulam import metrics
from ulam.jobs import progress
from ulam.jobs.live import LiveJob
from ulam.jobs.progress import Aim
from ulam.jobs.records import JobRecord
from ulam.learn.teaching import choose_lesson
from ulam.schemas.queries import DoneTurn, Turn, WaitTurn
from ulam.schemas.reports import Convergence
from ulam.store.database import Database
from ulam.store.schema import leases, members, queries, users

_LEASES = select(*leases.c["item", "annotator", "query_id", "expires_at"]).where(
    leases.c.job_id == bindparam("job")
)
_ADMITTED = (members.c.job_id == bindparam("job")) & members.c.admitted & ~members.c.excluded
_ANNOTATORS = (
    select(func.count()).join_from(members, users).where(_ADMITTED, users.c.role != "viewer")
)
_LAST_ASKED = (
    select(members.c.name, func.max(queries.c.asked_at))
    .join(queries, (queries.c.job_id == members.c.job_id) & (queries.c.annotator == members.c.name))
    .where(_ADMITTED, queries.c.purpose != "import")
    .group_by(members.c.name)
)


class Lease(NamedTuple):
    item: int
    annotator: str
    query_id: str
    expires_at: float


class Pick(NamedTuple):
    item: int
    purpose: str  # search, teach, or judge for an item drawn at random to judge a model on


@dataclass
class Plan:
    """Each asker is in one of `held`, `picks` and `idle`."""

    summary: Convergence
    exhausted: bool = False
    recheck_at: float | None = None
    held: list[Lease] = field(default_factory=list)
    picks: dict[str, Pick] = field(default_factory=dict)
    idle: dict[str, Turn] = field(default_factory=dict)


def load_leases(connection: Connection, job_id: str) -> list[Lease]:
    return [Lease(*row) for row in connection.execute(_LEASES, {"job": job_id})]


class Planner:
    def __init__(
        self, database: Database, job: JobRecord, live: LiveJob, leased: list[Lease]
    ) -> None:
        self._database, self._job, self._live = database, job, live
        now = time.time()
        self._open = {lease.annotator: lease for lease in leased if lease.expires_at > now}
        self._pending = [lease.item for lease in self._open.values()]
        self._plan = Plan(self._summary())
        self._aims = progress.aims(live, job, self._plan.summary)
        self._running_dry = bool(job.row.exhausted)

    def plan(self, askers: list[str]) -> Plan:
        plan, job = self._plan, self._job
        for annotator in askers:
            self._serve(annotator)
        reachable = self._reachable_aims(askers) if self._running_dry else self._aims
        plan.summary.state = progress.state(job, reachable)
        plan.summary.reason = progress.reason(self._live, job, plan.summary, reachable)
        if plan.summary.state == "done":
            plan.held.clear()
            plan.idle = dict.fromkeys(askers, DoneTurn(reason=plan.summary.reason or ""))
        return plan

    def _summary(self) -> Convergence:
        job = self._job
        # Figures stand as first stored, so that rounding on another replica cannot flicker them.
        if job.row.summary_revision == job.revision:
            return job.summary.model_copy()
        annotators = 1
        if job.settings.target == "exact":  # which alone depends on repeats
            with self._database.read() as connection:
                annotators = connection.scalar(_ANNOTATORS, {"job": job.id}) or 1
        with metrics.REFIT_SECONDS.time():
            return progress.measure(self._live, job, annotators)

    def _serve(self, annotator: str) -> None:
        plan, budget = self._plan, self._job.settings.budget
        if annotator in self._live.excluded:
            plan.idle[annotator] = DoneTurn(reason="This job has no more items for you.")
        elif self._job.row.paused:
            plan.idle[annotator] = WaitTurn(paused=True, reason="The job is paused.")
        elif annotator in self._open:
            plan.held.append(self._open[annotator])
        elif budget is not None and plan.summary.answers + len(self._pending) >= budget:
            plan.idle[annotator] = WaitTurn(reason="Others hold the last queries of the budget.")
        elif pick := self._pick(annotator):
            plan.picks[annotator] = pick
            self._pending.append(pick.item)
        elif any(self._choose(aim, annotator, []) for aim in self._aims):
            plan.idle[annotator] = WaitTurn(reason="Others hold the items that are left.")
        else:
            plan.idle[annotator] = DoneTurn(reason="The job has run out of items for you.")

    def _pick(self, annotator: str) -> Pick | None:
        for aim in self._aims:
            if pick := self._choose(aim, annotator, self._pending):
                return pick
            if self._pending and self._choose(aim, annotator, []):
                return None  # what they could do for this aim is only on loan
            self._running_dry = True
        return None

    def _choose(self, aim: Aim, annotator: str, pending: list[int]) -> Pick | None:
        live, settings = self._live, self._job.settings
        if aim == "search":
            item = live.search.ask(annotator, pending=pending)
            return None if item is None else Pick(item, "search")
        available = live.search.open_items(annotator) & ~live.tally.labelled
        available[pending] = False
        lesson = choose_lesson(
            available,
            *live.labels(),
            live.shortfall(settings.train_after),
            np.random.default_rng([settings.seed, live.revision, len(pending)]),
        )
        return lesson and Pick(lesson[0], "judge" if lesson[1] else "teach")

    def _reachable_aims(self, askers: list[str]) -> list[Aim]:
        """The aims that someone at work can still serve. Whoever comes later revives the rest."""
        at_work = self._at_work(askers)
        able = {aim: [bool(self._choose(aim, name, [])) for name in at_work] for aim in self._aims}
        self._plan.exhausted = not all(map(all, able.values()))
        reachable = [aim for aim in self._aims if any(able[aim]) or not at_work]
        if self._plan.exhausted and reachable:
            self._plan.recheck_at = min(filter(None, at_work.values()), default=None)
        return reachable

    def _at_work(self, askers: list[str]) -> dict[str, float | None]:
        """Who is at work, and until when: a lease's length, or for good if the last to be asked."""
        with self._database.read() as connection:
            last_asked = dict(connection.execute(_LAST_ASKED, {"job": self._job.id}).all())
        latest = sorted(last_asked, key=last_asked.__getitem__)[-1:]
        until = {name: at + self._job.settings.lease_seconds for name, at in last_asked.items()}
        recent = {name: end for name, end in until.items() if end > time.time()}
        staying = {*latest, *askers, *self._open} - self._live.excluded - recent.keys()
        return {**recent, **dict.fromkeys(staying)}
