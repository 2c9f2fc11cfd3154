"""Gives each request an id, a log line and its place in the metrics."""

import logging
import re
import secrets
import time
from http import HTTPMethod

from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ulam import metrics
from ulam.api.operations.headers import header
from ulam.api.problems import problem
from ulam.logs import request_id

_USABLE_ID = re.compile(rb"[\w.-]{1,64}")
_PROBES = {"/healthz", "/readyz", "/metrics"}
_CALLER_LEFT = 499  # As nginx logs it.

log = logging.getLogger("ulam.requests")


class Observer:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        exchange = _Exchange(scope, send)
        context = request_id.set(exchange.id)
        metrics.OPEN_REQUESTS.inc()
        try:
            await self._app(scope, receive, exchange.send)
        except ClientDisconnect:
            pass  # The client has disconnected, which is not a server error.
        except Exception:
            metrics.FAILURES.inc()
            if exchange.status is not None:
                raise  # This drops the connection, so a partial download cannot look complete.
            log.exception("A request failed")
            detail = f"The server failed. Its log has the cause, under request id {exchange.id}."
            await problem(500, detail)(scope, receive, exchange.send)
        finally:
            metrics.OPEN_REQUESTS.dec()
            exchange.log()
            request_id.reset(context)
        return None


class _Exchange:
    def __init__(self, scope: Scope, send: Send) -> None:
        self._scope = scope
        self._send = send
        self._began = time.perf_counter()
        given = header(scope, b"x-request-id")
        self.id = given.decode() if _USABLE_ID.fullmatch(given) else secrets.token_hex(8)
        self.status: int | None = None

    async def send(self, message: Message) -> None:
        if message["type"] == "http.response.start":
            self.status = message["status"]
            message["headers"] = [*message.get("headers", ()), (b"x-request-id", self.id.encode())]
            self._measure()
        await self._send(message)

    def _measure(self) -> None:
        # Labels come from closed sets, so that callers cannot make the metrics grow.
        method = self._scope["method"] if self._scope["method"] in HTTPMethod.__members__ else "?"
        route = getattr(self._scope.get("route"), "path", "other")
        metrics.REQUESTS.labels(method, route, self.status).inc()
        metrics.REQUEST_SECONDS.labels(method, route).observe(time.perf_counter() - self._began)

    def log(self) -> None:
        status = self.status or _CALLER_LEFT
        fields = {
            "method": self._scope["method"],
            "path": self._scope["path"],
            "status": status,
            "ms": round(1000 * (time.perf_counter() - self._began), 1),
        }
        routine = status == 200 and self._scope["path"] in _PROBES
        log.log(logging.DEBUG if routine else logging.INFO, "request", extra={"fields": fields})
