"""Training models, and using them."""

import math
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ulam.cli.data import say_saved
from ulam.cli.options import ReadingOptions, TableFile
from ulam.cli.session import JobName, Session
from ulam.cli.terminal import cell, percent, progress, say, say_table, warn
from ulam.cli.transfer import FormatOption, Output, chosen_format, writing
from ulam.errors import Invalid
from ulam.schemas.choices import Method
from ulam.wording import counted

if TYPE_CHECKING:
    from ulam.files import PoolFile
    from ulam.schemas.models import Model

ModelName = Annotated[
    str, typer.Argument(metavar="MODEL", help="A job, for its newest model, or a model's id.")
]
ITEMS_AT_A_TIME = 1000


def train(
    session: Session,
    job: JobName,
    method: Annotated[
        Method | None, typer.Option(help="auto serves the better of SVM+ and SVM.")
    ] = None,
    wait: Annotated[bool, typer.Option(help="Wait for the model, and print its report.")] = True,
) -> None:
    """Train a model now. A job also trains by itself once it has enough labels."""
    remote = session.job(job).train(method)
    if wait:
        with progress("Training"):
            remote.wait()
    _say_model(session, remote.info())


def models(session: Session, job: JobName) -> None:
    """List a job's models, newest first."""
    if not session.printed_json(found := session.job(job).models()):
        say_table(
            [">Version", "Id", "State", "Method", ">Answers", ""],
            [[m.version, m.id, m.state, m.method, m.answers, m.error or ""] for m in found],
            empty="No models yet. `ulam status` says what the labels still lack.",
        )


def model(session: Session, model: ModelName) -> None:
    """Show a model's report: how accurate it is, and how much the notes helped."""
    _say_model(session, session.model(model).info())


def _say_model(session: Session, model: "Model") -> None:
    if session.printed_json(model):
        return
    seen = "" if model.answers is None else f", from {counted(model.answers, 'answer')}"
    say(
        f"Model {model.id} (version {model.version}, {model.method}{seen}) is {model.state}.",
        "bold",
    )
    if model.excluded_answers:
        tainted = counted(model.excluded_answers, "answer")
        warn([f"It learned from {tainted} by people since excluded. `ulam train` leaves them out."])
    report = model.report or {}
    if words := model.error or report.get("summary"):
        say(cell(words))
    rows = [
        [score["name"], f"{percent(score['low'])} to {percent(score['high'])}", score["items"]]
        for score in report.get("scores", [])
    ]
    if rows:
        say()
        say_table(["", ">Agreement with the labels", ">Items"], rows)


def download(
    session: Session,
    model: ModelName,
    output: Output = None,
    answers: Annotated[
        bool, typer.Option("--answers", help="Save the answers it was trained on instead.")
    ] = False,
    format: FormatOption = None,
) -> None:
    """Save a model as one file. `ulam predict` and `ulam.load_model` use it offline."""
    chosen = chosen_format(output, format, session.as_json) if answers else None
    remote = session.model(model)
    with writing(output, binary=chosen in (None, "parquet")) as file:
        if answers:
            remote.export_answers(file, format=chosen)
        else:
            remote.download(file)
    say_saved(session, output)


def predict(
    session: Session,
    reading: ReadingOptions,
    model: Annotated[
        str,
        typer.Argument(metavar="MODEL", help="A downloaded model file, a job, or a model's id."),
    ],
    file: TableFile,
    output: Output = None,
    format: FormatOption = None,
) -> None:
    """Label a table's text or feature:NAME columns. Writes id, label and score.

    With a model file, it needs no server.
    """
    from ulam.files import write_table

    chosen = chosen_format(output, format, session.as_json)
    if chosen == "label-studio":
        raise typer.BadParameter("Predictions are written as csv, jsonl or parquet.")
    try:
        predictor = _offline(Path(model)) if Path(model).is_file() else session.model(model).predict
        rows = list(_predicted(_inputs(reading, file), predictor))
    except ValueError as error:  # a damaged model file, or inputs that do not suit it
        raise Invalid(str(error)) from None
    with writing(output, binary=chosen == "parquet") as out:
        for chunk in write_table({"id": str, "label": str, "score": float}, rows, chosen):
            out.write(chunk)
    say_saved(session, output)


def _inputs(reading: ReadingOptions, file: Path) -> "PoolFile":
    pool = reading.read_here(file)
    if pool.texts is None and not pool.feature_names:
        raise Invalid(f"{file} has no text or feature:NAME column. Name one, as in -c text=body.")
    warn(pool.warnings)
    return pool


def _offline(path: Path) -> Callable[[Any], Any]:
    from ulam.learn.model_file import load_model

    return load_model(path).predict


def _predicted(
    pool: "PoolFile", predictor: Callable[[Any], Any]
) -> Iterator[tuple[str, str, float]]:
    with progress("Predicting", len(pool.ids)) as bar:
        for start in range(0, len(pool.ids), ITEMS_AT_A_TIME):
            rows = range(start, min(start + ITEMS_AT_A_TIME, len(pool.ids)))
            for row, one in zip(rows, predictor([_input(pool, row) for row in rows]), strict=True):
                yield pool.ids[row], one["label"], one["score"]
            bar.advance(bar.task_ids[0], len(rows))


def _input(pool: "PoolFile", row: int) -> dict[str, Any]:
    from ulam.schemas.content import readable

    content = pool.contents[row] if pool.contents else None
    numbers = [None if math.isnan(x) else x for x in pool.features[row].tolist()]
    return {
        "text": None if pool.texts is None else readable(pool.texts[row], content),
        "features": dict(zip(pool.feature_names, numbers, strict=True)) or None,
    }
