"""A job's verdict in plain words. It names hypotheses, so annotators never see it."""

import math

from ulam.files import counted
from ulam.jobs.live import LiveJob
from ulam.schemas.jobs import Verdict
from ulam.schemas.reports import Certificate, Convergence
from ulam.store.jobs import JobRecord

_OF_A_CERTIFICATE = (
    "It does not show that these people's labels are true, "
    "or that other items would give the same result."
)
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
            f"{in_percent(cheapest.probability)} sure to be {_close_enough(job)}."
        )
    return found


def _close_enough(job: JobRecord) -> str:
    tolerance = job.settings.tolerance
    what = f"within {in_points(tolerance)} of the best" if tolerance else "the best"
    return "exactly right" if job.settings.target == "exact" else what + _in_metric(job)


def _in_metric(job: JobRecord) -> str:
    return "" if job.settings.metric == "accuracy" else f" in {job.settings.metric}"


def _of_the_race(live: LiveJob, job: JobRecord, summary: Convergence, searching: bool) -> Verdict:
    if not live.search.compares:
        return Verdict(kind="nothing-to-compare", text=_why_nothing(live))
    audit, after = summary.certificate, f"after {counted(summary.answers, 'answer')}"
    stopped = "" if searching or summary.converged else f" {_why_stopped(live, job, summary)}"
    if audit and audit.state == "certified":
        if stopped and "measurement" in live.search.unmet():
            stopped = f" Its score is not measured as finely as was asked.{stopped}"
        text = _certified(audit, job) + stopped
        return Verdict(kind="certified", text=text, caveat=_OF_A_CERTIFICATE)
    sure = in_percent(summary.confidence)
    if summary.converged:
        what = _close_enough(job)
        text = f"{summary.leader} is the estimated winner: {sure} sure to be {what}, {after}."
        return Verdict(kind="estimate", text=text, caveat=_OF_AN_ESTIMATE)
    if not summary.labelled_items:
        standing = "no output has a verdict" if job.grades else "no item has a label"
    elif audit:
        standing = f"{summary.leader} leads {after}, and is not certified"
    elif summary.confidence >= job.settings.confidence:
        measuring = "measurement" in live.search.unmet() or not job.settings.costs
        lacks = "its score is not yet measured" if measuring else "the cheapest is not yet decided"
        standing = f"{summary.leader} leads {after}, and {lacks}"
    else:
        goal = in_percent(job.settings.confidence)
        standing = f"{summary.leader} leads at {sure} {after}, short of the goal of {goal}"
    return Verdict(kind="undecided", text=f"Undecided{' so far' * searching}: {standing}.{stopped}")


def _certified(audit: Certificate, job: JobRecord) -> str:
    everything = "graded every output" if job.grades else "labelled every item"
    ahead = f"more than {in_points(audit.tolerance)} ahead" if audit.tolerance else "ahead"
    return (
        f"{audit.leader} is certified, at a risk of {100 * audit.risk:.4g} %. "
        f"If these people had {everything} once, no rival would be {ahead}{_in_metric(job)}."
    )


def _why_nothing(live: LiveJob) -> str:
    count = int(live.search.in_the_running.sum())
    if count == 1 < len(live.hypotheses):
        case = "all hypotheses but one are retired"
    elif count < 2:
        case = "the pool has only one hypothesis" if count else "the pool has no hypotheses"
    else:
        abstain = live.columns.predictions[:, 0].max() < 0
        case = f"all {count:,} hypotheses {'abstain' if abstain else 'agree'} on every item"
    return f"Nothing to compare: {case}."


def _why_stopped(live: LiveJob, job: JobRecord, summary: Convergence) -> str:
    if job.budget_spent(summary.answers):
        return "The budget is spent: raise it to go on."
    if live.search.halted:
        return live.search.halted
    audit = summary.certificate
    if audit and audit.skipped:
        return (
            f"The audit lacks {counted(audit.skipped, 'skipped item')}, "
            "and a skip counts against the leader: invite someone who can label them."
        )
    if audit and audit.state == "auditing":
        return "The annotators have nothing left to label: invite another, or widen the tolerance."
    return "The annotators have seen all that would help: invite another to go on."


def in_percent(probability: float) -> str:
    """Rounded down, so that a miss never reads as the goal, nor anything as certain."""
    return f"{min(math.floor(1000 * probability + 1e-9), 999) / 10:g} %"


def in_points(share: float) -> str:
    points = f"{100 * share:.4g}"
    return f"{points} point{'s' * (points != '1')}"
