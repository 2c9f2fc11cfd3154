"""Where a job stands: its convergence summary, and the rules for its state."""

from typing import Literal

import numpy as np

from ulam.files.errors import counted
from ulam.jobs.live import LiveJob
from ulam.jobs.records import JobRecord
from ulam.schemas.jobs import State
from ulam.schemas.reports import Claim, Convergence, Hypothesis, Missing

Aim = Literal["search", "teach"]
_TOP_FEW = 10


def measure(live: LiveJob, job: JobRecord, annotators: int) -> Convergence:
    """The summary's figures. Its state and reason are still to be decided."""
    search, settings = live.search, job.settings
    leader = None if search.leader is None else live.hypotheses[search.leader]
    lacking = live.shortfall(settings.train_after)
    summary = Convergence(
        state="searching",
        answers=live.tally.answers,
        labelled_items=live.tally.labelled_items,
        labels_suffice=lacking.suffices,
        warnings=too_few_hypotheses(len(live.hypotheses)) or search.warnings(annotators),
    )
    if not lacking.suffices and job.outline.has_inputs:
        classes = {job.classes[label]: count for label, count in lacking.classes.items()}
        summary.missing = Missing(items=lacking.items, classes=classes)
    if leader is not None:
        summary.leader, summary.confidence = leader, search.confidence
        summary.hypotheses = ranking(live, _TOP_FEW)
        summary.contenders = len(search.contenders)
        summary.converged = _claim(live, job, leader)
        summary.answers_needed = (
            0 if summary.converged else search.answers_needed(settings.confidence)
        )
    return summary


def too_few_hypotheses(count: int) -> list[str]:
    if count == 0:
        return ["The pool has no hypotheses, so the job goes straight to teaching."]
    if count == 1:
        return ["The pool has only one hypothesis, so there is nothing yet to compare it with."]
    return []


def ranking(live: LiveJob, top: int | None = None) -> list[Hypothesis]:
    search = live.search
    if search.leader is None:
        return []
    p_best, contenders = search.p_best, set(np.asarray(search.contenders).tolist())
    mean, low, high = search.accuracy()
    order = np.lexsort((-mean, -p_best, np.arange(len(mean)) != search.leader))[:top]
    return [
        Hypothesis(
            name=live.hypotheses[index],
            p_best=p_best[index],
            accuracy=mean[index],
            accuracy_low=low[index],
            accuracy_high=high[index],
            contender=index in contenders,
        )
        for index in order.tolist()
    ]


def aims(live: LiveJob, job: JobRecord, summary: Convergence) -> list[Aim]:
    """What the job still wants answers for, the more urgent first."""
    if _budget_spent(job, summary):
        return []
    then = job.settings.on_converged
    if not live.hypotheses:
        return ["teach"] if then == "continue" or not summary.labels_suffice else []
    wanted: list[Aim] = []
    if (summary.converged is None or then == "continue") and not live.search.halted:
        wanted.append("search")
    if then == "teach" and summary.missing:
        wanted.append("teach")
    return wanted


def state(job: JobRecord, reachable: list[Aim]) -> State:
    if job.row.paused:
        return "paused"
    if not reachable:
        return "done"
    return "searching" if reachable[0] == "search" else "teaching"


def reason(live: LiveJob, job: JobRecord, summary: Convergence, reachable: list[Aim]) -> str | None:
    """Why the search ended. Annotators read this, so it names no hypothesis."""
    if "search" in reachable:
        return None
    sentences = []
    if summary.converged:
        sentences.append(
            f"The search converged after {counted(summary.converged.answers, 'answer')}."
        )
    if not live.hypotheses:
        sentences.append("The pool has no hypotheses to tell apart.")
    if _budget_spent(job, summary):
        budget = counted(job.settings.budget or 0, "answer")
        sentences.append(f"The budget of {budget} is spent.")
    elif live.search.halted:
        sentences.append(live.search.halted)
    elif reachable != aims(live, job, summary):
        sentences.append("The job ran out of items: its annotators have seen all that would help.")
    return " ".join(sentences)


def _claim(live: LiveJob, job: JobRecord, leader: str) -> Claim | None:
    # The hypotheses' word for each other is not enough: someone has to have looked.
    looked = live.tally.labelled_items > 0 or len(live.hypotheses) == 1
    sure = looked and live.search.confidence >= job.settings.confidence
    claim = job.claim
    # A claim outlives later doubt, but not the withdrawal of an answer that it needed.
    reviewed = claim is not None and live.last_withdrawal > job.row.summary_revision
    if claim is not None and (not reviewed or (sure and claim.leader == leader)):
        return claim
    return Claim(leader=leader, answers=live.tally.answers) if sure else None


def _budget_spent(job: JobRecord, summary: Convergence) -> bool:
    return job.settings.budget is not None and summary.answers >= job.settings.budget
