"""What a release is decided on: comparisons, the gate, slices and classes."""

from typing import Literal

from pydantic import Field

from ulam.schemas.base import Reply
from ulam.schemas.choices import LabelsBy, Scope
from ulam.schemas.reports import Hypothesis, Ranking


class Comparison(Reply):
    """From `compare`, the label model's estimate. From the gate, what its random draws show."""

    candidate: str = Field(examples=["model-8"])
    baseline: str = Field(examples=["model-7"])
    metric: str = Field(examples=["accuracy"])
    margin: float = Field(examples=[0.01])
    scale: tuple[float, float] = (0, 1)
    """The range of a score. `margin` is a share of it, and `difference` is in its units."""
    criterion: str | None = None
    """The one that it is about, if not the overall score."""
    where: str | None = None
    """The slice that it is about, as `COLUMN=VALUE`."""
    items: int = Field(0, examples=[2000])
    """How many it rests on: those of the slice that both hypotheses have predictions for."""
    scope: Scope = "traffic"
    labels_by: LabelsBy = "annotators"
    probability: float = Field(examples=[0.9])
    """That the candidate is no more than `margin` behind the baseline."""
    difference: float = Field(examples=[0.012])
    """The candidate's score minus the baseline's, with an interval at 95 %, or a gate's risk."""
    low: float = Field(examples=[-0.02])
    high: float = Field(examples=[0.044])
    warnings: list[str] = []


class GateResult(Comparison):
    outcome: Literal["passed", "failed", "undecided"]
    """Whether an audit shows the candidate to be no more than `margin` behind, or to be more."""
    risk: float = Field(examples=[0.05])
    """The most that the chance of a false pass can be, however often the gate is run."""
    answers_needed: int | None
    """While undecided, about how many more it takes."""
    items_needed: int | None = None
    """If the pool is probably too small to decide, about how many more items would do."""
    collecting: bool
    """Whether the job's setting `gate` is this one, so that it asks for those answers."""
    text: str


class Slice(Reply):
    value: str | None = Field(examples=["ja"])
    """Null for the items that have none."""
    items: int
    labelled_items: int
    other_leader: bool
    """Whether the job's leader is probably more than the tolerance behind here."""
    hypotheses: list[Hypothesis]
    """Best first, by this slice's answers alone."""


class SlicedRanking(Ranking):
    by: str | None = None
    slices: list[Slice] | None = None
    """With `by`: one for each value of that metadata column, the largest first."""


class FocusProgress(Reply):
    by: str = Field(examples=["language"])
    value: str | None = Field(examples=["ja"])
    labelled: int
    wanted: int
    state: Literal["collecting", "met", "stalled"]
    """`stalled`: the job is paused, or has run out of budget or of items for its annotators."""
    text: str


class Requests(Reply):
    """Where the job's settings `gate` and `focus` stand."""

    gate: GateResult | None
    focus: FocusProgress | None


class MetadataColumn(Reply):
    name: str = Field(examples=["language"])
    values: list[str | None] | None
    """The commonest first, with null for an empty cell. Null if there are too many to slice by."""


class MetadataColumns(Reply):
    columns: list[MetadataColumn]


class Interval(Reply):
    value: float
    low: float
    high: float


class ClassResult(Reply):
    name: str
    predicted: int
    precision: Interval | None
    """Null if the hypothesis never predicts the class."""
    recall: Interval


class ClassReport(Reply):
    """The label model's estimates for the whole pool, with 95 % intervals."""

    hypothesis: str
    basis: Literal["estimate"] = "estimate"
    labelled_items: int
    classes: list[ClassResult]
    """The 50 commonest at most."""
    confusion: list[list[float]]
    """Items to expect: a row for each label, a column for each prediction and one for none."""
