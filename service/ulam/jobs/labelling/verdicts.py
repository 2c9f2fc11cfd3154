"""A job's verdict in plain words. It names hypotheses, so annotators never see it."""

import math

from ulam.jobs import capabilities
from ulam.jobs.live import LiveJob
from ulam.schemas.jobs import Verdict
from ulam.schemas.reports import Certificate, Convergence
from ulam.search.population import ON_TIME
from ulam.store.jobs import JobRecord
from ulam.verify import LATE_RIVALS
from ulam.wording import (
    BECOME_THE_EXPERT,
    RATERS_DIFFER,
    WHOSE_LABELS,
    counted,
    in_percent,
)

_OF_A_CERTIFICATE = {
    "experts": "It takes the experts' labels for true, and the pool for a fair sample of traffic.",
    "annotators": "It does not show that these people's labels are true: only an expert can reveal "
    "a mistake that they share. It takes the pool for a fair sample of traffic.",
}
_OF_AN_ESTIMATE = (
    "This rests on a model of the labels and of people's mistakes, "
    "which can be wrong. No audit has checked it."
)


def verdict(live: LiveJob, job: JobRecord, summary: Convergence, searching: bool) -> Verdict:
    found, cheapest = _of_the_race(live, job, summary, searching), summary.cheapest
    if not cheapest or found.kind not in ("certified", "estimate"):
        return found
    if cheapest.name == summary.leader:
        found.text += " Probably none that is cheaper is good enough."
    else:
        found.text += (
            f" The cheapest that is good enough is {cheapest.name}: an estimated "
            f"{in_percent(cheapest.probability)} sure to be {close_enough(job)}."
        )
    return found


def close_enough(job: JobRecord) -> str:
    if capabilities.kind(job.settings).realizable:
        return "exactly right"
    tolerance, scale = job.settings.tolerance, capabilities.kind(job.settings).scale
    if scale.head_to_head:
        return f"one that no rival beats in more than {50 + 100 * tolerance:.4g} % of the votes"
    what = f"within {scale.points(tolerance)} of the best" if tolerance else "the best"
    return what + _in_metric(job)


def _in_metric(job: JobRecord) -> str:
    return "" if job.settings.metric == "accuracy" else f" in {job.settings.metric}"


def _of_the_race(live: LiveJob, job: JobRecord, summary: Convergence, searching: bool) -> Verdict:
    if not live.engine.requirements.compares:
        return Verdict(kind="nothing-to-compare", text=_why_nothing(live))
    audit, after = summary.certificate, f"after {counted(summary.answers, 'answer')}"
    stopped = "" if searching or summary.converged else f" {_why_stopped(live, job, summary)}"
    if audit and audit.state == "certified":
        if stopped and _unmeasured(live):
            stopped = f" Its score is not measured as finely as was asked.{stopped}"
        elif stopped and audit.traffic_margin and job.settings.traffic_margin is not None:
            stopped = f" That margin is not as narrow as was asked.{stopped}"
        text = _certified(audit, job, live) + stopped
        caveat = _OF_A_CERTIFICATE[audit.labels_by]
        if audit.labels_by == "annotators" and len(live.engine.ledger.names) == 1:
            caveat += f" {BECOME_THE_EXPERT}"
        return Verdict(kind="certified", text=text, caveat=caveat)
    sure = in_percent(summary.confidence)
    if summary.converged:
        what = close_enough(job)
        text = f"{summary.leader} is the estimated winner: {sure} sure to be {what}, {after}."
        return Verdict(kind="estimate", text=text, caveat=_OF_AN_ESTIMATE)
    if not summary.labelled_items:
        standing = live.engine.kind.words.unlabelled
    elif audit:
        standing = f"{summary.leader} leads {after}, with {sure} confidence, but is not certified"
    elif summary.confidence >= job.settings.confidence:
        measuring = _unmeasured(live) or not job.settings.costs
        lacks = "its score is not yet measured" if measuring else "the cheapest is not yet decided"
        standing = f"{summary.leader} leads {after}, and {lacks}"
    else:
        goal = in_percent(job.settings.confidence)
        standing = (
            f"{summary.leader} leads {after}, with {sure} confidence, short of the goal of {goal}"
        )
    text = f"Undecided{' so far' * searching}: {standing}.{stopped}"
    if summary.proved_tolerance is not None:
        text += (
            f" By {WHOSE_LABELS[summary.labels_by]} so far, no rival is more than "
            f"{live.engine.kind.scale.points(summary.proved_tolerance)} ahead on this pool."
        )
    return Verdict(kind="undecided", text=text + _obstacles(live, summary))


