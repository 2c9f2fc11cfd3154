"""Where a job stands: its convergence summary, and the rules for its state."""

from typing import Literal

import numpy as np

from ulam import metrics
from ulam.arrays import Floats
from ulam.files import folded, listed
from ulam.jobs import beliefs
from ulam.jobs.labelling import issuing
from ulam.jobs.labelling.verdicts import verdict
from ulam.jobs.live import LiveJob
from ulam.jobs.naming import costs_of, metric_name, score_of
from ulam.jobs.reports import unread
from ulam.schemas.choices import State
from ulam.schemas.reports import Certificate, Cheapest, Claim, Convergence, Measured, Missing
from ulam.search.certifying import audit_progress, proved_tolerance
from ulam.search.forecast import AnswersNeeded
from ulam.search.ranking import ranking
from ulam.search.warnings import warnings
from ulam.store import members
from ulam.store.beliefs import Belief
from ulam.store.database import Database
from ulam.store.jobs import JobRecord
from ulam.wording import counted

Aim = Literal["search", "teach"]


def refit(database: Database, job: JobRecord, live: LiveJob) -> tuple[Belief | None, Convergence]:
    """The job's belief, if that is new, and its summary, whose state is still to be decided."""
    # Figures stand as first stored, so that rounding on another replica cannot flicker them.
    if job.summary_revision == job.revision and job.convergence:
        return None, Convergence.model_validate_json(job.convergence)
    annotators = 1
    if live.engine.kind.realizable:  # which alone depends on repeats
        people = members.by_name(database, job.id).values()
        annotators = sum(p.admitted and p.counts and p.role != "viewer" for p in people) or 1
    with metrics.REFIT_SECONDS.time():
        belief = beliefs.belief_of(live, job)
        summary = _summary(live, job, belief, annotators)
        issuing.review(live, job, summary)
        return belief, summary


def _summary(live: LiveJob, job: JobRecord, belief: Belief, annotators: int) -> Convergence:
    engine, settings = live.engine, job.settings
    lacking = None if "train" in engine.refusals else live.shortfall(settings.train_after)
    summary = Convergence(
        state="searching",
        score=score_of(settings),
        answers=live.answers,
        machine_answers=live.machine_answers,
        labelled_items=int(engine.ledger.labelled.sum()),
        labels_by=engine.ledger.labels_by,
        labels_suffice=lacking is not None and lacking.suffices,
        warnings=too_few_hypotheses(len(live.hypotheses)) or warnings(engine, annotators),
    )
    if lacking is not None and not lacking.suffices and job.outline.has_inputs:
        classes = {job.classes[label]: count for label, count in lacking.classes.items()}
        summary.missing = Missing(items=lacking.items, classes=classes)
    if live.hypotheses:
        costs = costs_of(settings, live.hypotheses)
        top = ranking(belief.hypotheses[: beliefs.TOP], live.hypotheses, costs)
        summary.hypotheses = [one for one in top if not one.retired]
        summary.leader, summary.confidence = summary.hypotheses[0].name, engine.confidence
        summary.warnings += unread.warnings(belief, live.hypotheses, settings, engine.kind)
        summary.warnings += _unpriced(live, costs) + _partial(live, job)
        if summary.labelled_items and (cheapest := engine.cheapest):
            name = live.hypotheses[cheapest.hypothesis]
            summary.cheapest = Cheapest(name=name, probability=cheapest.probability)
        summary.contenders = int(engine.in_the_running[engine.contenders].sum())
        summary.converged = _claim(live, job)
        summary.certificate = _certificate(live, job)
        if score := engine.measured:
            named = {**vars(score), "hypothesis": summary.leader}
            terms = settings.model_dump(include={"confidence", "scope"})
            terms["metric"] = metric_name(settings)
            summary.measured = Measured(**named, **terms, labels_by=summary.labels_by)
            if score.skipped:
                summary.warnings.append(
                    f"The measured score leaves out {counted(score.skipped, 'skipped draw')}, "
                    "which widens its interval. Have someone label them."
                )
        needed = _forecast(live, job, summary) or (None, None, None)
        summary.answers_needed, summary.answers_needed_low, summary.answers_needed_high = needed
    return summary


def _unpriced(live: LiveJob, costs: Floats | None) -> list[str]:
    if costs is None:
        return []
    names = [
        live.hypotheses[c] for c in np.flatnonzero(np.isnan(costs) & live.engine.in_the_running)
    ]
    return [f"These have no cost, and so cannot be the cheapest: {listed(names)}."] * bool(names)


