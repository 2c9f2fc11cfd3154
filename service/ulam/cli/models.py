"""Training models, and using them."""

import math
import shlex
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ulam.cli.data import say_saved
from ulam.cli.model_report import say_model, state_of, withdrawal
from ulam.cli.options import ReadingOptions, TableFile
from ulam.cli.session import JobName, Session
from ulam.cli.terminal import hint, progress, say, say_table, warn
from ulam.cli.transfer import FormatOption, Output, chosen_format, writing
from ulam.errors import Invalid
from ulam.schemas.choices import Method, Use

if TYPE_CHECKING:
    from ulam.files import PoolFile
    from ulam.schemas.models import Model

ModelName = Annotated[
    str, typer.Argument(metavar="MODEL", help="A job, for its current model, or a model's id.")
]
AllowOutdated = Annotated[
    bool,
    typer.Option("--allow-outdated", help="Use a model, named by id, whose labels were withdrawn."),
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
            [
                [m.version, m.id, state_of(m), m.method, m.answers, m.error or withdrawal(m)]
                for m in found
            ],
            empty="No models yet. `ulam status` says what the labels still lack.",
        )


def model(session: Session, model: ModelName) -> None:
    """Show a model's report: what to deploy, what it scores, and how many calls it saves."""
    _say_model(session, session.model(model).info())


def _say_model(session: Session, model: "Model") -> None:
    if not session.printed_json(model):
        say_model(model)


def add_model(
    session: Session,
    model: ModelName,
    use: Annotated[
        Use | None, typer.Option(help="Without it, the one that the report advises.")
    ] = None,
) -> None:
    """Add a model to its job as a hypothesis, for the gate and the certificate to judge."""
    remote = session.model(model)
    if session.printed_json(added := remote.add_to_job(use)):
        return
    warn(added.warnings)
    say(f"The job has the hypothesis {added.name}. Only later labels can prove it.")
    if added.baseline:
        gate = ["ulam", "gate", remote.info().job, added.name]
        hint(shlex.join([*gate, "--baseline", added.baseline, "--collect"]))


def download(
    session: Session,
    model: ModelName,
    output: Output = None,
    answers: Annotated[
        bool, typer.Option("--answers", help="Save the answers it was trained on instead.")
    ] = False,
    format: FormatOption = None,
    allow_outdated: AllowOutdated = False,
) -> None:
    """Save a model as one file. `ulam predict` and `ulam.load_model` use it offline."""
    chosen = chosen_format(output, format, session.as_json) if answers else None
    remote = session.model(model)
    with writing(output, binary=chosen in (None, "parquet")) as file:
        if answers:
            remote.export_answers(file, format=chosen)
        else:
            remote.download(file, allow_outdated=allow_outdated)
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
    alone: Annotated[
        bool, typer.Option("--alone", help="Ignore the table's predictions, as a cascade does.")
    ] = False,
    allow_outdated: AllowOutdated = False,
) -> None:
    """Label a table's text or feature:NAME columns. Writes id, label, score and sure.

    It also reads pred:NAME columns, if the table has one for each hypothesis that the model uses.
    With a model file, it needs no server.
    """
    from ulam.files import write_table

    chosen = chosen_format(output, format, session.as_json)
    if chosen == "label-studio":
        raise typer.BadParameter("Predictions are written as csv, jsonl or parquet.")
    try:
        predictor, uses = _predictor(session, model, allow_outdated)
        pool = _inputs(reading, file)
        rows = list(_predicted(pool, {} if alone else _columns_used(pool, uses), predictor))
    except ValueError as error:  # a damaged model file, or inputs that do not suit it
        raise Invalid(str(error)) from None
    with writing(output, binary=chosen == "parquet") as out:
        columns = {"id": str, "label": str, "score": float, "sure": bool}
        for chunk in write_table(columns, rows, chosen):
            out.write(chunk)
    say_saved(session, output)


def _inputs(reading: ReadingOptions, file: Path) -> "PoolFile":
    pool = reading.read_here(file)
    if pool.texts is None and not pool.feature_names:
        raise Invalid(f"{file} has no text or feature:NAME column. Name one, as in -c text=body.")
    warn(pool.warnings)
    return pool


def _predictor(
    session: Session, model: str, allow_outdated: bool
) -> tuple[Callable[[Any], Any], list[str]]:
    """What predicts, and the hypotheses that it uses."""
    if Path(model).is_file():
        from ulam.learn.model_file import load_model

        loaded = load_model(model)
        return loaded.predict, loaded.uses
    remote = session.model(model)
    return partial(remote.predict, allow_outdated=allow_outdated), remote.info().uses


def _columns_used(pool: "PoolFile", uses: list[str]) -> dict[str, int]:
    columns = {name.casefold(): column for column, name in enumerate(pool.hypotheses)}
    if not (missing := [name for name in uses if name.casefold() not in columns]):
        return {name: columns[name.casefold()] for name in uses}
    if columns:
        warn([f"The table has no predictions of {', '.join(missing)}, so the model reads none."])
    return {}


def _predicted(
    pool: "PoolFile", used: dict[str, int], predictor: Callable[[Any], Any]
) -> Iterator[tuple[str, str, float, bool]]:
    with progress("Predicting", len(pool.ids)) as bar:
        for start in range(0, len(pool.ids), ITEMS_AT_A_TIME):
            rows = range(start, min(start + ITEMS_AT_A_TIME, len(pool.ids)))
            items = [_input(pool, row, used) for row in rows]
            for row, one in zip(rows, predictor(items), strict=True):
                yield pool.ids[row], one["label"], one["score"], one["sure"]
            bar.advance(bar.task_ids[0], len(rows))


def _input(pool: "PoolFile", row: int, used: dict[str, int]) -> dict[str, Any]:
    from ulam.schemas.content import readable

    content = pool.contents[row] if pool.contents else None
    votes = {name: pool.predictions[row, column] for name, column in used.items()}
    numbers = [None if math.isnan(x) else x for x in pool.features[row].tolist()]
    return {
        "text": None if pool.texts is None else readable(pool.texts[row], content),
        "features": dict(zip(pool.feature_names, numbers, strict=True)) or None,
        "predictions": {name: pool.classes[v] if v >= 0 else None for name, v in votes.items()},
    }
