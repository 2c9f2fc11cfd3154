"""What an annotator sends and sees."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import Field

from ulam.schemas.base import MAX_NAME_LENGTH, WITHOUT_NUL, Name, Reply, Request
from ulam.schemas.content import Content

MAX_NOTE_LENGTH = 20_000
MAX_NOTE_VECTOR_LENGTH = 4096
Label = Annotated[
    str, Field(max_length=2 * MAX_NAME_LENGTH, pattern=WITHOUT_NUL, coerce_numbers_to_str=True)
]
NoteVector = Annotated[list[float], Field(min_length=1, max_length=MAX_NOTE_VECTOR_LENGTH)]


class ShownItem(Content):
    id: str = Field(examples=["a2"])
    text: str | None = Field(examples=["Cold soup, slow service"])
    """All that there is to read, as one text: the messages, fields and choices too."""
    offered: list[str] | None = None
    """The classes that can answer this item, where its `choices` decide that."""
    image: str | None = None
    metadata: dict[str, Any] = {}
    """Only the columns that the job's `show` names."""


class Output(Reply):
    """What a hypothesis wrote for an item."""

    text: str
    title: str = Field("Output", examples=["Output to judge"])
    """What to show above it."""
    context: str | None = None
    """What it rests on, such as retrieved passages or tool calls."""


class Question(Reply):
    """All that an annotator is shown."""

    item: ShownItem
    output: Output | None = None
    outputs: list[Output] | None = None
    """In a prefer job: the first and the second."""


class Query(Question):
    id: str
    expires_at: datetime


class QueryTurn(Reply):
    status: Literal["query"] = "query"
    query: Query


class WaitTurn(Reply):
    """Nothing to ask just now, but there may be soon."""

    status: Literal["wait"] = "wait"
    retry_after: int = 2
    """Seconds."""
    paused: bool = False
    reason: str


class DoneTurn(Reply):
    status: Literal["done"] = "done"
    reason: str


Turn = Annotated[QueryTurn | WaitTurn | DoneTurn, Field(discriminator="status")]


class Next(Reply):
    next: Turn


class Answer(Request):
    label: Label | None = Field(None, examples=["neg"])
    """A class, a rating such as "4", or `first`, `second` or `tie`."""
    labels: Annotated[dict[Name, Label], Field(max_length=100)] | None = None
    """In its place, in a job with criteria: `{"helpful": "4", "safe": "5"}`."""
    note: str | None = Field(
        None, max_length=MAX_NOTE_LENGTH, pattern=WITHOUT_NUL, examples=["cold, slow"]
    )
    """Why: best of all, the words that decided it."""
    note_vector: NoteVector | None = None
    """Privileged input as numbers, of one length throughout a job."""
    keep_note: bool = False
    """If the query has an answer already, add to its note instead of replacing it."""
    overwrite: bool = True
    """If false, and the query has a different answer already, refuse this one with 409."""


class OwnAnswer(Reply):
    query: str
    item: ShownItem
    output: Output | None = None
    outputs: list[Output] | None = None
    label: str
    """With criteria, the score that `labels` come to."""
    labels: dict[str, str] | None = None
    note: str | None
    answered_at: datetime


class OwnAnswers(Reply):
    count: int
    recent: list[OwnAnswer]
    """Newest first."""
