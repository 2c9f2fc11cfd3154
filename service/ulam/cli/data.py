"""Tables into a job and out of it."""

import json
from collections import Counter
from collections.abc import Callable
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from ulam.cli.options import DryRun, PoolFiles, ReadingOptions, TableFile, Untuned
from ulam.cli.session import JobName, Session
from ulam.cli.showing import keys_for, say_query
from ulam.cli.terminal import cell, hint, percent, say, say_table, shortened, warn
from ulam.cli.transfer import FormatOption, Output, chosen_format, uploading, writing
from ulam.errors import Invalid
from ulam.wording import counted

if TYPE_CHECKING:
    from ulam.schemas.pools import Item, PoolChange, Preview, Unread

SHOWN_HEADERS = 8
SHOWN_VOTES = 3


def pool(
    session: Session,
    reading: ReadingOptions,
    job: JobName,
    file: PoolFiles,
    dry_run: DryRun = False,
) -> None:
    """Give a draft job its pool, or replace a pool that has no answers yet."""
    _change_pool(session, session.job(job).set_pool, file, reading, dry_run)


def more_items(
    session: Session,
    reading: ReadingOptions,
    job: JobName,
    file: PoolFiles,
    dry_run: DryRun = False,
) -> None:
    """Add rows to the pool. Those that it has already are left alone."""
    _change_pool(session, session.job(job).add_items, file, reading, dry_run)


def hypotheses(
    session: Session,
    reading: ReadingOptions,
    job: JobName,
    file: PoolFiles,
    dry_run: DryRun = False,
    untuned: Untuned = False,
) -> None:
    """Add candidates: logs, or a table of id and pred:NAME, for every item or for the newest.

    The answers so far rank them. Only later ones can prove them, unless they are --untuned.
    """
    add = partial(session.job(job).add_hypotheses, untuned=untuned)
    _change_pool(session, add, file, reading, dry_run)


def gold(
    session: Session,
    reading: ReadingOptions,
    job: JobName,
    file: TableFile,
    dry_run: DryRun = False,
) -> None:
    """Add true labels for items that the job has: a table of id and gold."""
    with uploading(file) as table:
        change = session.job(job).add_gold(table, dry_run=dry_run, **reading.given())
    if not session.printed_json(change):
        say(f"{'Would add' if dry_run else 'Added'} {counted(change.added_gold, 'gold label')}.")
        warn(change.warnings)


def halfspaces(
    session: Session,
    job: JobName,
    file: Annotated[
        Path,
        typer.Argument(
            metavar="FILE",
            exists=True,
            dir_okay=False,
            help='A JSON list of {"name": ..., "weights": ..., "bias": ...}.',
        ),
    ],
    untuned: Untuned = False,
) -> None:
    """Add linear candidates, as weights and a bias over the pool's features."""
    try:
        given = json.loads(file.read_bytes())
    except ValueError as error:
        raise Invalid(f"{file} is not JSON: {error}.") from None
    listed = given.get("halfspaces", [given]) if isinstance(given, dict) else given
    if not isinstance(listed, list):
        raise Invalid(f"{file} should hold a list of halfspaces.")
    _say_change(session, session.job(job).add_halfspaces(listed, untuned=untuned), dry_run=False)


def answers(
    session: Session,
    reading: ReadingOptions,
    job: JobName,
    file: TableFile,
    dry_run: DryRun = False,
    annotator: Annotated[
        str | None, typer.Option(metavar="NAME", help="Whose they are, if the file does not say.")
    ] = None,
    expert: Annotated[
        bool, typer.Option("--expert", help="They are all experts' answers, and so the truth.")
    ] = False,
    dates: Annotated[
        Literal["day-first", "month-first"] | None,
        typer.Option(help="The order of 03/04/2025, if the file does not show it."),
    ] = None,
) -> None:
    """Add labels collected elsewhere: a table of item, annotator, label and note."""
    remote = session.job(job)
    with uploading(file) as table:
        result = remote.add_answers(
            table,
            dry_run=dry_run,
            annotator=annotator,
            expert=expert,
            dates=dates,
            **reading.given(),
        )
    if session.printed_json(result):
        return
    say(
        f"{'Would add' if dry_run else 'Added'} {counted(result.added, 'answer')}; "
        f"{result.corrected:,} corrected, {result.unchanged:,} there already."
    )
    warn(result.warnings)
    if result.id:
        hint(f"To take it back: ulam undo-import {remote.id} {result.id}")


def imports(session: Session, job: JobName) -> None:
    """List a job's latest imports of answers."""
    if not session.printed_json(found := session.job(job).imports()):
        rows = [
            (
                one.id,
                one.imported_at and f"{one.imported_at.astimezone():%Y-%m-%d %H:%M}",
                one.file,
                one.imported_by,
                one.rows,
                "undone" if one.undone else sum(one.standing.values()),
            )
            for one in found
        ]
        headers = ["Import", "Time", "File", "By", ">Rows", ">Standing"]
        say_table(headers, [(str(id), *rest) for id, *rest in rows], empty="No imports yet.")


def undo_import(
    session: Session,
    job: JobName,
    id: Annotated[int, typer.Argument(metavar="IMPORT", help="As `ulam imports` shows it.")],
) -> None:
    """Take back an import of answers, and restore those that it corrected."""
    if not session.printed_json(result := session.job(job).undo_import(id)):
        say(f"Withdrew {counted(result.withdrawn, 'answer')}, and restored {result.restored:,}.")


