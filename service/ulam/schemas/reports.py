"""What engineers and dashboards read."""

from pydantic import Field

from ulam.schemas.base import Reply, Request
from ulam.schemas.jobs import State
from ulam.schemas.queries import ShownItem


class Hypothesis(Reply):
    name: str = Field(examples=["model-7"])
    p_best: float = Field(examples=[0.61])
    accuracy: float = Field(examples=[0.91])
    accuracy_low: float = Field(examples=[0.88])
    accuracy_high: float = Field(examples=[0.93])
    contender: bool
    """Whether it may still be within the tolerance of the best."""
    unread: float | None = Field(None, examples=[0.02])
    """The share of its predictions that count as abstentions."""


class Ranking(Reply):
    hypotheses: list[Hypothesis]
    warnings: list[str] = []
    """The same as in the job's convergence."""


class Claim(Reply):
    leader: str
    answers: int


class Missing(Reply):
    """What the labels lack before they suffice for a model."""

    items: int
    classes: dict[str, int]


class Convergence(Reply):
    state: State
    reason: str | None = None
    """Why the search ended, once it has."""
    answers: int = Field(0, examples=[41])
    labelled_items: int = 0
    leader: str | None = Field(None, examples=["model-7"])
    confidence: float = Field(0.0, examples=[0.83])
    """The probability that the leader is within the tolerance of the best."""
    converged: Claim | None = None
    """Who led, and when, as confidence first reached the job's."""
    answers_needed: int | None = None
    """A rough estimate of how many more it will take to converge."""
    contenders: int = 0
    hypotheses: list[Hypothesis] = []
    """The top few, best first."""
    labels_suffice: bool = False
    missing: Missing | None = None
    """Null when labels suffice, or when the items have no text or features to learn from."""
    warnings: list[str] = []


class HistoryPoint(Reply):
    answers: int
    leader: str | None
    confidence: float
    p_best: dict[str, float]
    """Of the top few at that time."""


class History(Reply):
    points: list[HistoryPoint]


class Annotator(Reply):
    name: str
    user: str | None
    """Null for someone whose answers came in a file."""
    answers: int
    error: float | None
    """Null before their first answer, and while excluded."""
    error_low: float | None
    error_high: float | None
    agreement: float | None
    """Krippendorff's alpha against the others, where they overlap."""
    median_seconds: float | None
    flagged: bool
    """Their answers look like guesses."""
    excluded: bool


class Annotators(Reply):
    annotators: list[Annotator]


class AnnotatorChange(Request):
    excluded: bool = Field(examples=[True])
    """An excluded annotator's answers are kept but do not count, and they get no more queries."""


class Opinion(Reply):
    annotator: str
    label: str
    note: str | None


class Dispute(Reply):
    item: ShownItem
    label: str
    """The posterior label."""
    probability: float
    answers: list[Opinion]


class Disputes(Reply):
    disputes: list[Dispute]


class PoolReport(Reply):
    items: int
    hypotheses: int
    cells: int
    """Groups of items that no hypothesis tells apart."""
    duplicates: list[list[str]]
    complements: list[list[str]]
    neighborly: bool | None
    c_star: float | None
    rate: float | None = Field(serialization_alias="lambda", validation_alias="lambda")
    """Theorem 2's λ, for the stated α."""
    guaranteed_answers: int | None
    notes: list[str]
    """Why Theorem 2 does not apply, where it does not."""
