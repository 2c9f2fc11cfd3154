"""A hurried round leaves its refit to a later round, or to whoever next reads the job.

That is for a job whose answers come faster than it can refit, and only while the *unheard* ones
are few. Their items count as pending, so the search asks as if those people were still thinking.
"""

import time

from ulam.jobs.labelling.planning import Planner
from ulam.jobs.labelling.storing import commit_picks
from ulam.jobs.live import LiveJob
from ulam.jobs.service import Service
from ulam.store import answers, asks
from ulam.store.asks import Lease
from ulam.store.jobs import JobRecord

_UNHEARD_SHARE, _MOST_UNHEARD = 0.05, 64
_SECONDS_BETWEEN_REFITS = 0.25
_MOST_CLASSES = 4


def hurry(service: Service, job: JobRecord, live: LiveJob, askers: list[str]) -> list[Lease]:
    """The askers' leases. There are none if the round has anything more to decide."""
    if len(askers) < 2 or not _may_wait(job, live):
        return []
    database = service.database
    unheard = answers.between(database, job.id, live.revision, job.revision)
    if sum(map(live.is_new_answer, unheard)) < job.revision - live.revision:
        return []  # a correction, a skip or a change to the job
    summary = job.summary.model_copy()
    leases, items = asks.leases_of(database, job.id), [entry.item for entry in unheard]
    plan = Planner(database, job, live, summary, leases, items).plan(askers)
    if plan.idle or plan.exhausted or summary.state != job.state:
        return []
    summary.answers += len(unheard)  # for the budget
    granted = commit_picks(service, job, live, plan)
    return [] if granted is None else plan.held + granted


def _may_wait(job: JobRecord, live: LiveJob) -> bool:
    return (
        _refits_are_dear(job)
        and not len(live.search.pool.gold_items)  # a gold question stays due until it is heard
        and 0 < job.revision - live.revision <= min(_UNHEARD_SHARE * live.answers, _MOST_UNHEARD)
        and time.monotonic() < live.summarised_at + _SECONDS_BETWEEN_REFITS
        and (job.epoch, job.summary_revision) == (live.epoch, live.revision)
        and (job.shuffle is None) == (live.shuffle is None)
    )


def _refits_are_dear(job: JobRecord) -> bool:
    """Dearer than allowing for many pending items. `agnostic` also needs answers in their turn."""
    is_best = job.settings.target == "best" and not job.grades
    return is_best and job.settings.strategy != "agnostic" and len(job.classes) <= _MOST_CLASSES
