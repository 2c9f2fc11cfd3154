"""Limits each token's requests: across replicas through Redis, or per replica without it."""

import asyncio
import hashlib
import logging
import math
import time

import limits
from limits.aio.storage import MemoryStorage, RedisStorage
from limits.aio.strategies import FixedWindowRateLimiter
from limits.errors import StorageError
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from ulam.api.operations.headers import bearer_token
from ulam.api.problems import problem

REDIS_PATIENCE_SECONDS = 0.5
REDIS_REST_SECONDS = 5

log = logging.getLogger(__name__)


class RateLimit:
    def __init__(self, app: ASGIApp, rates: str, redis_url: str | None) -> None:
        self._app = app
        self._rates = limits.parse_many(rates)
        self._local = FixedWindowRateLimiter(MemoryStorage())
        self._shared = _shared_limiter(redis_url) if redis_url else None
        self._try_redis_at = 0.0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = None
        if scope["type"] == "http" and scope["path"].startswith("/v1/"):
            token = bearer_token(scope)
            refusal = await self._count(hashlib.sha256(token).hexdigest()[:32]) if token else None
        await (refusal or self._app)(scope, receive, send)

    async def _count(self, caller: str) -> Response | None:
        if self._shared and time.monotonic() >= self._try_redis_at:
            try:
                async with asyncio.timeout(REDIS_PATIENCE_SECONDS):
                    return await self._count_in(self._shared, caller)
            except (StorageError, OSError):
                if time.monotonic() >= self._try_redis_at:
                    log.warning("Redis does not answer, so rate limits count on this replica alone")
                self._try_redis_at = time.monotonic() + REDIS_REST_SECONDS
        return await self._count_in(self._local, caller)

    async def _count_in(self, limiter: FixedWindowRateLimiter, caller: str) -> Response | None:
        for rate in self._rates:
            if not await limiter.hit(rate, caller):
                window = await limiter.get_window_stats(rate, caller)
                seconds = max(1, math.ceil(window.reset_time - time.time()))
                detail = f"This token is over its limit of {rate}. Try again in {seconds} s."
                return problem(429, detail, {"Retry-After": str(seconds)})
        return None


def _shared_limiter(redis_url: str) -> FixedWindowRateLimiter:
    # One connection per open request. Reaching the default cap would look like an outage.
    storage = RedisStorage(
        f"async+{redis_url}",
        implementation="redispy",
        key_prefix="ulam",
        wrap_exceptions=True,
        max_connections=10_000,
    )
    return FixedWindowRateLimiter(storage)
