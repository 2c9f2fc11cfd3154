"""The questions that a release turns on."""

import shlex
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ulam.cli.data import say_saved
from ulam.cli.options import ReadingOptions, Untuned
from ulam.cli.results import Criterion, ranking_table
from ulam.cli.session import JobName, Session
from ulam.cli.terminal import Exit, cell, chance, console, hint, say, say_table, warn
from ulam.cli.transfer import Output, uploading, writing
from ulam.errors import Invalid
from ulam.wording import Scale, counted

if TYPE_CHECKING:
    from ulam.schemas.decisions import Comparison, GateResult, Interval
    from ulam.schemas.jobs import Gate

Candidate = Annotated[str, typer.Argument(help="The hypothesis in question.")]
Baseline = Annotated[str, typer.Option(metavar="NAME", help="The one to compare it with.")]
Margin = Annotated[
    float | None,
    typer.Option(
        min=0,
        max=0.999,
        help="How far behind it may be, as a share of the score's range.",
        show_default="0.01; 0.05 for rate, 0.1 for prefer",
    ),
]
Where = Annotated[
    str | None, typer.Option(metavar="COLUMN=VALUE", help="Only the items with this metadata.")
]
Column = Annotated[str, typer.Argument(metavar="COLUMN", help="A metadata column.")]

_TOP_OF_A_SLICE = 5


def _estimate(found: "Comparison", interval: str = "95% interval") -> str:
    points = [
        Scale(*found.scale).figure(gap, "+") for gap in (found.difference, found.low, found.high)
    ]
    return cell(
        f"{found.candidate} minus {found.baseline}, in {found.criterion or found.metric}: "
        f"an estimated {points[0]} points ({interval} {points[1]} to {points[2]})."
    )


def compare(
    session: Session,
    job: JobName,
    candidate: Candidate,
    baseline: Baseline,
    margin: Margin = None,
    where: Where = None,
    criterion: Criterion = None,
) -> None:
    """Estimate the difference between two hypotheses."""
    found = session.job(job).compare(candidate, baseline, margin, where=where, criterion=criterion)
    if not session.printed_json(found):
        say(_estimate(found), "bold")
        allowed = Scale(*found.scale).points(found.margin)
        say(f"It is {chance(found.probability)} likely to be no more than {allowed} behind.")
        warn(found.warnings)
        hint("For a result that can be relied on, use `ulam gate`.")


def gate(
    session: Session,
    reading: ReadingOptions,
    job: Annotated[
        str, typer.Argument(metavar="JOB", help="A job, or the .zip of its archive for no server.")
    ],
    candidate: Candidate,
    baseline: Baseline,
    margin: Margin = None,
    where: Where = None,
    criterion: Criterion = None,
    file: Annotated[
        Path | None,
        typer.Option(exists=True, help="The candidate's predictions, which are not stored."),
    ] = None,
    untuned: Untuned = False,
    collect: Annotated[
        bool, typer.Option("--collect", help="Set the job to ask for the labels that it lacks.")
    ] = False,
) -> None:
    """Let a release ship only if an audit shows it to be no worse than the baseline.

    Exits with 0 if the candidate is shown to be no more than the margin behind, with 1 if it is
    shown to be further behind, and with 3 if more labels are needed. Any other code means that the
    gate could not be run, such as 8 when no server answers. Running it repeatedly adds no risk.
    """
    from ulam.schemas.jobs import Gate

    if where is not None and "=" not in where[1:]:
        raise typer.BadParameter(f"{where!r} is not COLUMN=VALUE.", param_hint="--where")
    if job.lower().endswith(".zip") and Path(job).is_file():
        if collect:
            raise Invalid("An archive cannot collect labels. Run the gate on the job itself.")
        pair = Gate(
            candidate=candidate, baseline=baseline, margin=margin, where=where, criterion=criterion
        )
        found = _on_archive(Path(job), pair, file, reading, untuned)
    else:
        with uploading(file) if file else nullcontext() as table:
            found = session.job(job).gate(
                candidate,
                baseline,
                margin,
                where=where,
                criterion=criterion,
                predictions=table,
                untuned=untuned,
                collect=collect,
                **reading.given(),
            )
    if not session.printed_json(found):
        say(cell(found.text), "bold")
        say(_estimate(found, "the labels allow"))
        warn(found.warnings)
        if found.outcome == "undecided" and (found.collecting or not collect):
            advice = "Add the candidate to the job" if file else "Run this on the job"
            hint(
                "The job is asking for them."
                if found.collecting
                else f"{advice}, with --collect, to ask for them."
            )
    raise typer.Exit(
        {"passed": 0, "failed": Exit.FAILED, "undecided": Exit.UNDECIDED}[found.outcome]
    )


