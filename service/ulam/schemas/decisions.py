"""What a release is decided on: comparisons, the gate, slices and classes."""

from typing import Literal

from pydantic import Field

from ulam.schemas.base import Reply
from ulam.schemas.reports import Hypothesis, Ranking


class Comparison(Reply):
    """The label model's estimate. Only the gate's `outcome` holds whatever that believes."""

    candidate: str = Field(examples=["model-8"])
    baseline: str = Field(examples=["model-7"])
    metric: str = Field(examples=["accuracy"])
    margin: float = Field(examples=[0.01])
    probability: float = Field(examples=[0.9])
    """That the candidate is no more than `margin` behind the baseline."""
    difference: float = Field(examples=[0.012])
    """The candidate's score minus the baseline's, with its 95 % interval."""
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
    labelled_items: int
    classes: list[ClassResult]
    """The 50 commonest at most."""
    confusion: list[list[float]]
    """Items to expect: a row for each label, a column for each prediction and one for none."""
