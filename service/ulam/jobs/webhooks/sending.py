"""Sends what is in the outbox, signed as the Standard Webhooks specification says."""

import asyncio
import ssl
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import cache
from typing import NamedTuple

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
_LONGEST_RETRY_AFTER = 24 * 3600


class _Reply(NamedTuple):
    result: str  # for the log
    status: int = 0
    retry_after: float = 0


def send_due(database: Database, webhook_id: str, allowed: Networks) -> None:
    """One at a time and oldest first, until one fails."""
    while attempt := webhooks.start_attempt(database, webhook_id, _HOLD_SECONDS):
        result, status, retry_after = _try(attempt, allowed)
        with database.write() as connection:
            if httpx.codes.is_success(status):
                webhooks.enable(connection, webhook_id)
                webhooks.finish_attempt(connection, attempt, result, "delivered", None)
                continue
            if status == httpx.codes.GONE:
                webhooks.disable(connection, webhook_id)
            elif retry_after > 0:
                webhooks.hold_back(connection, webhook_id, retry_after)
            if status == httpx.codes.GONE or attempt.number > len(PAUSES):
                webhooks.finish_attempt(connection, attempt, result, "failed", None)
            else:
                pause = max(PAUSES[attempt.number - 1], retry_after)
                webhooks.finish_attempt(connection, attempt, result, "pending", pause)
        return


def _try(attempt: DeliveryAttempt, allowed: Networks) -> _Reply:
    """A reply's body is never read."""
    url = httpx.URL(attempt.url)
    try:
        addresses = checked_addresses(url, allowed)
    except Invalid as refusal:
        return _Reply(str(refusal))
    except OSError:
        return _Reply("The host's name does not resolve.")
    try:
        reply = asyncio.run(asyncio.wait_for(_post(attempt, url, addresses), PATIENCE_SECONDS))
    except (TimeoutError, httpx.TimeoutException):
        return _Reply("No reply in time.")
    except httpx.ConnectError as error:
        return _Reply(f"No connection: {error!s:.200}")
    except httpx.HTTPError:
        return _Reply("The connection broke, or the reply was not HTTP.")
    result = f"HTTP {reply.status_code}" + ", and redirects are not followed" * reply.is_redirect
    asked = _seconds(reply.headers.get("Retry-After", ""))
    return _Reply(result, reply.status_code, min(asked, _LONGEST_RETRY_AFTER))


def _seconds(retry_after: str) -> float:
    """The header gives either seconds or a date. Anything else asks for no wait."""
    if retry_after.isdecimal():
        return float(retry_after)
    try:
        when = parsedate_to_datetime(retry_after)
    except (ValueError, OverflowError):
        return 0
    return (when.replace(tzinfo=when.tzinfo or UTC) - datetime.now(UTC)).total_seconds()


async def _post(attempt: DeliveryAttempt, url: httpx.URL, addresses: list[str]) -> httpx.Response:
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

        async def post_to(address: str) -> httpx.Response:
            async with client.stream(
                "POST",
                url.copy_with(host=address),
                content=attempt.body,
                headers=headers,
                extensions={"sni_hostname": url.raw_host.decode()},
            ) as reply:
                return reply

        for address in addresses[:-1]:
            with suppress(httpx.ConnectError, httpx.ConnectTimeout):
                return await post_to(address)
        return await post_to(addresses[-1])


@cache
def _authorities() -> ssl.SSLContext:
    return httpx.create_ssl_context()
