"""What the search has found."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import TYPE_CHECKING, Annotated

import typer

from ulam.cli import terminal
from ulam.cli.session import JobName, Session
from ulam.cli.terminal import Exit, cell, chance, count, percent, say, say_table, shortened

if TYPE_CHECKING:
    from rich.console import Group
    from rich.table import Table

    from ulam.schemas.reports import Convergence, Hypothesis

SHOWN_HYPOTHESES = 8


def sentence(now: "Convergence") -> str:
    if now.state == "draft":
        return "The job has no pool yet."
    answers = count(now.answers, "answer")
    if now.leader is None:
        return f"{answers} so far, and no hypothesis leads."
    lead = f"{cell(now.leader)} leads with {chance(now.confidence)} confidence after {answers}."
    if now.converged:
        winner = "" if now.converged.leader == now.leader else f" on {cell(now.converged.leader)}"
        return f"{lead} The search converged{winner} at answer {now.converged.answers:,}."
    if now.answers_needed and now.state != "done":
        return f"{lead} About {now.answers_needed:,} more are needed."
    return lead


def _details(now: "Convergence") -> Iterator[str]:
    explained = now.reason and (not now.converged or (now.state == "done" and now.missing))
    yield f"The job is {now.state}." + (f" {cell(now.reason)}" if explained else "")
    if now.missing:
        lacks = [count(now.missing.items, "more labelled item")] if now.missing.items else []
        lacks += [f"{n} more of {cell(name)}" for name, n in now.missing.classes.items()]
        yield f"A model needs {shortened(', '.join(lacks), 120)}."
    yield from (f"Warning: {cell(warning)}" for warning in now.warnings)


def _ranking_table(hypotheses: list["Hypothesis"]) -> "Table":
    unread = any(one.unread for one in hypotheses)
    return terminal.table(
        [">#", "Hypothesis", ">P(best)", ">Accuracy", ">Interval", "Contender"]
        + [">Unread"] * unread,
        [
            [
                rank,
                one.name,
                chance(one.p_best),
                percent(one.accuracy, 1),
                f"{100 * one.accuracy_low:.1f} to {100 * one.accuracy_high:.1f}",
                one.contender,
                *[percent(one.unread or 0, 1)] * unread,
            ]
            for rank, one in enumerate(hypotheses, 1)
        ],
    )


def _overview(now: "Convergence") -> "Group":
    from rich.console import Group
    from rich.text import Text

    overview = Group(Text(sentence(now), "bold"), *map(Text, _details(now)))
    if now.hypotheses:
        overview.renderables.extend([Text(), _ranking_table(now.hypotheses[:SHOWN_HYPOTHESES])])
    return overview


@contextmanager
def live_view() -> Iterator[Callable[["Convergence"], None]]:
    """Yields a function that shows convergence: redrawn in a terminal, a line a time elsewhere."""
    from rich.live import Live

    if not sys.stdout.isatty():
        yield lambda now: say(sentence(now))
        return
    with Live(console=terminal.console(), auto_refresh=False) as live:
        yield lambda now: live.update(_overview(now), refresh=True)


def status(session: Session, job: JobName) -> None:
    """Say who leads, how surely, and how many more answers it needs."""
    if not session.printed_json(now := session.job(job).convergence()):
        terminal.console().print(_overview(now))


def watch(
    session: Session,
    job: JobName,
    until_done: Annotated[
        bool, typer.Option("--until-done", help="Stay on through teaching, until the job ends.")
    ] = False,
) -> None:
    """Follow a job live until it converges.

    Exits with 7 if the search ends without converging, as when its budget runs out.
    With --json, prints a line for each change.
    """
    changes = session.job(job).watch()
    with nullcontext(terminal.say_json) if session.as_json else live_view() as show:
        for now in changes:
            show(now)
            if now.state == "done" or (
                not until_done and (now.converged or now.state == "teaching")
            ):
                break
    if now.leader is not None and not now.converged:
        terminal.hint(f"The search ended without converging. {now.reason or ''}")
        raise typer.Exit(Exit.NOT_CONVERGED)


def ranking(session: Session, job: JobName) -> None:
    """Rank every hypothesis, with an interval on its accuracy."""
    remote = session.job(job)
    if not session.printed_json(hypotheses := remote.ranking()):
        terminal.console().print(_ranking_table(hypotheses) if hypotheses else "No hypotheses.")
    if any(one.unread for one in hypotheses):
        terminal.warn(remote.convergence().warnings)


def history(session: Session, job: JobName) -> None:
    """Show how the leader and the confidence changed."""
    if not session.printed_json(points := session.job(job).history()):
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
        say(
            f"{cell(dispute.item.id)}: {cell(dispute.label)}, {chance(dispute.probability)}", "bold"
        )
        say(f"  {cell(shortened(dispute.item.text or dispute.item.image, 300))}")
        for one in dispute.answers:
            note = f" ({cell(one.note)})" if one.note else ""
            say(f"  - {cell(one.annotator)} said {cell(one.label)}{note}")
    if not found:
        say("No item is disputed.")


def report(
    session: Session,
    job: JobName,
    alpha: Annotated[
        float | None, typer.Option(help="The annotators' error rate, for Theorem 2's bound.")
    ] = None,
) -> None:
    """Describe the pool, and what the theory guarantees for it."""
    remote = session.job(job)
    with terminal.progress("Analysing the pool"):
        found = remote.report(alpha)
    if session.printed_json(found):
        return
    facts = {
        "Items": f"{found.items:,}",
        "Hypotheses": f"{found.hypotheses:,}",
        "Cells": f"{found.cells:,} groups of items that no hypothesis tells apart",
        "Duplicates": [" = ".join(names) for names in found.duplicates],
        "Complements": [" ≠ ".join(names) for names in found.complements],
        "Neighborly": found.neighborly,
        "c*": None if found.c_star is None else f"{found.c_star:.3g}",
        "λ": None if found.rate is None else f"{found.rate:.3g}",
        "Answers guaranteed enough": found.guaranteed_answers,
    }
    say_table([], facts.items())
    for note in found.notes:
        say(cell(note))
