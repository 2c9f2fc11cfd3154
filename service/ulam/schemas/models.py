"""Trained models and their predictions."""

from datetime import datetime
from typing import Any, Literal

from pydantic import Field

from ulam.schemas.base import Reply, Request
from ulam.schemas.jobs import Method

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
    excluded_answers: int = 0
    """How many of those are by annotators who have been excluded since."""
    report: dict[str, Any] | None
    """`summary` says it in words; `scores` has name, accuracy, low, high and items for each."""
    error: str | None
    """Why it failed."""
    created_at: datetime


class Models(Reply):
    models: list[Model]


class Input(Request):
    text: str | None = Field(None, examples=["Would go again"])
    features: list[float | None] | dict[str, float | None] | None = None
    """In the pool's column order, or by name."""


class Inputs(Request):
    items: list[Input] = Field(max_length=MAX_ITEMS_TO_PREDICT, fail_fast=True)


class Prediction(Reply):
    label: str = Field(examples=["pos"])
    score: float = Field(examples=[0.93])


class Predictions(Reply):
    predictions: list[Prediction]
