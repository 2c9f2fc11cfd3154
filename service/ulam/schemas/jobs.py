"""A job and its settings."""

import secrets
from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field, create_model, field_validator
from pydantic_core import PydanticUseDefault

from ulam.schemas.base import WITHOUT_NUL, Name, Reply, Request
from ulam.schemas.choices import Capability, Scope, State, Strategy, Target, Task
from ulam.schemas.choices import Method as Method
from ulam.wording import Scale

Count = Annotated[int, Field(ge=1, le=1_000_000_000)]
Margin = Annotated[float, Field(ge=0, lt=1)]
Words = Annotated[str, Field(max_length=2000, pattern=WITHOUT_NUL)]
Where = Annotated[str, Field(max_length=10_000, pattern=r"^[^\x00]+=[^\x00]*$")]


class Gate(Request):
    candidate: Name
    baseline: Name
    margin: Margin | None = None
    """How far behind it may be, as a share. Its default is that of `tolerance`."""
    criterion: Name | None = None
    """Compare them on this one alone."""
    where: Where | None = Field(None, examples=["week=12"])
    """`COLUMN=VALUE`: only the items with this value in that metadata column."""


class Focus(Request):
    by: Name
    """A metadata column."""
    value: Annotated[str, Field(max_length=10_000, pattern=WITHOUT_NUL)] | None
    labelled_items: Count
    """How many items with that value should have a label."""


class JobSettings(Request):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"name": "Review sentiment", "classes": ["neg", "pos"]}]}
    )

    name: Name = "Untitled job"
    """What to call the job."""
    instructions: str = Field("", max_length=20_000, pattern=WITHOUT_NUL)
    """Shown to annotators beside each item."""
    task: Task = "classify"
    """With free text, people `grade` an output, `rate` it, or `prefer` one of two."""
    scale: tuple[float, float] = (1, 5)
    """The lowest and the highest rating."""
    criteria: Annotated[list[Name], Field(min_length=1, max_length=20)] | None = None
    """For `rate` and `grade`. An output gets an answer for each, and scores their mean."""
    weights: dict[Name, float] | list[float] | None = None
    """Of the criteria in that mean, such as `{"safe": 2}`. Those left out weigh 1."""
    rubric: Annotated[dict[Name, Words], Field(max_length=300)] | None = None
    """What annotators read beside a point, a criterion or `CRITERION:POINT`: `{"1": "Useless"}`."""
    match_case: bool = False
    """With free text, keep apart outputs that differ only in case, as code or formulae may."""
    classes: Annotated[list[Name], Field(min_length=2)] | None = None
    """Taken from the pool when absent. Keys 1 to 9 answer with them in this order."""
    target: Target = "best"
    """`best`: no hypothesis need be perfect. `exact`: one is exactly right."""
    strategy: Strategy = "modified-ngbs"
    """The rule that picks the next item."""
    noise: float | None = Field(None, gt=0, lt=0.5)
    """Fixes the annotators' error rate, which is otherwise learned for each."""
    confidence: float = Field(0.95, gt=0, lt=1)
    """How sure to be that the leader is within the tolerance of the best."""
    metric: str = Field("accuracy", max_length=220, pattern=WITHOUT_NUL)
    """Or `balanced-accuracy`, `macro-f1`, `f1:CLASS`, `precision:CLASS`, `recall:CLASS`."""
    tolerance: Margin | None = None
    """A gap that does not matter: 0.01, or for `rate` 0.05 of the scale and for `prefer` 0.1."""
    certify: bool | None = None
    """Go on until an audit has certified a leader. On by default, wherever an audit is possible."""
    scope: Scope = "traffic"
    """What the gate, `compare` and the score are about: future `traffic`, or this `pool` alone."""
    group: Name | None = None
    """A metadata column whose items belong together and are one draw, such as a conversation."""
    traffic_margin: Margin | None = None
    """Go on until the certificate's margin on traffic is this narrow, such as 0.03."""
    review: bool = False
    """Send the items on which annotators disagree to the experts."""
    spot_checks: Count | None = None
    """How many random items the experts should label, to score annotators and machines by."""
    precision: float | None = Field(None, gt=0, lt=0.5)
    """Go on until the leader's score is measured to ± this much, such as 0.03."""
    costs: dict[Name, Annotated[float, Field(ge=0)]] | None = None
    """By hypothesis name, in any unit. The job then finds the cheapest that is good enough."""
    retired: list[Name] = Field([], max_length=10_000)
    """Hypotheses that cannot win. The gate can still use them."""
    gate: Gate | None = None
    """Collect the labels that decide this: `{"candidate": …, "baseline": …, "margin": …}`."""
    focus: Focus | None = None
    """Spend answers on one slice: `{"by": …, "value": …, "labelled_items": …}`."""
    budget: Count | None = None
    """The most answers to collect."""
    on_converged: Literal["teach", "stop", "continue"] = "teach"
    """`teach` goes on until labels suffice for a model; `continue` goes on searching."""
    train_after: Count = 100
    """How many labelled items suffice for a model, given enough of each class."""
    reask: bool = False
    """Whether one annotator may get one item again, as suits a flaky test."""
    lease_seconds: float = Field(300, gt=0, le=30 * 86_400)
    """How long an item is held for an annotator."""
    seed: int = Field(default_factory=lambda: secrets.randbits(31), ge=0, le=2**53)
    """Makes the search repeatable. Random when absent."""
    prior: dict[Name, Annotated[float, Field(gt=0, le=1e12)]] | None = None
    """Prior weights by hypothesis name, such as `{"gpt": 3}`. Those left out weigh 1."""
    method: Method = "auto"
    """Which model to serve when training starts by itself."""
    text_features: Literal["auto", "tfidf", "embeddings"] = "auto"
    """How the model reads text."""
    show: list[Name] = Field([], max_length=100)
    """Metadata columns that annotators see."""

    @field_validator(
        "name", "instructions", "seed", "show", "metric", "retired", "scale", "scope", mode="before"
    )
    @classmethod
    def _null_is_the_default(cls, value: object) -> object:
        if value is None:
            raise PydanticUseDefault
        return value


