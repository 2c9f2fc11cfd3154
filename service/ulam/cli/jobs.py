"""Creating jobs and looking after them."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ulam.cli.data import say_preview
from ulam.cli.options import POOL_FILES, DryRun, ReadingOptions, SettingOptions
from ulam.cli.people import say_invitations
from ulam.cli.session import JobName, Session
from ulam.cli.terminal import cell, hint, say, say_table, warn
from ulam.cli.transfer import uploading
from ulam.wording import counted

if TYPE_CHECKING:
    from ulam.client.job import RemoteJob

FIRST_ANNOTATOR = "annotator-1"


def create(
    session: Session,
    settings: SettingOptions,
    reading: ReadingOptions,
    file: Annotated[list[Path] | None, POOL_FILES] = None,
    invite: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Make a labelling link for this person. Repeatable."),
    ] = None,
    dry_run: DryRun = False,
    draft: Annotated[
        bool, typer.Option("--draft", help="Create it with no pool; `ulam add pool` starts it.")
    ] = False,
) -> None:
    """Create a job from a table of predictions or from evaluation logs, and print its links.

    The table has a row for each item. It needs a column text or image for annotators to see, and a
    column pred:NAME with each candidate's label. The columns id, gold and feature:NAME are
    optional. If your headers differ, map them with -c.

    \b
      ulam create pool.csv --certify --invite al --invite bo
      ulam create logs/ --classes spam,ham
      ulam create logs/ --task grade --show target
      ulam create logs/ --task rate --criteria helpful,safe --log-scores
      ulam create logs/ --task prefer
      ulam create tickets.xlsx -c text=body -c 'hypotheses=gpt*' --dry-run
    """
    from ulam.client.client import deleted_on_failure

    if (not file) != draft or (draft and dry_run):
        raise typer.BadParameter("Give either a FILE, or --draft alone.")
    chosen, how = settings.given(), reading.given()
    if not file:
        _say_created(session, session.client.create_job(**chosen), invite or [], [])
    elif dry_run:
        with uploading(*file) as table:
            job_like = {name: chosen.get(name) for name in ("classes", "task", "show")}
            preview = session.client.preview(table, **job_like, **how)
        if not session.printed_json(preview):
            say_preview(preview)
    else:
        job = session.client.create_job(**{"name": cell(file[0].resolve().stem)[:200]} | chosen)
        with deleted_on_failure(job), uploading(*file) as table:
            warnings = job.set_pool(table, **how).warnings
        _say_created(session, job, invite or [FIRST_ANNOTATOR], warnings)


def _say_created(session: Session, job: "RemoteJob", names: list[str], warnings: list[str]) -> None:
    invitations = [job.invite(name) for name in names]
    info: Any = job.info()
    extras = {"dashboard": job.link(), "invitations": invitations, "warnings": warnings}
    if session.printed_json(info.model_dump() | extras):
        return
    say(f"Created {cell(info.name)} ({job.id})", "bold")
    if info.items:
        sizes = f"{counted(info.items, 'item')}, {counted(info.hypotheses, 'hypothesis')}"
        classes = f"classes {cell(info.classes[:20])}{', …' * (len(info.classes) > 20)}"
        verb = "compare" if len(info.output_columns) > 1 else info.task
        outputs = info.outputs and f"{counted(info.outputs, 'distinct output')} to {verb}"
        say(f"{sizes}; {outputs or classes}")
        if info.score.averaged and (cost := job.convergence().answers_to_certify):
            say(f"A certificate should take about {counted(int(float(f'{cost:.2g}')), 'answer')}.")
    warn(warnings)
    say("\nYour dashboard (it holds your token, so keep it to yourself):")
    say(f"  {job.link()}", "cyan")
    if invitations:
        say()
        say_invitations(invitations)
    hint(f"\nFollow it:    ulam watch {job.id}\nInvite more:  ulam invite {job.id} NAME")


def list_(session: Session) -> None:
    """List your jobs."""
    jobs = session.client.jobs()
    if session.printed_json(jobs):
        return
    sizes = ("items", "hypotheses", "answers")
    rows = []
    for job in jobs:
        # An annotator's brief has neither sizes nor a verdict.
        verdict = getattr(job, "verdict", None)
        figures = [getattr(job, size, None) for size in sizes]
        rows.append([job.id, job.name, job.state, *figures, verdict and verdict.kind])
    say_table(
        ["Id", "Name", "State", ">Items", ">Hypotheses", ">Answers", "Verdict"],
        rows,
        empty="No jobs yet. Create one with `ulam create FILE`.",
    )


def show(
    session: Session,
    job: JobName,
    link: Annotated[
        bool, typer.Option("--link", help="Print only your dashboard link, with your token in it.")
    ] = False,
) -> None:
    """Show a job's settings, or its dashboard link."""
    remote = session.job(job)
    if link:
        if not session.printed_json({"dashboard": remote.link()}):
            say(remote.link())
    elif not session.printed_json(info := remote.info()):
        for_programs = {"cannot", "output_columns", "output_count", "form", "score"}
        facts = info.model_dump(exclude=for_programs)
        if verdict := facts.get("verdict"):
            facts["verdict"] = verdict["text"]
        say_table([], facts.items())


def change(
    session: Session,
    settings: SettingOptions,
    job: JobName,
    clear: Annotated[
        list[str] | None,
        typer.Option(metavar="SETTING", help="Remove one, such as the budget. Repeatable."),
    ] = None,
) -> None:
    """Change a job's settings. Those not named stay as they are."""
    changes = dict.fromkeys(name.replace("-", "_") for name in clear or []) | settings.given()
    if not changes:
        raise typer.BadParameter("Name a setting to change, such as --budget 500.")
    info = session.job(job).change(**changes)
    if not session.printed_json(info):
        say_table([], [(name, getattr(info, name)) for name in [*changes, "state"]])


def pause(session: Session, job: JobName) -> None:
    """Stop handing out items. Answers to open queries are still accepted."""
    if not session.printed_json(info := session.job(job).pause()):
        say(f"{cell(info.name)} is {info.state}.")


def resume(session: Session, job: JobName) -> None:
    """Hand out items again."""
    if not session.printed_json(info := session.job(job).resume()):
        say(f"{cell(info.name)} is {info.state}.")


def delete(
    session: Session,
    job: JobName,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")] = False,
) -> None:
    """Delete a job for good, with its answers and models."""
    remote = session.job(job)
    info = remote.info()
    if not yes:
        answers = counted(getattr(info, "answers", 0), "answer")
        typer.confirm(f"Delete {cell(info.name)} and its {answers}?", abort=True, err=True)
    remote.delete()
    if not session.printed_json({"deleted": remote.id}):
        say(f"Deleted {cell(info.name)}.")