def _obstacles(live: LiveJob, summary: Convergence) -> str:
    engine, audit, said = live.engine, live.engine.requirements.audit, ""
    if engine.population.arrivals[engine.lead.leader] != ON_TIME:
        said += (
            f" {summary.leader} came after some labels, so only items that were labelled later can "
            "prove it. If it was made without this job's labels, add it again as `untuned`."
        )
    if engine.requirements.held_back:
        said += f" {RATERS_DIFFER}"
        said += f" {BECOME_THE_EXPERT}" * (len(engine.ledger.names) == 1)
    if audit and audit.picked(engine.lead.leader):
        said += (
            f" Second looks went mostly to items that {summary.leader} had lost, so it must also "
            "win by the first answers."
        )
    return said


def _certified(audit: Certificate, job: JobRecord, live: LiveJob) -> str:
    engine, everything = live.engine, live.engine.kind.words.complete
    scale = capabilities.kind(job.settings).scale
    people = "the experts" if audit.labels_by == "experts" else "these people"
    margin = math.ceil(1000 * (audit.traffic_margin or 0) - 1e-9) / 1000
    traffic = f"On traffic like this pool, none {scale.ahead(margin, now=True)}."
    if audit.traffic_margin == 1:
        traffic = "These labels show nothing about other items."
    arrivals = engine.population.arrivals
    running = engine.pool.hypothesis_of[engine.in_the_running]
    if arrivals[running].max() > arrivals[engine.lead.leader]:
        traffic = f"{LATE_RIVALS} {traffic}"
    return (
        f"{audit.leader} is certified, at a risk of {100 * audit.risk:.4g} %. "
        f"If {people} had {everything}, "
        f"no rival would {scale.ahead(audit.tolerance)}{_in_metric(job)}. {traffic}"
    )


def _unmeasured(live: LiveJob) -> bool:
    return any(each.purpose == "measurement" for each in live.engine.requirements.unmet())


def _why_nothing(live: LiveJob) -> str:
    count = int(live.engine.in_the_running.sum())
    if count == 1 < len(live.hypotheses):
        case = "all hypotheses but one are retired, or lack some items"
    elif count < 2:
        case = "the pool has only one hypothesis" if count else "the pool has no hypotheses"
    else:
        abstain = live.columns.predictions[:, 0].max() < 0
        case = f"all {count:,} hypotheses {'abstain' if abstain else 'agree'} on every item"
    return f"Nothing to compare: {case}."


def _why_stopped(live: LiveJob, job: JobRecord, summary: Convergence) -> str:
    if job.budget_spent(summary.answers):
        return "The budget is spent: raise it to go on."
    if live.engine.halted:
        return live.engine.halted
    audit = summary.certificate
    if summary.measured and (more := summary.measured.items_needed):
        return f"The pool is too small for that precision: add about {counted(more, 'more item')}."
    if live.engine.ledger.experts and not live.invited_experts:
        return "Only experts' labels count now, and no expert is a member: invite one."
    if audit and audit.state == "certified" and job.settings.traffic_margin is not None:
        return "The pool is too small for it: add more items."
    if audit and audit.skipped:
        return (
            f"The audit lacks {counted(audit.skipped, 'skipped item')}, "
            "and a skip counts against the leader: invite someone who can label them."
        )
    if audit and audit.state == "auditing":
        return "The annotators have nothing left to label: invite another, or widen the tolerance."
    return "The annotators have seen all that would help: invite another to go on."