def _on_archive(
    archive: Path, pair: "Gate", file: Path | None, reading: ReadingOptions, untuned: bool
) -> "GateResult":
    from ulam.files import Source
    from ulam.jobs.archive.offline import opened
    from ulam.jobs.reports import comparing

    paths = sorted(file.rglob("*.*")) if file and file.is_dir() else [file] if file else []
    sources = [Source(path, path.name, **reading.given()) for path in paths]
    with opened(archive) as (service, access):
        return comparing.gate(service, access, pair, sources, untuned).model_copy(
            update={"collecting": False}
        )


def retire(
    session: Session,
    job: JobName,
    hypotheses: Annotated[list[str], typer.Argument(metavar="HYPOTHESIS...", help="Their names.")],
    restore: Annotated[bool, typer.Option("--restore", help="Put them back in the race.")] = False,
) -> None:
    """Stop hypotheses from winning. An audit that has begun starts again."""
    if not session.printed_json(info := session.job(job).retire(*hypotheses, restore=restore)):
        say(f"Retired: {cell(info.retired)}." if info.retired else "No hypothesis is retired.")


def slices(session: Session, job: JobName, by: Column) -> None:
    """Rank the hypotheses within each value of a metadata column."""
    remote = session.job(job)
    if session.printed_json(found := remote.slices(by)):
        return
    now = remote.convergence()
    for part in found:
        name = cell("(none)" if part.value is None else part.value)
        labels = counted(part.labelled_items, "label")
        say(f"{name}: {counted(part.items, 'item')}, {labels}", "bold")
        if part.other_leader:
            say(f"{cell(part.hypotheses[0].name)} is probably better here than {cell(now.leader)}.")
        if part.labelled_items:
            ranked = enumerate(part.hypotheses)
            shown = [
                one for rank, one in ranked if rank < _TOP_OF_A_SLICE or one.name == now.leader
            ]
            console().print(ranking_table(shown, now))
        say()
    warn(now.warnings)
    hint(f"Spend answers on one: ulam focus {remote.id} {shlex.quote(by)} VALUE")


def focus(
    session: Session,
    job: JobName,
    by: Column,
    value: Annotated[str, typer.Argument(help="The slice's value in that column.")],
    answers: Annotated[int, typer.Option(min=1, help="How many more of its items to label.")] = 50,
) -> None:
    """Spend the next answers on one slice. This also reopens a job that has ended."""
    remote = session.job(job)
    earlier = remote.requests().focus
    info = remote.focus(by, value, answers)
    if earlier and earlier.state != "met" and (earlier.by, earlier.value) != (by, value):
        warn([f"This replaces an unfinished request. {earlier.text}"])
    if not session.printed_json(info):
        say(f"Up to {counted(answers, 'answer')} will go to {cell(value)}, if any can help.")
        say(f"The job is {info.state}. {info.reason or ''}")


def classes(
    session: Session,
    job: JobName,
    hypothesis: Annotated[str | None, typer.Argument(help="The leader, if left out.")] = None,
) -> None:
    """Show each class's precision and recall, and the confusion matrix."""
    if session.printed_json(found := session.job(job).class_report(hypothesis)):
        return

    def span(interval: "Interval | None") -> str | None:
        return f"{100 * interval.low:.0f} to {100 * interval.high:.0f}%" if interval else None

    labelled = counted(found.labelled_items, "labelled item")
    say(f"{cell(found.hypothesis)}: 95% intervals, estimated from {labelled}", "bold")
    rows = [(c.name, f"{c.predicted:,}", span(c.precision), span(c.recall)) for c in found.classes]
    say_table(["Class", ">Predicted", ">Precision", ">Recall"], rows)
    say("\nAbout how many items of each class (down) it gives each prediction (across)", "bold")
    names = [each.name for each in found.classes]
    counts = [[name, *map(round, row)] for name, row in zip(names, found.confusion, strict=True)]
    say_table(["", *(f">{name}" for name in names), ">(none)"], counts)


def summary(
    session: Session,
    job: JobName,
    output: Output = None,
    by: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="Slice by this. Repeatable.")
    ] = None,
) -> None:
    """Save the result as one HTML page, for readers who do not know Ulam."""
    remote = session.job(job)
    with writing(output, binary=False) as file:
        remote.download_summary(file, by or [])
    say_saved(session, output)
