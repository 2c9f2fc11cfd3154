"""What the search has found."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import TYPE_CHECKING, Annotated, cast

import typer

from ulam.cli import terminal
from ulam.cli.rating import in_words
from ulam.cli.session import JobName, Session
from ulam.cli.terminal import Exit, cell, chance, percent, say, say_table, shortened
from ulam.cli.verdict import findings, say_ending, say_verdict, verdict_of
from ulam.wording import Scale, counted

if TYPE_CHECKING:
    from rich.console import Group
    from rich.table import Table

    from ulam.client.job import RemoteJob
    from ulam.schemas.jobs import Job
    from ulam.schemas.reports import Convergence, Hypothesis

Criterion = Annotated[str | None, typer.Option(metavar="NAME", help="On this criterion alone.")]

SHOWN_HYPOTHESES = 8


def _details(now: "Convergence") -> Iterator[str]:
    yield f"The job is {now.state}, with {counted(now.answers, 'answer')}."
    if now.missing:
        lacks = [counted(now.missing.items, "more labelled item")] if now.missing.items else []
        lacks += [f"{n} more of {cell(name)}" for name, n in now.missing.classes.items()]
        yield f"A model needs {shortened(', '.join(lacks), 120)}."
    yield from (f"Warning: {cell(warning)}" for warning in now.warnings)


def ranking_table(hypotheses: list["Hypothesis"], now: "Convergence") -> "Table":
    """Gaps, and no accuracies: answers to disputed items say little about the level."""
    columns: dict[str, list[object]] = {
        ">#": list(range(1, len(hypotheses) + 1)),
        "Hypothesis": [one.name + " (retired)" * one.retired for one in hypotheses],
    }
    scale = now.score.scale
    if now.score.averaged:
        levels = (
            (one.estimated_score, one.estimated_score_low, one.estimated_score_high)
            for one in hypotheses
        )
        columns[f">Estimated {now.score.name}{' (%)' * scale.is_share}"] = [
            ranged(scale, *each) for each in levels
        ]
    # Beside a certificate, the label model's chances would be taken for the audit's.
    if verdict_of(now).kind not in ("certified", "nothing-to-compare"):
        columns[">Chance to be the very best"] = [chance(one.p_best) for one in hypotheses]
        columns["May be within the tolerance"] = [one.contender for one in hypotheses]
    if verdict_of(now).kind != "nothing-to-compare" and hypotheses[0].gap is not None:
        columns[">Estimated points behind"] = [
            "leader",
            *(ranged(scale, one.gap, one.gap_low, one.gap_high) for one in hypotheses[1:]),
        ]
    if any(one.cost is not None for one in hypotheses):
        columns[">Cost"] = [one.cost and f"{one.cost:g}" for one in hypotheses]
    if any(one.unread for one in hypotheses):
        columns[">Unusable"] = [percent(one.unread or 0, 1) for one in hypotheses]
    return terminal.table(list(columns), zip(*columns.values(), strict=True))


def ranged(scale: Scale, *figures: float | None) -> str:
    return "{} ({} to {})".format(*(scale.figure(figure or 0) for figure in figures))


def _overview(now: "Convergence") -> "Group":
    from rich.console import Group
    from rich.text import Text

    verdict, *figures = findings(now)
    overview = Group(Text(verdict, "bold"), *map(Text, [*figures, *_details(now)]))
    if top := now.hypotheses[:SHOWN_HYPOTHESES]:
        overview.renderables.extend([Text(), ranking_table(top, now), Text()])
    return overview


@contextmanager
def live_view() -> Iterator[Callable[["Convergence"], None]]:
    """Yields a function that shows convergence: redrawn in a terminal, a line a time elsewhere."""
    from rich.live import Live

    if not sys.stdout.isatty():
        yield lambda now: say(" ".join(findings(now)))
        return
    with Live(console=terminal.console(), auto_refresh=False) as live:
        yield lambda now: live.update(_overview(now), refresh=True)


def _settings(remote: "RemoteJob") -> "Job":
    """Whoever may read a job's results gets more than its brief."""
    return cast("Job", remote.info())


def status(session: Session, job: JobName) -> None:
    """Give the verdict: who leads, and whether that is certified or an estimate."""
    remote = session.job(job)
    if not session.printed_json(now := remote.convergence()):
        terminal.console().print(_overview(now))
        settings = _settings(remote)
        if settings.gate or settings.focus:
            for _, request in remote.requests():
                if request:
                    say(cell(request.text))
        say_ending(now, settings)


