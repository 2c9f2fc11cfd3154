from typing import Annotated

from fastapi import APIRouter, Query

from ulam.api.dependencies import Id, Manager, Ulam
from ulam.jobs.webhooks import managing
from ulam.schemas.webhooks import Deliveries, Delivery, NewWebhook, Webhooks, WebhookWithSecret
from ulam.store import webhooks

router = APIRouter(prefix="/v1/jobs/{job}/webhooks", tags=["webhooks"])


@router.post("", status_code=201)
def add_webhook(service: Ulam, access: Manager, new: NewWebhook) -> WebhookWithSecret:
    """Have the job's events posted to a URL, signed as Standard Webhooks specifies."""
    return managing.add(service, access, new)


@router.get("")
def list_webhooks(service: Ulam, access: Manager) -> Webhooks:
    """The job's webhooks, oldest first, without their secrets."""
    return Webhooks(webhooks=webhooks.of_job(service.database, access.job.id))


@router.delete("/{webhook}", status_code=204)
def remove_webhook(service: Ulam, access: Manager, webhook: Id) -> None:
    """Delete a webhook, with its log and any messages that are still waiting."""
    managing.remove(service, access, webhook)


@router.post("/{webhook}/test", status_code=202)
def test_webhook(service: Ulam, access: Manager, webhook: Id) -> Delivery:
    """Queue a message of the type `test`. If it is delivered, a disabled webhook is enabled."""
    return managing.send_test(service, access, webhook)


@router.get("/{webhook}/deliveries")
def list_deliveries(
    service: Ulam, access: Manager, webhook: Id, limit: Annotated[int, Query(ge=1, le=1000)] = 50
) -> Deliveries:
    """The webhook's messages, newest first, and whether each was delivered."""
    return Deliveries(deliveries=managing.deliveries(service, access, webhook, limit))