def _left_out() -> None:
    return None


_optional_settings: dict[str, Any] = {
    name: (
        field.rebuild_annotation(),
        Field(default_factory=_left_out, description=field.description),
    )
    for name, field in JobSettings.model_fields.items()
}
SettingsChange = create_model(
    "SettingsChange",
    __base__=Request,
    __doc__="The settings to change. The rest stay as they are.",
    __cls_kwargs__={"json_schema_extra": {"examples": [{"budget": 500}]}},
    **_optional_settings,
)


class Verdict(Reply):
    """What may be said of a job now. Every view shows this one."""

    kind: Literal["certified", "estimate", "undecided", "nothing-to-compare"]
    text: str
    """Its first sentence can stand alone."""
    caveat: str | None = None
    """What a certificate does not prove, or what an estimate rests on."""


class Point(Reply):
    label: str = Field(examples=["4"])
    words: str | None = Field(None, examples=["Helpful, with small flaws"])


class Criterion(Reply):
    name: str | None = Field(examples=["helpful"])
    """Null in a job without criteria, whose one answer is a `label`."""
    words: str | None = None
    points: list[Point]
    """If the form is `keyed`, all of them. Otherwise, those that the rubric has words for."""


class Form(Reply):
    """What to ask about an output, where that is more than a class."""

    low: float = Field(examples=[1])
    high: float = Field(examples=[5])
    keyed: bool
    """Whether it has so few points that each can have a key."""
    criteria: list[Criterion]


class Score(Reply):
    """What a job's scores are. Settings such as `tolerance` are shares of this range."""

    name: str = Field("accuracy", examples=["mean rating"])
    low: float = 0
    high: float = 1
    head_to_head: bool = False
    """Whether a gap is the leader's win rate against that one, less a half."""
    averaged: bool = False
    """Whether it is the mean of people's opinions, of which none is wrong."""
    margin: float = 0.01
    """The default of a gate."""

    @property
    def scale(self) -> Scale:
        return Scale(self.low, self.high, self.head_to_head)


class JobBrief(Reply):
    """All that an annotator may know of a job."""

    id: str
    name: str
    instructions: str
    classes: list[str] | None
    state: State
    task: Task = "classify"
    form: Form | None = None
    output_count: int = 0
    """How many outputs a query shows."""


class Job(JobSettings, Reply):
    model_config = ConfigDict(extra="ignore", json_schema_extra=None)

    id: str
    certify: bool = False
    tolerance: float = 0.01
    form: Form | None = None
    output_count: int = 0
    score: Score = Score()
    state: State
    reason: str | None
    """Why the search ended, once it has."""
    verdict: Verdict | None = None
    goal: str = Field("", examples=["within 1 point of the best"])
    """What the job wants to be sure that its leader is."""
    owner: str
    items: int
    hypotheses: int
    outputs: int | None = None
    """Where predictions are free text, how many distinct ones there are."""
    output_columns: list[str] = []
    """The columns of a file of answers that say which outputs an answer is about."""
    can: list[Capability | str] = []
    """What this job can do, with its task, its settings and its pool."""
    cannot: dict[str, str] = {}
    """The rest, each with the reason."""
    answers: int
    features: list[str]
    """The names of the pool's features, in order."""
    has_text: bool
    created_at: datetime


class TaskChoice(Reply):
    task: str = Field(examples=["classify"])
    title: str = Field(examples=["Give each item a class"])
    settings: list[str]
    """Those that this task uses and some others do not."""
    tolerance: float = 0.01
    """Its default."""


class Tasks(Reply):
    tasks: list[TaskChoice]


class Jobs(Reply):
    jobs: list[Job | JobBrief]
    owners: dict[str, str] = {}
    """The name of each `owner` among them, by id."""
