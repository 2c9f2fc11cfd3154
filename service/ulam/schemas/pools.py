"""What goes into a job: items, hypotheses, and answers collected elsewhere."""

from datetime import datetime
from typing import Any

from pydantic import Field

from ulam.schemas.base import NewName, Reply, Request
from ulam.schemas.content import Content
from ulam.schemas.queries import Question


class Item(Content):
    id: str
    text: str | None
    image: str | None
    predictions: dict[str, str | None]
    """Each hypothesis's label or, with free text, its output. Null where it abstains."""
    contexts: dict[str, str] = {}
    """What their outputs rest on, where the pool says."""
    features: dict[str, float | None]
    gold: str | None
    metadata: dict[str, Any]


class Items(Reply):
    items: list[Item]
    next_cursor: str | None


class Column(Reply):
    header: str
    role: str = Field(examples=["hypothesis"])
    """id, text, image, images, audio, messages, choices, field, hypothesis, probability, feature,
    gold or metadata."""
    name: str | None


class UnreadOutput(Reply):
    text: str = Field(examples=["It is hard to say."])
    count: int


class Unread(Reply):
    """What a hypothesis wrote that is none of the classes."""

    hypothesis: str
    share: float
    """Of its predictions, how many count as abstentions, missing ones included."""
    outputs: list[UnreadOutput]
    """The commonest few."""


class Preview(Reply):
    """What was understood of a file."""

    format: str = Field(examples=["csv"])
    encoding: str | None = Field(examples=["utf-8"])
    header: bool | None = None
    """Whether the first row was read as the header. Null for a format that has no such row."""
    joined: bool = False
    """Whether `columns` are those of a join, and not the files' own."""
    columns: list[Column]
    classes: list[str]
    items: int
    hypotheses: int
    first_items: list[Item]
    first_question: Question | None = None
    """An item exactly as annotators will get it."""
    warnings: list[str]
    unread: list[Unread] = []


class PoolChange(Reply):
    items: int = Field(examples=[1200])
    """How many the job has now."""
    hypotheses: int = Field(examples=[40])
    added_items: int
    added_hypotheses: int
    added_answers: int
    added_gold: int = 0
    warnings: list[str]
    preview: Preview | None = None
    """Given for a dry run, which stores nothing."""


class RawColumn(Reply):
    header: str
    role: str = Field(examples=["metadata"])
    """What its name alone makes it, in a pool or in a file of answers."""
    values: list[str | None]
    """The first few, cut short."""


class RawColumns(Reply):
    columns: list[RawColumn]


class PreviewedAnswer(Reply):
    item: str
    annotator: str
    label: str | None
    """Null for a skip."""
    labels: dict[str, str] | None = None
    note: str | None


class AnswersPreview(Reply):
    """What was understood of a file of answers."""

    format: str = Field(examples=["csv"])
    encoding: str | None = Field(examples=["utf-8"])
    header: bool | None = None
    """Whether the first row was read as the header. Null for a format that has no such row."""
    annotators: dict[str, int]
    """How many rows each has."""
    named: bool
    """False if nothing says whose answers they are, so that all are credited to one name."""
    first_answers: list[PreviewedAnswer]
    restarts_draws: bool = False
    """Its marks change whose labels count, so a certificate or a score must be earned again."""


class AnswersImport(Reply):
    answers: int
    """How many stand in the job now."""
    added: int
    corrected: int
    unchanged: int
    warnings: list[str]
    id: int | None = None
    """To undo the import by. Null if it changed nothing, as in a dry run."""
    preview: AnswersPreview | None = None
    """Given for a dry run."""


class PastImport(Reply):
    id: int
    """To undo it by."""
    file: str | None = Field(examples=["vendor.csv"])
    imported_by: str | None
    imported_at: datetime | None
    rows: int
    """The answers, corrections and skips that it stored."""
    standing: dict[str, int]
    """For each annotator, how many of its answers still stand. An undo takes these back."""
    undone: bool


class PastImports(Reply):
    imports: list[PastImport]


class ImportUndone(Reply):
    answers: int
    """How many stand in the job now."""
    withdrawn: int
    restored: int
    """Answers that the import had corrected."""


class Halfspace(Request):
    name: NewName = Field(examples=["diagonal"])
    weights: list[float] | dict[str, float] = Field(examples=[[1.0, -1.0]])
    """One for each of the pool's features, in order or by name."""
    bias: float = 0.0


class Halfspaces(Request):
    """Each predicts the job's second class where weights · features + bias > 0."""

    halfspaces: list[Halfspace] = Field(min_length=1, fail_fast=True)
    untuned: bool = False
    """They were made without this job's labels, so those labels may prove them."""
