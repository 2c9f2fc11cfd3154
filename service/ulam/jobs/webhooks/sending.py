"""Sends what is in the outbox, signed as the Standard Webhooks specification says."""

import asyncio
import ssl
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache

import httpx
from standardwebhooks import Webhook as Signer

import ulam
from ulam.errors import Invalid
from ulam.jobs.webhooks.addresses import Networks, checked_addresses
from ulam.store import webhooks
from ulam.store.database import Database
from ulam.store.webhooks import DeliveryAttempt

# In seconds, after each failure: a little over a day in all.
PAUSES = (5, 30, 300, 1800, 2 * 3600, 5 * 3600, 10 * 3600, 10 * 3600)
PATIENCE_SECONDS = 15
_CONNECT_SECONDS = 5
_HOLD_SECONDS = 60


def send_due(database: Database, webhook_id: str, allowed: Networks) -> None:
    """One at a time and oldest first, until one fails."""
    while attempt := webhooks.start_attempt(database, webhook_id, _HOLD_SECONDS):
        status, result = _try(attempt, allowed)
        if httpx.codes.is_success(status):
            webhooks.finish_attempt(database, attempt, result, "delivered", None)
        elif status == httpx.codes.GONE or attempt.number > len(PAUSES):
            webhooks.finish_attempt(database, attempt, result, "failed", None)
        else:
            webhooks.finish_attempt(
                database, attempt, result, "pending", PAUSES[attempt.number - 1]
            )
            return


def _try(attempt: DeliveryAttempt, allowed: Networks) -> tuple[int, str]:
    """The reply's status, or 0, and what to log. Nothing else of a reply is read."""
    url = httpx.URL(attempt.url)
    try:
        addresses = checked_addresses(url, allowed)
    except Invalid as refusal:
        return 0, str(refusal)
    except OSError:
        return 0, "The host's name does not resolve."
    try:
        status = asyncio.run(asyncio.wait_for(_post(attempt, url, addresses), PATIENCE_SECONDS))
    except (TimeoutError, httpx.TimeoutException):
        return 0, "No reply in time."
    except httpx.ConnectError as error:
        return 0, f"No connection: {error!s:.200}"
    except httpx.HTTPError:
        return 0, "The connection broke, or the reply was not HTTP."
    return status, f"HTTP {status}" + ", and redirects are not followed" * (300 <= status < 400)


async def _post(attempt: DeliveryAttempt, url: httpx.URL, addresses: list[str]) -> int:
    now = datetime.now(UTC)
    headers = {
        "Host": url.netloc.decode(),
        "Content-Type": "application/json",
        "User-Agent": f"Ulam/{ulam.__version__}",
        "webhook-id": attempt.id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": Signer(attempt.secret).sign(attempt.id, now, attempt.body),
    }
    timeout = httpx.Timeout(None, connect=_CONNECT_SECONDS)
    # No proxy from the environment: it would resolve the name again, past the check.
    async with httpx.AsyncClient(verify=_authorities(), trust_env=False, timeout=timeout) as client:

        async def post_to(address: str) -> int:
            async with client.stream(
                "POST",
                url.copy_with(host=address),
                content=attempt.body,
                headers=headers,
                extensions={"sni_hostname": url.raw_host.decode()},
            ) as reply:
                return reply.status_code

        for address in addresses[:-1]:
            with suppress(httpx.ConnectError, httpx.ConnectTimeout):
                return await post_to(address)
        return await post_to(addresses[-1])


@cache
def _authorities() -> ssl.SSLContext:
    return httpx.create_ssl_context()
