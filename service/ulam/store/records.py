"""What a job's rows and archives hold as JSON.

These are stored formats, apart from the API's schemas so that either can change alone. A field's
default is what a record that lacks it meant when it was written, and so never changes.
"""

from datetime import datetime
from typing import Any, Literal, Self

from pydantic import BaseModel

from ulam.schemas.choices import LabelsBy, Method, Scope, State, Strategy, Target, Task


class Gate(BaseModel):
    candidate: str
    baseline: str
    margin: float
    where: str | None = None
    criterion: str | None = None


class Focus(BaseModel):
    by: str
    value: str | None
    labelled_items: int


class Settings(BaseModel):
    """`schemas.jobs.JobSettings` says what each means, and which values a user may give."""

    name: str
    instructions: str
    classes: list[str] | None
    target: Target
    strategy: Strategy
    noise: float | None
    confidence: float
    tolerance: float
    budget: int | None
    on_converged: Literal["teach", "stop", "continue"]
    train_after: int
    reask: bool
    lease_seconds: float
    seed: int
    prior: dict[str, float] | None
    method: Method
    text_features: Literal["auto", "tfidf", "embeddings"]
    show: list[str]
    task: Task = "classify"
    scale: tuple[float, float] = (1, 5)
    criteria: list[str] | None = None
    weights: dict[str, float] | list[float] | None = None
    rubric: dict[str, str] | None = None
    match_case: bool = False
    metric: str = "accuracy"
    certify: bool = False
    certify_by_default: bool = False  # so that `certify` follows what the other settings allow
    scope: Scope = "traffic"
    group: str | None = None
    traffic_margin: float | None = None
    review: bool = False
    spot_checks: int | None = None
    precision: float | None = None
    costs: dict[str, float] | None = None
    retired: list[str] = []
    gate: Gate | None = None
    focus: Focus | None = None

    def changed(self, **changes: Any) -> Self:
        return self.model_validate(self.model_dump() | changes)


class Claim(BaseModel):
    leader: str
    answers: int


class Audit(BaseModel):
    state: Literal["auditing", "certified"]
    leader: str


class Issued(BaseModel):
    number: int
    state: Literal["standing", "withdrawn", "superseded"]
    ended: str | None
    leader: str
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


class Verdict(BaseModel):
    kind: str
    text: str
    caveat: str | None = None


class Summary(BaseModel):
    """What later rounds and other requests need of a job's last round."""

    state: State
    reason: str | None = None
    answers: int = 0
    machine_answers: int = 0
    converged: Claim | None = None
    certificate: Audit | None = None
    certificates: list[Issued] = []
    verdict: Verdict | None = None
    warnings: list[str] = []

    @property
    def certified(self) -> str | None:
        audit = self.certificate
        return audit.leader if audit and audit.state == "certified" else None


class HistoryPoint(BaseModel):
    answers: int
    leader: str | None
    confidence: float
    p_best: dict[str, float]
    excluded: list[str] = []


class LoggedCosts(BaseModel):
    unit: str
    amounts: dict[str, float]


class ImportRecord(BaseModel):
    """Imports that were made before 0.3.0 have none until they are undone."""

    file: str | None = None
    by: str | None = None
    at: float | None = None
    undone: bool = False


class Outline(BaseModel):
    """What is known of a pool without loading it."""

    arrays: int  # the part that holds them
    items: int
    hypotheses: int
    features: list[str]
    has_text: bool
    classes_inferred: bool
    uploads: list[str]  # digests of the files that its items came from, the first file first
    imports: dict[int, int] = {}  # the latest imports of answers: first revision → last
    import_records: dict[int, ImportRecord] = {}  # by first revision
    costs: LoggedCosts | None = None  # if the setting `costs` was taken from logs
    outputs: int = 0  # the distinct ones, where predictions are free text

    @property
    def has_inputs(self) -> bool:
        """Whether there is anything for a model to read."""
        return self.has_text or bool(self.features)
