"""The job's verdict, the figures that go with it, and the commands that would take it further."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ulam.cli.terminal import cell, hint, percent, say
from ulam.wording import counted

if TYPE_CHECKING:
    from ulam.schemas.jobs import Job, Verdict
    from ulam.schemas.reports import Convergence

USUAL_PRECISION = 0.03


def verdict_of(now: "Convergence") -> "Verdict":
    from ulam.schemas.jobs import Verdict

    return now.verdict or Verdict(kind="undecided", text="The job has no pool yet.")


def findings(now: "Convergence") -> Iterator[str]:
    """The verdict in the server's words, and then what is under way or measured."""
    yield cell(verdict_of(now).text)
    audit, measured = now.certificate, now.measured
    if audit and audit.state == "auditing":
        skipped = f", {counted(audit.skipped, 'item')} skipped" if audit.skipped else ""
        yield (
            f"Audit of {cell(audit.leader)}: {counted(audit.rivals_left, 'rival')} left to rule "
            f"out after {counted(audit.answers, 'answer')}{skipped}."
        )
        yield f"Its commitment, for `ulam verify --commitment`, is {audit.commitment}."
    elif now.answers_needed_high and now.state == "searching" and not audit:
        low, high = now.answers_needed_low, now.answers_needed_high
        yield f"An estimate should take {low:,} to {high:,} more answers."
    if now.answers_to_certify and now.state == "searching" and not now.converged:
        about = counted(int(float(f"{now.answers_to_certify:.2g}")), "more answer")
        yield f"A certificate should take about {about}."
    if measured:
        skipped = f", without {measured.skipped:,} that were skipped" if measured.skipped else ""
        draws = counted(measured.answers, "random draw") if measured.answers else "every item"
        whom = "the experts" if measured.labels_by == "experts" else "these annotators"
        score = f"agrees with {whom} on {percent(measured.value, 1)} of the {measured.scope}"
        figure, unit = now.score.scale.figure, "%" * now.score.scale.is_share
        if measured.metric != "accuracy":
            score = f"has {figure(measured.value)}{unit} in {measured.metric} by {whom}"
        yield (
            f"{cell(measured.hypothesis)} {cell(score)} "
            f"({100 * measured.confidence:g}% interval {figure(measured.low)} to "
            f"{figure(measured.high)}, from {draws}{skipped})."
        )


def next_steps(now: "Convergence", job: "Job") -> Iterator[str]:
    if verdict_of(now).kind == "certified":
        yield f"Save the certificate: ulam certificate {job.id} -o certificate.json"
        margin = (now.certificate and now.certificate.traffic_margin) or 0
        if job.traffic_margin is None and margin > job.tolerance:
            narrower = f"--traffic-margin {max(margin / 2, job.tolerance):.2g}"
            yield f"Narrow its margin on traffic: ulam change {job.id} {narrower}"
    elif now.answers_to_certify is not None and not job.certify:
        cost = now.answers_to_certify
        likely = f"about {counted(cost, 'more answer')}" if cost else "probably no more answers"
        yield f"Certify it, with {likely}: ulam certify {job.id}"
    if now.converged and "measure" in job.can and job.precision is None:
        yield f"Measure how good it is: ulam change {job.id} --precision {USUAL_PRECISION}"


def say_verdict(now: "Convergence", job: "Job") -> None:
    verdict, *figures = findings(now)
    say(verdict, "bold")
    for line in figures:
        say(line)
    say_ending(now, job)


def say_ending(now: "Convergence", job: "Job") -> None:
    """What the verdict does not show, and what to do about that."""
    if caveat := verdict_of(now).caveat:
        say(cell(caveat))
    for step in next_steps(now, job):
        hint(step)