def _partial(live: LiveJob, job: JobRecord) -> list[str]:
    retired = set(map(folded, job.settings.retired))
    names = [name for name in live.columns.header.absent if folded(name) not in retired]
    lacking = f"These were not run on every item, and so cannot win: {listed(names)}."
    return [f"{lacking} The gate compares them on the items that they share."] * bool(names)


def _forecast(live: LiveJob, job: JobRecord, summary: Convergence) -> AnswersNeeded | None:
    if summary.converged:
        return AnswersNeeded(0, 0, 0)
    # It foresees only when the posterior will be sure, which is not when these jobs end.
    goes_further = job.settings.certify or job.settings.precision or job.settings.costs
    if goes_further or not live.engine.requirements.compares:
        return None
    return live.engine.forecast(job.settings.confidence)


def _certificate(live: LiveJob, job: JobRecord) -> Certificate | None:
    audit = audit_progress(live.engine)
    if audit is None or live.shuffle is None:
        return None
    return Certificate(
        **audit._asdict() | {"leader": live.hypotheses[audit.leader]},
        state="auditing" if live.engine.certified is None else "certified",
        risk=live.engine.goal.risk,
        tolerance=job.settings.tolerance,
        attempt=live.shuffle.attempt,
        labels_by=live.engine.ledger.labels_by,
        commitment=live.commitment,
    )


def too_few_hypotheses(count: int) -> list[str]:
    if count == 0:
        return ["The pool has no hypotheses, so the job only collects labels for a model."]
    if count == 1:
        return ["The pool has only one hypothesis, so there is nothing yet to compare it with."]
    return []


def aims(live: LiveJob, job: JobRecord, summary: Convergence) -> list[Aim]:
    """What the job still wants answers for, the more urgent first."""
    if job.budget_spent(summary.answers):
        return []
    then = job.settings.on_converged
    if not live.hypotheses:
        return ["teach"] if then == "continue" or not summary.labels_suffice else []
    wanted: list[Aim] = []
    racing = (live.engine.requirements.unmet() or then == "continue") and not live.engine.halted
    if racing or live.engine.requirements.open_requests():
        wanted.append("search")
    if then == "teach" and summary.missing:
        wanted.append("teach")
    return wanted


def conclude(live: LiveJob, job: JobRecord, summary: Convergence, reachable: list[Aim]) -> None:
    """Fill in what depends on the aims that annotators can still serve."""
    searching = "search" in reachable
    state: State = "searching" if searching else "teaching" if reachable else "done"
    summary.state = "paused" if job.paused else state
    summary.reason = None if searching else _reason(live, job, summary, reachable)
    if searching or not job.settings.certify or live.engine.certified is not None:
        summary.proved_tolerance = None
    elif summary.proved_tolerance is None and summary.labelled_items:
        summary.proved_tolerance = proved_tolerance(live.engine)
    summary.verdict = verdict(live, job, summary, searching)
    has_result = summary.converged or (summary.labelled_items and not searching)
    has_result = has_result or live.engine.pool.averages  # whose model can tell from the start
    if not has_result or summary.verdict.kind == "certified":
        summary.answers_to_certify = None
    elif summary.answers_to_certify is None:
        summary.answers_to_certify = live.answers_to_certify(job, final=not reachable)


def _reason(live: LiveJob, job: JobRecord, summary: Convergence, reachable: list[Aim]) -> str:
    """Why the search ended. Annotators read this, so it names no hypothesis."""
    sentences = []
    if summary.converged:
        sentences.append(
            f"The search converged after {counted(summary.converged.answers, 'answer')}."
        )
    if not live.engine.requirements.compares:
        sentences.append("The pool has no hypotheses to tell apart.")
    if job.budget_spent(summary.answers):
        budget = counted(job.settings.budget or 0, "answer")
        sentences.append(f"The budget of {budget} is spent.")
    elif live.engine.halted:
        sentences.append(live.engine.halted)
    elif reachable != aims(live, job, summary):
        sentences.append("The job ran out of items: its annotators have seen all that would help.")
    return " ".join(sentences)


def _claim(live: LiveJob, job: JobRecord) -> Claim | None:
    """It keeps its date for as long as it has held."""
    if (column := live.engine.converged) is None:
        return None
    leader, before = live.hypotheses[column], job.claim
    since = before.answers if before and before.leader == leader else live.answers
    return Claim(leader=leader, answers=since)