def _change_pool(
    session: Session,
    send: Callable[..., "PoolChange"],
    paths: list[Path],
    reading: ReadingOptions,
    dry_run: bool,
) -> None:
    with uploading(*paths) as table:
        change = send(table, dry_run=dry_run, **reading.given())
    _say_change(session, change, dry_run)


def _say_change(session: Session, change: "PoolChange", dry_run: bool) -> None:
    if session.printed_json(change):
        return
    added = (
        f"{counted(change.added_items, 'item')}, {counted(change.added_hypotheses, 'hypothesis')} "
        f"and {counted(change.added_answers, 'answer')}"
    )
    sizes = f"{counted(change.items, 'item')} and {counted(change.hypotheses, 'hypothesis')}"
    say(f"Would add {added}." if dry_run else f"Added {added}. The job has {sizes}.")
    if change.preview:
        say_preview(change.preview.model_copy(update={"warnings": change.warnings}))
    else:
        warn(change.warnings)


def say_preview(preview: "Preview") -> None:
    headers: dict[str, list[str]] = {}
    for column in preview.columns:
        headers.setdefault(column.role, []).append(column.header)
    question = preview.first_question
    is_free_text = question and (question.output or question.outputs)
    facts = [
        ("Format", ", ".join(filter(None, [preview.format, preview.encoding]))),
        ("Size", f"{counted(preview.items, 'item')}, {counted(preview.hypotheses, 'hypothesis')}"),
        *([] if is_free_text else [("Classes", _some(preview.classes, 30))]),
        *((f"Read as {role}", _some(names, SHOWN_HEADERS)) for role, names in headers.items()),
    ]
    say_table([], facts)
    say()
    _say_items(preview.first_items)
    if question:
        say("\nAnnotators will see:")
        keys = keys_for(question.item.offered or preview.classes)
        say_query(question, None if question.output else keys)
    if preview.unread:
        say()
        say_table(
            ["Hypothesis", ">Unusable", "Commonest outputs that are no class"],
            map(_unread, preview.unread),
        )
    warn(preview.warnings)
    hint("\nThis was a dry run: nothing was stored.")


def _unread(one: "Unread") -> list[object]:
    outputs = [f"{shortened(output.text, 40)!r} ×{output.count}" for output in one.outputs]
    return [one.hypothesis, percent(one.share, 1), outputs]


def _some(names: list[str], most: int) -> list[str]:
    return names if len(names) <= most else [*names[:most], f"and {len(names) - most:,} more"]


def _say_items(rows: list["Item"]) -> None:
    say_table(
        ["Id", "Text", "Predictions"],
        [[row.id, shortened(_shown(row), 34), _votes(row)] for row in rows],
        empty="No items yet.",
    )


def _shown(row: "Item") -> str | None:
    return row.as_text(row.text) or row.image or row.audio


def _votes(row: "Item") -> list[str]:
    votes = Counter("(abstain)" if label is None else label for label in row.predictions.values())
    commonest = [f"{shortened(label, 40)} ×{number}" for label, number in votes.most_common()]
    return _some(commonest, SHOWN_VOTES)


def items(
    session: Session,
    job: JobName,
    limit: Annotated[int, typer.Option(min=1, help="How many. `ulam export` gives all.")] = 20,
) -> None:
    """Show the first items of a job's pool."""
    rows = list(islice(session.job(job).items(), limit))
    if not session.printed_json(rows):
        _say_items(rows)


def export(
    session: Session,
    job: JobName,
    what: Annotated[
        Literal["answers", "labels", "ranking", "pool", "archive"],
        typer.Argument(metavar="WHAT", help="answers, labels, ranking, pool or archive."),
    ],
    output: Output = None,
    format: FormatOption = None,
    metadata: Annotated[
        bool, typer.Option("--metadata", help="Give the labels their items' metadata too.")
    ] = False,
) -> None:
    """Save a job's answers, labels, ranking, pool or archive.

    \b
    answers  each standing answer, with its note
    labels   each item's most probable label, with its probability
    ranking  each hypothesis's estimated score, and its chance of being best
    pool     the table, with all that was added to it
    archive  the whole job as one zip file, for `ulam import`
    """
    chosen = None if what == "archive" else chosen_format(output, format, session.as_json)
    remote = session.job(job)
    with writing(output, binary=chosen in (None, "parquet")) as file:
        remote.export(what, file, format=chosen, metadata=metadata)
    say_saved(session, output)


def say_saved(session: Session, output: Path | None) -> None:
    if output and str(output) != "-" and not session.printed_json({"saved": str(output)}):
        hint(f"Saved {output}")


def import_(
    session: Session,
    archive: Annotated[
        Path,
        typer.Argument(
            metavar="ARCHIVE", exists=True, dir_okay=False, help="From `ulam export JOB archive`."
        ),
    ],
) -> None:
    """Create a job from an archive, such as one from another server."""
    with uploading(archive) as file:
        info = session.client.import_job(file).info()
    if not session.printed_json(info):
        answers = counted(getattr(info, "answers", 0), "answer")
        say(f"Imported {cell(info.name)} ({info.id}) with {answers}.")
