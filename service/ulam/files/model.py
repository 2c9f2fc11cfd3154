"""What the readers take and return, and what the task writer takes."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from ulam.files.errors import TableError, quoted

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

ANONYMOUS = "imported"  # the annotator of rows that name none
Role = Literal[
    "id", "text", "image", "images", "audio", "messages", "choices", "field",
    "hypothesis", "probability", "feature", "gold", "metadata", "context", "judge",
]  # fmt: skip


def with_context(text: str, context: str | None) -> str:
    """An output as one string. Neither part can hold a NUL."""
    return f"{text}\0{context}" if context else text


def without_context(output: str) -> tuple[str, str | None]:
    """The other way round."""
    text, _, context = output.partition("\0")
    return text, context or None


@dataclass(frozen=True)
class Source:
    """A file, and what its owner said about it. The format is told from the contents."""

    path: Path
    name: str = ""
    encoding: str | None = None
    columns: Mapping[str, Any] | None = None
    sheet: str | None = None
    unknown_labels: Literal["error", "abstain"] | None = None  # by default, only logs abstain
    decimal: Literal[".", ","] | None = None
    extract: str | None = None
    labels: Mapping[str, Any] | None = None
    filter: str | None = None  # of lm-evaluation-harness
    annotator: str | None = None  # of answers that name none
    dates: Literal["day-first", "month-first"] | None = None
    free_text: bool = False  # predictions are free text, and an answer names its output
    thresholds: Any = None  # a list, or a class with its list
    header: bool | None = None  # whether a CSV file or a sheet has one
    log_metric: str | None = None  # of lm-evaluation-harness
    log_scores: bool = False  # whether the scores in a log of free text are read, as judges

    def __post_init__(self) -> None:
        if self.unknown_labels not in ("error", "abstain", None):
            raise TableError(
                f'`unknown_labels` is "error" or "abstain", not {quoted(self.unknown_labels)}.'
            )
        if self.decimal and self.decimal not in (".", ","):
            raise TableError(f'`decimal` is "." or ",", not {quoted(self.decimal)}.')

    def fingerprint(self) -> bytes:
        """How the file is to be read. Jobs store its digest, so the spelling must never change."""
        always = {
            "path": None,
            "name": None,
            "encoding": self.encoding,
            "columns": self.columns,
            "sheet": self.sheet,
            "unknown_labels": self.unknown_labels or "error",
            "decimal": self.decimal,
        }
        if_given = {
            "extract": self.extract,
            "labels": self.labels,
            "filter": self.filter,
            "annotator": self.annotator,
            "dates": self.dates,
            "graded": self.free_text,
            "thresholds": self.thresholds,
            "header": self.header is not None and str(self.header),
            "log_metric": self.log_metric,
            "log_scores": self.log_scores,
        }
        return ascii(always | {name: value for name, value in if_given.items() if value}).encode()


@dataclass(frozen=True)
class ColumnRole:
    header: str
    role: Role
    name: str


class Asks(NamedTuple):
    """What a job's answers are about and are made of, beyond an item and a class."""

    outputs: tuple[str, ...] = ()  # the column of each output that a question shows
    rated: bool = False  # whether an answer is read as text, for the caller to check
    criteria: tuple[str, ...] = ()
    are_outputs: Callable[[list[str]], bool] = lambda texts: False  # of the job's hypotheses


class Mention(NamedTuple):
    """An output, by its text or by who wrote it."""

    text: str | None
    hypothesis: str | None = None
    context: str | None = None


@dataclass(frozen=True, slots=True)
class AnswerRow:
    item: str
    annotator: str
    label: int | None  # None is a skip
    note: str | None = None
    note_vector: list[float] | None = None
    seconds: float | None = None
    answered_at: float | None = None  # seconds since the epoch
    purpose: str | None = None
    place: str = ""  # such as "line 7"
    excluded: bool = False
    machine: bool = False
    expert: bool = False
    # What the annotator saw, if the file says.
    text: str | None = None
    image: str | None = None
    outputs: tuple[Mention, ...] = ()  # those that the answer is about, in the order shown
    ratings: tuple[str, ...] = ()  # as written, in place of the label: one, or one a criterion
    question: int | None = None  # its number, once a job has found those outputs


@dataclass(frozen=True)
class AnswerFile:
    rows: list[AnswerRow]
    warnings: list[str]
    format: str
    encoding: str | None
    named: bool  # false when every row is credited to ANONYMOUS for want of a name
    header: bool | None = None  # whether a CSV file or a sheet has one
    # Where the ids are numbers that nothing checks: the header of the index that they come from,
    # and a text that annotators seem to have seen.
    index: str | None = None
    other_text: str | None = None


@dataclass(frozen=True, eq=False)
class PoolFile:
    ids: list[str]
    has_ids: bool  # false when row numbers, from 1, stand in
    texts: list[str] | None
    images: list[str | None] | None
    contents: list[str | None] | None  # messages, fields, choices and audio, as a JSON object
    metadata: list[str] | None  # a JSON object for each item
    classes: list[str]
    hypotheses: list[str]
    predictions: NDArray[np.signedinteger[Any]]  # items × hypotheses; -1 abstains
    feature_names: list[str]
    features: NDArray[np.float64]  # items × features; NaN is missing
    gold: NDArray[np.int16]  # -1 is unknown
    answers: list[AnswerRow]
    warnings: list[str]
    format: str
    encoding: str | None  # None for Parquet and XLSX
    columns: list[ColumnRole]
    unread: dict[str, list[tuple[str, int]]]  # by hypothesis, its commonest unknown outputs
    joined: bool  # from logs, a long table or several files
    from_logs: bool = False
    outputs: list[str] | None = None  # free text, each `with_context`, which `predictions` index
    ids_are_index: bool = False  # and so may only count this file's rows
    header: bool | None = None  # whether a CSV file or a sheet has one
    # Items × classes, with zeros for an item that has none, by the hypothesis that they gave.
    probabilities: dict[str, NDArray[np.float32]] = field(default_factory=dict)
    # By judge: items × hypotheses, with NaN for none.
    judges: dict[str, NDArray[np.float32]] = field(default_factory=dict)
    costs: dict[str, float] = field(default_factory=dict)  # mean prices, if all hypotheses have one


class Annotation(NamedTuple):
    annotator: str
    label: str | None  # None is a skip
    note: str | None = None
    note_vector: list[float] | None = None
    seconds: float | None = None
    answered_at: float | None = None  # seconds since the epoch
    purpose: str | None = None
    excluded: bool = False
    machine: bool = False
    expert: bool = False


@dataclass(frozen=True, slots=True)
class Task:
    """One item as Label Studio sees it."""

    id: str
    text: str | None = None
    image: str | None = None
    metadata: Mapping[str, Any] = field(default_factory=dict)
    predictions: Mapping[str, str | None] = field(default_factory=dict)  # by model_version
    annotations: Sequence[Annotation] = ()
    gold: str | None = None
    features: Mapping[str, float] = field(default_factory=dict)
    content: Mapping[str, Any] = field(default_factory=dict)  # by header: messages, field:NAME, …
