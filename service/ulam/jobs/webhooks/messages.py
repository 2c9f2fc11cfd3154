"""What counts as news, and how it is put. Each function needs its job locked."""

import html
import json
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from ulam.schemas.models import Model
from ulam.schemas.webhooks import Webhook, WebhookEvent
from ulam.store import webhooks
from ulam.store.database import Connection
from ulam.store.jobs import JobRecord
from ulam.store.records import Summary

_FORMAT = 1


def queue_changes(
    connection: Connection, job: JobRecord, before: Summary, after: Summary, convergence: str
) -> None:
    for event, text in _changes(before, after):
        _queue(connection, job, event, text, convergence=json.loads(convergence))


def queue_model(connection: Connection, job: JobRecord, model: Model) -> None:
    text = f"Model version {model.version} is ready."
    _queue(connection, job, "model-ready", text, model=model.model_dump(mode="json"))


def queue_test(connection: Connection, job: JobRecord, webhook: Webhook) -> None:
    body = _body(webhook, job, "test", "This webhook works.")
    webhooks.queue(connection, webhook.id, "test", body)


def _changes(before: Summary, after: Summary) -> Iterator[tuple[WebhookEvent, str]]:
    verdict = after.verdict.text if after.verdict else ""
    old, new = _claims(before), _claims(after)
    if lost := [leader for kind, leader in old.items() if new.get(kind) != leader]:
        yield "withdrawn", f"The claim for {lost[0]} is withdrawn. {verdict}"
    for kind, leader in new.items():
        if old.get(kind) != leader:
            yield kind, verdict
    if after.state == "done" and before.state != "done":
        yield "ended", f"The job has ended. {verdict}"


def _claims(summary: Summary) -> dict[WebhookEvent, str]:
    claims: dict[WebhookEvent, str] = {}
    if summary.converged:
        claims["converged"] = summary.converged.leader
    if summary.certified:
        claims["certified"] = summary.certified
    return claims


def _queue(connection: Connection, job: JobRecord, event: str, text: str, **data: Any) -> None:
    for webhook in webhooks.of_job(connection, job.id):
        if event in webhook.events and not webhook.disabled:
            webhooks.queue(connection, webhook.id, event, _body(webhook, job, event, text, **data))


def _body(webhook: Webhook, job: JobRecord, event: str, text: str, **data: Any) -> str:
    # Chat tools read <…>, […](…) and @name as links and mentions, and these names are users' text.
    shown = html.escape(f"{job.settings.name}: {text}", quote=False)
    shown = shown.replace("@", "@\u200b").replace("](", "]\u200b(")
    if webhook.chat:  # Google Chat refuses fields that it does not know, and Mattermost our `type`
        return json.dumps({"text": shown})
    return json.dumps(
        {
            "format": _FORMAT,
            "type": event,
            "timestamp": datetime.now(UTC).isoformat(),
            "text": shown,
            "data": {"job": job.id, "name": job.settings.name, **data},
        }
    )
