"""Adding, trying and removing a job's webhooks."""

import base64
import secrets
from contextlib import suppress
from datetime import UTC, datetime

from ulam.auth.access import Access
from ulam.errors import Conflict, NotFound
from ulam.jobs.service import Service
from ulam.jobs.webhooks import messages
from ulam.schemas.webhooks import Delivery, NewWebhook, Webhook, WebhookWithSecret
from ulam.store import jobs, webhooks
from ulam.store.database import Readable, new_id

_MOST_A_JOB = 10


def add(service: Service, access: Access, new: NewWebhook) -> WebhookWithSecret:
    from ulam.jobs.webhooks import addresses  # httpx is slow to import

    url = addresses.parsed(new.url)
    with suppress(OSError):  # it may resolve later, and each delivery checks again
        addresses.checked_addresses(url, service.settings.webhook_networks)
    webhook = WebhookWithSecret(
        id=new_id(),
        url=str(url),
        events=new.chosen(),
        chat=new.chat,
        created_at=datetime.now(UTC),
        secret=f"whsec_{base64.b64encode(secrets.token_bytes(32)).decode()}",
    )
    with service.database.write() as connection:
        job = jobs.load(connection, access.job.id, lock=True)
        if len(webhooks.of_job(connection, job.id)) >= _MOST_A_JOB:
            raise Conflict(f"A job may have {_MOST_A_JOB} webhooks. Remove one first.")
        webhooks.insert(connection, job.id, webhook, webhook.secret)
    return webhook


def remove(service: Service, access: Access, webhook_id: str) -> None:
    with service.database.write() as connection:
        job = jobs.load(connection, access.job.id, lock=True)
        webhooks.delete(connection, _own(connection, job.id, webhook_id).id)


def send_test(service: Service, access: Access, webhook_id: str) -> Delivery:
    with service.database.write() as connection:
        job = jobs.load(connection, access.job.id, lock=True)
        messages.queue_test(connection, job, _own(connection, job.id, webhook_id))
        return webhooks.log(connection, webhook_id, 1)[0]


def deliveries(service: Service, access: Access, webhook_id: str, limit: int) -> list[Delivery]:
    database = service.database
    return webhooks.log(database, _own(database, access.job.id, webhook_id).id, limit)


def _own(source: Readable, job_id: str, webhook_id: str) -> Webhook:
    for webhook in webhooks.of_job(source, job_id):
        if webhook.id == webhook_id:
            return webhook
    raise NotFound(f"This job has no webhook {webhook_id!r}.")
