"""Webhooks, and the outbox of messages to them."""

import json
import time
from typing import NamedTuple

from sqlalchemy import select

from ulam.schemas.webhooks import Delivery, Webhook
from ulam.store.database import Connection, Database, Readable, fetch, new_id
from ulam.store.schema import deliveries, webhooks

_KEPT_SECONDS = 30 * 86_400


class DeliveryAttempt(NamedTuple):
    position: int
    id: str
    body: str
    number: int
    url: str
    secret: str


def of_job(source: Readable, job_id: str) -> list[Webhook]:
    listed = select(*webhooks.c[tuple(Webhook.model_fields)]).order_by(webhooks.c.created_at)
    rows = fetch(source, listed.where(webhooks.c.job_id == job_id))
    return [Webhook(**row._asdict() | {"events": json.loads(row.events)}) for row in rows]


def insert(connection: Connection, job_id: str, webhook: Webhook, secret: str) -> None:
    stored = {"events": json.dumps(webhook.events), "created_at": webhook.created_at.timestamp()}
    row = webhook.model_dump() | stored | {"job_id": job_id, "secret": secret}
    connection.execute(webhooks.insert(), row)


def delete(connection: Connection, webhook_id: str) -> None:
    connection.execute(webhooks.delete().where(webhooks.c.id == webhook_id))


def queue(connection: Connection, webhook_id: str, event: str, body: str) -> None:
    """Its job must be locked, so that it is not deleted meanwhile."""
    now, theirs = time.time(), deliveries.c.webhook_id == webhook_id
    old = deliveries.c.created_at < now - _KEPT_SECONDS
    connection.execute(deliveries.delete().where(theirs, old))
    [(not_before,)] = fetch(
        connection, select(webhooks.c.not_before).where(webhooks.c.id == webhook_id)
    )
    row = {"id": f"msg_{new_id()}", "webhook_id": webhook_id, "event": event, "body": body}
    times = {"created_at": now, "next_attempt_at": max(now, not_before)}
    connection.execute(deliveries.insert(), row | times)


def log(source: Readable, webhook_id: str, limit: int) -> list[Delivery]:
    """Newest first."""
    theirs = select(deliveries).where(deliveries.c.webhook_id == webhook_id)
    rows = fetch(source, theirs.order_by(deliveries.c.position.desc()).limit(limit))
    return [Delivery(**row._asdict()) for row in rows]


def with_messages_due(source: Readable) -> list[str]:
    due = select(deliveries.c.webhook_id).where(deliveries.c.next_attempt_at <= time.time())
    return [row.webhook_id for row in fetch(source, due.distinct())]


def start_attempt(database: Database, webhook_id: str, hold: float) -> DeliveryAttempt | None:
    """Take the oldest message that is due. If the taker dies, it is due again after `hold`."""
    due = (deliveries.c.webhook_id == webhook_id) & (deliveries.c.next_attempt_at <= time.time())
    oldest = select(deliveries.c.position).where(due).order_by(deliveries.c.position).limit(1)
    take = (
        deliveries.update()
        .where(due, deliveries.c.position == oldest.correlate(None).scalar_subquery())
        .values(attempts=deliveries.c.attempts + 1, next_attempt_at=time.time() + hold)
        .returning(*deliveries.c["position", "id", "body", "attempts"])
    )
    with database.write() as connection:
        if not (taken := connection.execute(take).first()):
            return None
        address = select(webhooks.c.url, webhooks.c.secret).where(webhooks.c.id == webhook_id)
        return DeliveryAttempt._make((*taken, *connection.execute(address).one()))


def finish_attempt(
    connection: Connection, attempt: DeliveryAttempt, result: str, outcome: str, pause: float | None
) -> None:
    mine = (deliveries.c.position == attempt.position) & (deliveries.c.attempts == attempt.number)
    next_at = None if pause is None else time.time() + pause
    values = {"result": result, "outcome": outcome, "next_attempt_at": next_at}
    connection.execute(deliveries.update().where(mine).values(values))


def hold_back(connection: Connection, webhook_id: str, seconds: float) -> None:
    """Postpone all its messages, and those still to come."""
    until = time.time() + seconds
    _update(connection, webhook_id, not_before=until)
    sooner = (deliveries.c.webhook_id == webhook_id) & (deliveries.c.next_attempt_at < until)
    connection.execute(deliveries.update().where(sooner).values(next_attempt_at=until))


def disable(connection: Connection, webhook_id: str) -> None:
    _update(connection, webhook_id, disabled=True)
    waiting = (deliveries.c.webhook_id == webhook_id) & (deliveries.c.outcome == "pending")
    given_up = {"outcome": "failed", "result": "The webhook is disabled.", "next_attempt_at": None}
    connection.execute(deliveries.update().where(waiting).values(given_up))


def enable(connection: Connection, webhook_id: str) -> None:
    _update(connection, webhook_id, disabled=False)


def _update(connection: Connection, webhook_id: str, **values: object) -> None:
    connection.execute(webhooks.update().where(webhooks.c.id == webhook_id).values(values))
