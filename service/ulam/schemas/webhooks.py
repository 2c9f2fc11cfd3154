"""Webhooks, and the log of what was sent to them."""

from datetime import datetime
from typing import Literal, get_args

from pydantic import Field

from ulam.schemas.base import WITHOUT_NUL, Reply, Request

WebhookEvent = Literal["converged", "certified", "withdrawn", "ended", "model-ready"]


class NewWebhook(Request):
    url: str = Field(max_length=2000, pattern=WITHOUT_NUL, examples=["https://ci.example/ulam"])
    events: list[WebhookEvent] | None = Field(None, min_length=1, max_length=50)
    """All of them when absent."""
    chat: bool = False
    """Send only `text`, as the incoming webhook of Slack, Mattermost or Google Chat expects."""

    def chosen(self) -> list[str]:
        return [event for event in get_args(WebhookEvent) if event in (self.events or [event])]


class Webhook(Reply):
    id: str
    url: str
    events: list[str]
    chat: bool = False
    disabled: bool = False
    """It replied 410 Gone, and gets no more events until a test is delivered to it."""
    created_at: datetime


class WebhookWithSecret(Webhook):
    secret: str = Field(examples=["whsec_…"])
    """Shown this once. A Standard Webhooks library checks each message with it."""


class Webhooks(Reply):
    webhooks: list[Webhook]


class Delivery(Reply):
    id: str
    """The message's `webhook-id`, the same at each attempt."""
    event: str
    outcome: Literal["pending", "delivered", "failed"]
    attempts: int
    result: str | None = Field(examples=["HTTP 204"])
    """How the latest attempt ended."""
    created_at: datetime
    next_attempt_at: datetime | None


class Deliveries(Reply):
    deliveries: list[Delivery]
