"""What engineers and dashboards read."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from ulam.schemas.base import Reply, Request
from ulam.schemas.choices import LabelsBy, Scope, State
from ulam.schemas.jobs import Score, Verdict
from ulam.schemas.queries import Output, ShownItem


class Hypothesis(Reply):
    name: str = Field(examples=["model-7"])
    p_best: float = Field(examples=[0.61])
    contender: bool
    """Whether it may still be within the tolerance of the best."""
    unread: float | None = Field(None, examples=[0.02])
    """The share of its predictions that count as abstentions."""
    estimated_score: float = Field(examples=[0.91])
    """In the job's metric. The label model's guess: only `measured` is a measurement."""
    estimated_score_low: float = Field(examples=[0.88])
    estimated_score_high: float = Field(examples=[0.93])
    gap: float | None = Field(None, examples=[0.02])
    """How far its score is behind the leader's. Null for the target `exact`."""
    gap_low: float | None = None
    gap_high: float | None = None
    cost: float | None = None
    retired: bool = False


class Ranking(Reply):
    hypotheses: list[Hypothesis]
    warnings: list[str] = []
    """The same as in the job's convergence."""


class Claim(Reply):
    leader: str
    answers: int


class Certificate(Reply):
    """If these people had labelled every item, no rival would be over `tolerance` ahead."""

    state: Literal["auditing", "certified"]
    leader: str = Field(examples=["model-7"])
    risk: float = Field(examples=[0.05])
    """The most that the chance of certifying falsely can be."""
    tolerance: float = Field(examples=[0.01])
    answers: int
    """How many items have been labelled since the shuffle."""
    rivals_left: int
    skipped: int = 0
    """Items that the audit still needs and that were skipped. They count against the leader."""
    attempt: int = 1
    """Each audit that has to start again gets less of the risk."""
    traffic_margin: float | None = Field(None, examples=[0.032])
    """Once certified: on traffic like the pool, no rival is further ahead than this."""
    labels_by: LabelsBy = "annotators"
    commitment: str | None = None
    """A digest of what was fixed before the first draw, for `ulam verify --commitment`."""


class IssuedCertificate(Reply):
    number: int = Field(examples=[1])
    state: Literal["standing", "withdrawn", "superseded"] | str = "standing"
    """`withdrawn` if its labels no longer bear it out, and `superseded` if the job has moved on."""
    ended: str | None = None
    """Why it no longer stands."""
    leader: str = Field(examples=["model-7"])
    metric: str
    tolerance: float
    traffic_margin: float
    risk: float
    labels_by: LabelsBy
    commitment: str
    items: int
    hypotheses: int
    answers: int
    issued_at: datetime


class IssuedCertificates(Reply):
    certificates: list[IssuedCertificate]
    """Newest first."""


class Measured(Reply):
    """A hypothesis's score against people's labels, from random draws, at the job's confidence."""

    hypothesis: str = Field(examples=["model-7"])
    value: float = Field(examples=[0.91])
    low: float = Field(examples=[0.88])
    high: float = Field(examples=[0.94])
    answers: int
    """The draws that it rests on."""
    metric: str = "accuracy"
    skipped: int = 0
    """Draws that nobody labelled, for which the interval allows any label."""
    confidence: float = 0.95
    scope: Scope = "traffic"
    labels_by: LabelsBy = "annotators"
    items_needed: int | None = None
    """If the pool is too small for the job's `precision`, about how many more items would do."""


class Cheapest(Reply):
    """The cheapest hypothesis that is probably within the tolerance of the best."""

    name: str = Field(examples=["model-2"])
    probability: float = Field(examples=[0.96])


class Missing(Reply):
    """What the labels lack before they suffice for a model."""

    items: int
    classes: dict[str, int]


class Convergence(Reply):
    state: State
    reason: str | None = None
    """Why the search ended, once it has."""
    answers: int = Field(0, examples=[41])
    machine_answers: int = 0
    """Those of programs, which are not among `answers`."""
    labelled_items: int = 0
    labels_by: LabelsBy = "annotators"
    """Whose labels the gate, the certificate and the measured score rest on."""
    leader: str | None = Field(None, examples=["model-7"])
    confidence: float = Field(0.0, examples=[0.83])
    """The probability that the leader is within the tolerance of the best."""
    converged: Claim | None = None
    """The winner, and since when. Null again if later answers refute it."""
    verdict: Verdict | None = None
    """Null for a draft."""
    certificate: Certificate | None = None
    """Null until an audit has begun."""
    certificates: list[IssuedCertificate] = []
    """The last three that the job has issued, newest first."""
    proved_tolerance: float | None = None
    """For a job that ended without its certificate: the least tolerance that its labels prove."""
    measured: Measured | None = None
    """With `precision`, once there are enough draws."""
    cheapest: Cheapest | None = None
    """With `costs`, once an item has a label."""
    answers_needed: int | None = None
    """How many more it is likely to take to converge. Null until that can be forecast."""
    answers_needed_low: int | None = None
    answers_needed_high: int | None = None
    answers_to_certify: int | None = None
    """How many more a certificate is likely to take, for a job that has none yet."""
    score: Score = Score()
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
    excluded: list[str] = []
    """The annotators whose answers did not count at that time."""


class History(Reply):
    points: list[HistoryPoint]


class Share(Reply):
    """How often someone gives the label that claims rest on, with its 95 % interval."""

    value: float = Field(examples=[0.87])
    low: float = Field(examples=[0.78])
    high: float = Field(examples=[0.93])
    items: int


class Agreement(Share):
    fair: bool
    """Whether the items were drawn at random. If not, they are mostly the hardest."""
    by_class: dict[str, Share] = {}
    """On the items with each label. For `wrong`, 1 − `value` is a judge's false-pass rate."""


class Annotator(Reply):
    name: str
    user: str | None
    """Null for someone whose answers came in a file."""
    answers: int
    error: float | None
    """Null before their first answer, and while excluded. Of ratings, a share of the scale."""
    error_low: float | None
    error_high: float | None
    agreement: float | None
    """Krippendorff's alpha against the others, where they overlap."""
    classes: dict[str, float] = {}
    """The share of their answers that gave each class."""
    shared_items: int = 0
    """How many of their items others have answered too. `agreement` rests on these."""
    leniency: float | None = None
    """How much higher they rate than the others, on the scale."""
    median_seconds: float | None
    flagged: bool
    """Their answers look like guesses."""
    excluded: bool
    machine: bool = False
    expert: bool = False
    with_people: Agreement | None = None
    """For a machine, in place of `error` and `agreement`."""
    with_experts: Agreement | None = None
    """For annotators and machines, once experts have labelled some of their items."""


class Annotators(Reply):
    annotators: list[Annotator]


class AnnotatorChange(Request):
    excluded: bool | None = Field(None, examples=[True])
    """An excluded annotator's answers are kept but do not count, and they get no more queries."""
    machine: bool | None = None
    """Whether this annotator is a program, for all of their answers in the job."""
    expert: bool | None = None
    """Whether all of their answers in the job are the truth."""


class Opinion(Reply):
    annotator: str
    label: str
    labels: dict[str, str] | None = None
    note: str | None


class Dispute(Reply):
    item: ShownItem
    output: Output | None = None
    outputs: list[Output] | None = None
    label: str
    """The posterior label, or the mean of ratings or votes."""
    probability: float | None
    """Null for a mean."""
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
