"""What an annotator sends and sees."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import Field

from ulam.schemas.base import MAX_NAME_LENGTH, WITHOUT_NUL, Reply, Request
from ulam.schemas.content import Content

MAX_NOTE_LENGTH = 20_000
MAX_NOTE_VECTOR_LENGTH = 4096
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


class Question(Reply):
    """All that an annotator is shown."""

    item: ShownItem
    output: Output | None = None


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
    label: str = Field(max_length=2 * MAX_NAME_LENGTH, pattern=WITHOUT_NUL, examples=["neg"])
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
    label: str
    note: str | None
    answered_at: datetime


class OwnAnswers(Reply):
    count: int
    recent: list[OwnAnswer]
    """Newest first."""
