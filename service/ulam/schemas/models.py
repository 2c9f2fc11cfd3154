"""Trained models and their predictions."""

from datetime import datetime
from typing import Any, Literal

from pydantic import Field

from ulam.schemas.base import Reply, Request
from ulam.schemas.choices import Use
from ulam.schemas.jobs import Method
from ulam.schemas.pools import PoolChange

MAX_ITEMS_TO_PREDICT = 10_000


class NewModel(Request):
    method: Method | None = Field(None, examples=["auto"])
    """The job's `method` when absent."""


class Model(Reply):
    id: str
    job: str
    version: int
    state: Literal["queued", "training", "ready", "failed"]
    method: Method
    """What was asked for until the model is ready, and then what is served."""
    answers: int | None
    """How many answers it was trained on."""
    withdrawn_answers: int = 0
    """How many of those have since been undone, changed or excluded. The job then trains again."""
    excluded_answers: int = 0
    """How many of the withdrawn ones are by annotators whose answers no longer count."""
    outdated: bool = False
    """It has lost an annotator, or over 2 % of its answers, and is no longer served."""
    uses: list[str] = []
    """The hypotheses whose predictions it reads, if an item has them."""
    winner: str | None = None
    """The hypothesis that it may stand in for, where it is `sure`."""
    report: dict[str, Any] | None
    """`summary` says what to deploy; `options` has each use's estimated score, calls and cost."""
    error: str | None
    """Why it failed."""
    created_at: datetime


class Models(Reply):
    models: list[Model]


class ModelToAdd(Request):
    use: Use | None = Field(None, examples=["cascade"])
    """The one that the report advises when absent."""


class AddedModel(PoolChange):
    name: str = Field(examples=["ulam-v2-cascade"])
    """The new hypothesis."""
    use: Use
    baseline: str | None
    """The winner that it is meant to replace, and so the one to gate it against."""


class Input(Request):
    text: str | None = Field(None, examples=["Would go again"])
    features: list[float | None] | dict[str, float | None] | None = None
    """In the pool's column order, or by name."""
    predictions: dict[str, str | bool | int | float | None] | None = None
    """By hypothesis, for all that the model `uses` or for none. Others are ignored."""


class Inputs(Request):
    items: list[Input] = Field(max_length=MAX_ITEMS_TO_PREDICT, fail_fast=True)


class Prediction(Reply):
    label: str = Field(examples=["pos"])
    score: float = Field(examples=[0.93])
    """The estimated chance that the label is right."""
    sure: bool = False
    """Whether the label may stand in for the winner's, at a loss within the job's tolerance."""


class Predictions(Reply):
    predictions: list[Prediction]
