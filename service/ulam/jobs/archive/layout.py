"""What an archive holds. Changing any of it calls for a new FORMAT, and a reader for the old."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, Json, StringConstraints

from ulam.files import limits
from ulam.schemas.base import WITHOUT_NUL, Name, Request
from ulam.schemas.content import Content
from ulam.search.race.judges import MOST_JUDGES
from ulam.store.answers import Action
from ulam.store.asks import Event, Purpose
from ulam.store.records import Audit, Claim, HistoryPoint, Issued, Settings

# 2 added ASKS; 3, SHUFFLE, `audits`, `certificate` and items' `content`; 4, `machines`;
# 5, OUTPUTS and PROBABILITIES; 6, the purposes "teaching" and "measurement" in the log,
# `experts`, `certificates`, `untuned`, `absent`, `additions`, SEEN_BY, `judges`, SCORES,
# `tries` and outputs' `context`.
FORMAT = 6
MANIFEST, ITEMS, LOG, HISTORY = "job.json", "items.jsonl", "log.jsonl", "history.jsonl"
ASKS = "asks.jsonl"
SHUFFLE = "shuffle.json"  # if the job has one
OUTPUTS = "outputs.jsonl"  # where predictions are free text, which they give positions in
ARRAYS = ("predictions", "features", "gold")  # each as NAME.npy
PROBABILITIES = "probabilities.npy"  # if the pool has any: their sums, for each item and class
SCORES = "scores.npy"  # if the pool has judges: judges × outputs
SEEN_BY = "seen_by.npy"  # if a hypothesis was added later: see `Columns`

Text = Annotated[str, StringConstraints(pattern=WITHOUT_NUL)]
Revision = Annotated[int, Field(ge=0, le=2**53)]
Count = Annotated[int, Field(ge=0, le=10**9)]
Timestamp = Annotated[float, Field(ge=-62_135_596_800, lt=253_402_300_800)]  # the years 1 to 9999


def model_file(version: int) -> str:
    return f"models/{version}.ulam"


def certificate_file(number: int) -> str:
    return f"certificates/{number}.json"


class ArchivedModel(Request):
    version: int = Field(ge=1, le=10**9)
    created_at: Timestamp
    answer_revisions: list[Revision]


class Tries(Request):
    """What outlasts a void `Shuffle`."""

    had_experts: bool
    columns: list[tuple[Text, Count, Count]]  # of each: `seeds`, `earlier` and `retries`


class Manifest(Request):
    format: int
    settings: Settings
    paused: bool
    claim: Claim | None
    certificate: Audit | None = None
    audits: Count = 0
    tries: Tries | None = None  # in place of SHUFFLE
    items: int = Field(ge=1, le=limits.MAX_ROWS)
    hypotheses: list[Name] = Field(max_length=limits.MAX_HYPOTHESES)
    outputs: int = Field(0, ge=0, le=limits.MAX_CELLS)
    halfspaces: dict[Name, list[float]]
    features: list[Name] = Field(max_length=limits.MAX_COLUMNS)
    has_text: bool
    uploads: list[Text]
    excluded: list[Name]
    machines: list[Name] = Field(default_factory=list)
    experts: list[Name] = Field(default_factory=list)
    certificates: list[Issued] = Field(default_factory=list)
    untuned: list[Name] = Field(default_factory=list)
    absent: dict[Name, list[tuple[int, int]]] = Field(default_factory=dict)
    additions: list[int] = Field(default_factory=list)
    judges: list[Name] = Field(default_factory=list, max_length=MOST_JUDGES)
    trained_items: int = Field(ge=0, le=limits.MAX_ROWS)
    trained_on_all: bool
    models: list[ArchivedModel]


class ArchivedItem(Request):
    id: Text = Field(max_length=limits.MAX_ID_LENGTH)
    text: Text | None
    image: Text | None
    metadata: dict[str, Any] | None
    content: Content | None = None


class ArchivedOutput(Request):
    item: int = Field(ge=0)
    text: Text = Field(min_length=1, max_length=limits.MAX_TEXT_LENGTH)
    context: Text | None = Field(None, min_length=1, max_length=limits.MAX_TEXT_LENGTH)


class QueryRow(Request):
    """The annotator, item and repeat together name a query."""

    revision: Revision
    annotator: Name
    item: int = Field(ge=0)
    repeat: int = Field(ge=-(2**53), le=2**53)
    created_at: Timestamp


class AskRow(QueryRow):
    event: Event
    purpose: Purpose | None


def _as_of_format_6(purpose: object) -> object:
    return {"teach": "teaching", "judge": "measurement"}.get(str(purpose), purpose)


class LogRow(QueryRow):
    """An answer, undo or skip."""

    purpose: Annotated[Purpose | Literal["import"], BeforeValidator(_as_of_format_6)]
    action: Action
    label: int | None = Field(ge=0)
    note: Text | None
    note_vector: Json[list[float]] | None
    seconds: float | None


class HistoryRow(Request):
    revision: Revision
    point: Json[HistoryPoint]
