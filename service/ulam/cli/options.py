"""The options that say how to read a table, and those that set up a job."""

import csv
import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from ulam.cli.terminal import progress
from ulam.errors import Invalid

if TYPE_CHECKING:
    from ulam.files import Pool

TableFile = Annotated[
    Path,
    typer.Argument(
        metavar="FILE",
        exists=True,
        dir_okay=False,
        help="CSV, TSV, JSON, JSON Lines, Parquet, XLSX or Label Studio tasks.",
    ),
]
DryRun = Annotated[
    bool, typer.Option("--dry-run", help="Show what is understood of the file; store nothing.")
]
Target = Literal["best", "exact"]
Method = Literal["auto", "svm+", "svm"]
Strategy = Literal["modified-ngbs", "ngbs", "gbs", "repeated-gbs", "agnostic", "random"]

_ROLES_OF_MANY_COLUMNS = ("hypotheses", "features")


def _reading(help: str, *names: str, **options: Any) -> Any:
    return typer.Option(*names, help=help, rich_help_panel="Reading the file", **options)


def _setting(help: str, *names: str, **options: Any) -> Any:
    return typer.Option(*names, help=help, rich_help_panel="Job settings", **options)


@dataclass
class Reading:
    columns: Annotated[
        list[str] | None,
        _reading(
            "Map your own headers: -c id=ticket -c text=body -c 'hypotheses=gpt*'. JSON works too.",
            "--columns",
            "-c",
            metavar="ROLE=HEADER",
        ),
    ] = None
    encoding: Annotated[str | None, _reading("Such as cp1251, if the guess is wrong.")] = None
    sheet: Annotated[str | None, _reading("Which sheet of a workbook.")] = None
    decimal: Annotated[
        Literal[".", ","] | None, _reading("The decimal mark of features, if it is ambiguous.")
    ] = None
    unknown_labels: Annotated[
        Literal["error", "abstain"] | None,
        _reading("What to make of a prediction that is none of the classes.", show_default="error"),
    ] = None

    def given(self) -> dict[str, Any]:
        values = asdict(self) | {"columns": _column_map(self.columns) if self.columns else None}
        return {name: value for name, value in values.items() if value is not None}

    def read_here(self, file: Path, classes: list[str] | None = None) -> "Pool":
        """Read a table as the server would, without one."""
        from ulam.files import Source, TableError, read_pool

        try:
            with progress(f"Reading {file.name}"):
                return read_pool(Source(file, file.name, **self.given()), classes)
        except TableError as error:
            raise Invalid(str(error)) from None


@dataclass
class Settings:
    name: Annotated[str | None, _setting("What to call the job.")] = None
    instructions: Annotated[str | None, _setting("Shown to annotators beside each item.")] = None
    classes: Annotated[
        str | None, _setting("In the order of their keys. From the pool if absent.", metavar="A,B")
    ] = None
    target: Annotated[
        Target | None,
        _setting("exact: one hypothesis is known to be always right.", show_default="best"),
    ] = None
    strategy: Annotated[
        Strategy | None,
        _setting(
            "Also ngbs, gbs, repeated-gbs, agnostic or random.",
            metavar="NAME",
            show_default="modified-ngbs",
        ),
    ] = None
    noise: Annotated[
        float | None, _setting("Fix the annotators' error rate.", show_default="learned")
    ] = None
    confidence: Annotated[float | None, _setting("How sure to be.", show_default="0.95")] = None
    tolerance: Annotated[
        float | None, _setting("A gap in accuracy that does not matter.", show_default="0.01")
    ] = None
    budget: Annotated[int | None, _setting("The most answers to collect.")] = None
    on_converged: Annotated[
        Literal["teach", "stop", "continue"] | None,
        _setting("teach: go on until labels suffice for a model.", show_default="teach"),
    ] = None
    train_after: Annotated[
        int | None, _setting("How many labelled items suffice for a model.", show_default="100")
    ] = None
    reask: Annotated[
        bool | None, _setting("Let one annotator get an item again, as suits a flaky test.")
    ] = None
    lease_seconds: Annotated[
        float | None, _setting("How long an item is held for an annotator.", show_default="300")
    ] = None
    seed: Annotated[int | None, _setting("Makes the search repeatable.")] = None
    prior: Annotated[
        str | None, _setting('Weights by hypothesis, such as {"gpt": 3}.', metavar="JSON")
    ] = None
    method: Annotated[Method | None, _setting("Which model to serve.", show_default="auto")] = None
    text_features: Annotated[
        Literal["auto", "tfidf", "embeddings"] | None,
        _setting("How the model reads text.", show_default="auto"),
    ] = None
    show: Annotated[
        str | None, _setting("Metadata columns that annotators see.", metavar="A,B")
    ] = None

    def given(self) -> dict[str, Any]:
        values = {name: value for name, value in asdict(self).items() if value is not None}
        for name in values.keys() & {"classes", "show"}:
            values[name] = comma_list(values[name])
        if self.prior is not None:
            values["prior"] = _json_object(self.prior, "--prior")
        return values


def comma_list(text: str) -> list[str]:
    """Read as a row of CSV, so that a name with a comma can be quoted."""
    return [name for row in csv.reader(text.splitlines(), skipinitialspace=True) for name in row]


def _json_object(text: str, option: str) -> dict[str, Any]:
    try:
        value = json.loads(text)
    except ValueError as error:
        raise typer.BadParameter(f"Not JSON: {error}.", param_hint=option) from None
    if not isinstance(value, dict):
        raise typer.BadParameter("Expected a JSON object.", param_hint=option)
    return value


def _column_map(entries: list[str]) -> dict[str, Any]:
    columns: dict[str, Any] = {}
    for entry in entries:
        role, equals, header = entry.partition("=")
        role = role.strip().lower()
        if entry.lstrip().startswith("{"):
            columns |= _json_object(entry, "--columns")
        elif not equals:
            raise typer.BadParameter(f"{entry!r} is not ROLE=HEADER.", param_hint="--columns")
        elif role in _ROLES_OF_MANY_COLUMNS:
            earlier = columns.get(role, [])
            columns[role] = [*(earlier if isinstance(earlier, list) else [earlier]), header]
        elif role in columns:
            raise typer.BadParameter(f"{role!r} is given twice.", param_hint="--columns")
        else:
            columns[role] = header
    return columns