def watch(
    session: Session,
    job: JobName,
    until_done: Annotated[
        bool, typer.Option("--until-done", help="Stay on through teaching, until the job ends.")
    ] = False,
) -> None:
    """Follow a job live until it has its verdict.

    Exits with 7 if the search ends short of what the job asks for: the confidence, a certificate
    or a precision. With --json, prints a line for each change.
    """
    from ulam.client.waiting import has_verdict

    remote = session.job(job)
    with nullcontext(terminal.say_json) if session.as_json else live_view() as show:
        for now in remote.watch():
            show(now)
            if now.state == "done" or (
                not until_done and has_verdict(now, lambda: _settings(remote))
            ):
                break
    settings = _settings(remote)
    if not session.as_json:
        say_ending(now, settings)
    if _fell_short(now, settings):
        terminal.hint(f"The search ended without converging. {now.reason or ''}")
        raise typer.Exit(Exit.NOT_CONVERGED)


def _fell_short(now: "Convergence", job: "Job") -> bool:
    from ulam.client.waiting import has_nothing_to_compare, is_measured

    if has_nothing_to_compare(now):
        return not is_measured(now, job.precision)
    return now.converged is None


def ranking(session: Session, job: JobName, criterion: Criterion = None) -> None:
    """Rank every hypothesis, with how far each is behind the leader."""
    remote = session.job(job)
    hypotheses, now = remote.ranking(criterion), remote.convergence()
    if any(one.unread for one in hypotheses):
        terminal.warn(now.warnings)
    if session.printed_json(hypotheses):
        return
    if hypotheses:
        terminal.console().print(ranking_table(hypotheses, now))
        say()
    say_verdict(now, _settings(remote))


def history(session: Session, job: JobName) -> None:
    """Show how the search's estimate changed: its leader, and its confidence."""
    remote = session.job(job)
    if session.printed_json(points := remote.history()):
        return
    if (verdict := verdict_of(remote.convergence())).kind == "nothing-to-compare":
        say(cell(verdict.text))
    else:
        rows = [(point.answers, point.leader, chance(point.confidence)) for point in points]
        say_table([">Answers", "Leader", ">Confidence"], rows, empty="No answers yet.")


def disputes(
    session: Session,
    job: JobName,
    limit: Annotated[int, typer.Option(min=1, help="How many items.")] = 10,
) -> None:
    """Show the most disputed items, with their answers and notes."""
    if session.printed_json(found := session.job(job).disputes(limit)):
        return
    for dispute in found:
        sure = "on average" if dispute.probability is None else chance(dispute.probability)
        say(f"{cell(dispute.item.id)}: {cell(dispute.label)}, {sure}", "bold")
        say(f"  {cell(shortened(dispute.item.text or dispute.item.image, 300))}")
        if dispute.output:
            say(f"  Output: {cell(shortened(dispute.output.text, 300))}")
        for output in dispute.outputs or ():
            say(f"  {output.title}: {cell(shortened(output.text, 300))}")
        for one in dispute.answers:
            note = f" ({cell(one.note)})" if one.note else ""
            say(f"  - {cell(one.annotator)} said {cell(in_words(one.label, one.labels))}{note}")
    if not found:
        say("No item is disputed.")


def report(
    session: Session,
    job: JobName,
    alpha: Annotated[
        float | None, typer.Option(help="The annotators' error rate, for Theorem 2's bound.")
    ] = None,
) -> None:
    """Give the verdict, describe the pool, and say what the theory guarantees for it."""
    remote = session.job(job)
    with terminal.progress("Analysing the pool"):
        found = remote.report(alpha)
    if session.printed_json(found):
        return
    say_verdict(remote.convergence(), settings := _settings(remote))
    pool = {
        "Items": f"{found.items:,}",
        "Hypotheses": f"{found.hypotheses:,}",
        "Duplicates": [" = ".join(names) for names in found.duplicates],
        "Complements": [" ≠ ".join(names) for names in found.complements],
    }
    theory = {
        "Cells": f"{found.cells:,} groups of items that no hypothesis tells apart",
        "Neighborly": found.neighborly,
        "c*": None if found.c_star is None else f"{found.c_star:.3g}",
        "λ": None if found.rate is None else f"{found.rate:.3g}",
        "Answers guaranteed enough": found.guaranteed_answers,
    }
    say("\nPool", "bold")
    say_table([], pool.items())
    if "classes" in settings.can:  # The theory is about classifiers.
        say("\nTheory (the verdict does not rest on it)", "bold")
        say_table([], [fact for fact in theory.items() if fact[1] is not None])
        for note in found.notes:
            say(cell(note))
    terminal.hint(f"For a page to hand on: ulam summary {remote.id} -o summary.html")
