"""The options that say how to read a table, and those that set up a job."""

import csv
import json
from dataclasses import asdict, dataclass
from inspect import Parameter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from ulam.cli.groups import OptionGroup
from ulam.cli.terminal import progress
from ulam.errors import Invalid

if TYPE_CHECKING:
    from ulam.files import PoolFile

TableFile = Annotated[
    Path,
    typer.Argument(
        metavar="FILE",
        exists=True,
        dir_okay=False,
        help="CSV, TSV, JSON, JSON Lines, Parquet, XLSX or Label Studio tasks.",
    ),
]
POOL_FILES = typer.Argument(
    metavar="FILE...",
    exists=True,
    help="Tables, Label Studio tasks, evaluation logs, or folders of them, joined on the id.",
)
PoolFiles = Annotated[list[Path], POOL_FILES]
DryRun = Annotated[
    bool, typer.Option("--dry-run", help="Show how the file is read, and store nothing.")
]
Untuned = Annotated[
    bool, typer.Option("--untuned", help="Made without this job's labels, so they may prove it.")
]

_ROLES_OF_MANY_COLUMNS = ("hypotheses", "probabilities", "features", "fields", "metadata")
_SCALARS = {"boolean": bool, "integer": int, "number": float, "string": str}
# The help lists what most jobs need first. Any other setting is under "More job settings".
_SETTING_SECTIONS = {
    "Job settings": (
        "name",
        "instructions",
        "task",
        "classes",
        "scale",
        "criteria",
        "rubric",
        "show",
        "metric",
        "tolerance",
        "confidence",
        "certify",
        "precision",
        "group",
        "budget",
    ),
    "Tuning the search (seldom needed)": (
        "target",
        "strategy",
        "noise",
        "prior",
        "reask",
        "lease_seconds",
        "seed",
    ),
}


def _reading(help: str, *names: str, **options: Any) -> Any:
    return typer.Option(*names, help=help, rich_help_panel="Reading the file", **options)


@dataclass
class ReadingOptions(OptionGroup):
    columns: Annotated[
        list[str] | None,
        _reading(
            "Map your own headers: -c id=ticket -c text=body -c 'hypotheses=gpt*'. JSON works too.",
            "--columns",
            "-c",
            metavar="ROLE=HEADER",
        ),
    ] = None
    encoding: Annotated[str | None, _reading("Such as cp1252, if the file is not in UTF-8.")] = None
    header: Annotated[
        bool | None, _reading("Whether the first row is the header.", "--header/--no-header")
    ] = None
    sheet: Annotated[str | None, _reading("Which sheet of a workbook.")] = None
    decimal: Annotated[
        Literal[".", ","] | None, _reading("The decimal mark of features, if it is ambiguous.")
    ] = None
    unknown_labels: Annotated[
        Literal["error", "abstain"] | None,
        _reading(
            "What to make of a prediction that is none of the classes.",
            show_default="error; for logs, abstain",
        ),
    ] = None
    extract: Annotated[
        str | None,
        _reading(r"Finds the label in an output, as in 'Answer: (\w+)'.", metavar="REGEX"),
    ] = None
    labels: Annotated[
        str | None, _reading('Maps labels to classes, as in {"yes": "spam"}.', metavar="JSON")
    ] = None
    filter: Annotated[str | None, _reading("Which lm-evaluation-harness filter to use.")] = None
    log_metric: Annotated[
        str | None, _reading("Which of its metrics picks the option, such as acc_norm.")
    ] = None
    log_scores: Annotated[
        bool | None, _reading("With free text, take a log's own scores as judges.", "--log-scores")
    ] = None
    thresholds: Annotated[
        str | None,
        _reading(
            "Turn probabilities into a hypothesis for each threshold: 0.3,0.5 or fraud=0.3,0.5.",
            metavar="[CLASS=]A,B",
        ),
    ] = None

    def given(self) -> dict[str, Any]:
        values = asdict(self) | {"columns": _column_map(self.columns) if self.columns else None}
        values["labels"] = _json_object(self.labels, "--labels") if self.labels else None
        values["thresholds"] = _thresholds(self.thresholds) if self.thresholds else None
        return {name: value for name, value in values.items() if value is not None}

    def read_here(
        self, file: Path, classes: list[str] | None = None, free_text: bool = False
    ) -> "PoolFile":
        """Read a table as the server would, without one."""
        from ulam.files import Source, TableError, read_pool

        try:
            with progress(f"Reading {file.name}"):
                return read_pool(
                    Source(file, file.name, free_text=free_text, **self.given()), classes
                )
        except TableError as error:
            raise Invalid(str(error)) from None


class SettingOptions(OptionGroup):
    """An option for each field of `JobSettings`, which gives its name, type, help and default."""

    def __init__(self, **typed: Any) -> None:
        self._typed = {name: value for name, value in typed.items() if value is not None}

    @classmethod
    def options(cls) -> list[Parameter]:
        return [_setting_option(name, schema) for name, schema in _setting_schemas().items()]

    def given(self) -> dict[str, Any]:
        """Only what was typed, so that the server supplies the defaults."""
        values, schemas = dict(self._typed), _setting_schemas()
        for name, text in self._typed.items():
            if schemas[name].get("type") == "array":
                values[name] = comma_list(text)
            elif schemas[name].get("type") not in _SCALARS:
                values[name] = _json_object(text, f"--{name.replace('_', '-')}")
        return values


def _setting_schemas() -> dict[str, dict[str, Any]]:
    """Each setting's JSON Schema, with `X or null` read as X."""
    from ulam.schemas.jobs import JobSettings

    fields = JobSettings.model_json_schema()["properties"]
    return {name: field.get("anyOf", [{}])[0] | field for name, field in fields.items()}


def _setting_option(name: str, schema: dict[str, Any]) -> Parameter:
    kind: Any = _SCALARS.get(schema.get("type", ""))
    if "enum" in schema:
        kind = Literal[*schema["enum"]]
    default = schema.get("default")
    sections = (title for title, names in _SETTING_SECTIONS.items() if name in names)
    option = typer.Option(
        help=schema.get("description", "").replace("`", ""),
        metavar=None if kind else "A,B" if schema.get("type") == "array" else "JSON",
        show_default=_shown(default) if default else False,
        rich_help_panel=next(sections, "More job settings"),
    )
    annotation = Annotated[(kind or str) | None, option]  # type: ignore[valid-type]
    return Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=annotation)


def _shown(default: object) -> str:
    return ",".join(map(str, default)) if isinstance(default, list) else str(default)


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


def _thresholds(text: str) -> Any:
    if text.lstrip().startswith("{"):
        return _json_object(text, "--thresholds")
    label, _, numbers = text.rpartition("=")
    try:
        values = [float(number) for number in numbers.strip("[] ").split(",")]
    except ValueError:
        raise typer.BadParameter(
            "Expected numbers, as in 0.3,0.5.", param_hint="--thresholds"
        ) from None
    return {label: values} if label else values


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
