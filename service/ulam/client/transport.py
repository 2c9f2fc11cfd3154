"""Requests that are sent again only when that cannot do anything twice."""

import copy
import json
import random
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any, TypeVar
from urllib.parse import quote

import httpx
from pydantic import BaseModel, ValidationError

from ulam import __version__
from ulam.client.errors import ApiError, Unreachable
from ulam.schemas.base import Problem

Parsed = TypeVar("Parsed", bound=BaseModel)

# A wrong address should be reported at once, not waited for like a restart.
FIRST_CONTACT_SECONDS = 1.0
CONNECT_SECONDS = 10.0
LONGEST_PAUSE_SECONDS = 2.0
# For imports, exports and reports, whose time grows with the pool.
SLOW = httpx.Timeout(3600, connect=CONNECT_SECONDS)

_NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout)
_PASSING_STATUSES = (502, 503, 504)
LOOPBACK = ("localhost", "127.0.0.1", "::1")


def route(*segments: str) -> str:
    """A path under /v1, in which no id or name can act as more than one segment."""
    return "/v1/" + "/".join(quote(part, safe="").replace(".", "%2E") for part in segments)


def as_json(value: Any) -> str:
    """Takes NumPy's arrays and numbers too, such as a fitted model's `classes_`."""
    return json.dumps(value, default=_plain)


def _plain(value: Any) -> Any:
    if not hasattr(value, "tolist"):
        raise TypeError(f"Cannot send a {type(value).__name__} as JSON.")
    return value.tolist()


class Transport:
    def __init__(self, url: str, token: str, timeout: float, retry_seconds: float) -> None:
        self.url = url
        self.token = token
        self.retry_seconds = retry_seconds
        self._has_answered = False
        self._http = httpx.Client(
            base_url=url,
            headers={"User-Agent": f"ulam/{__version__}"},
            timeout=httpx.Timeout(timeout, connect=min(timeout, CONNECT_SECONDS)),
            # A proxy named in the environment has no business seeing a local token.
            trust_env=httpx.URL(url).host not in LOOPBACK,
        )

    def close(self) -> None:
        self._http.close()

    def with_token(self, token: str) -> "Transport":
        """The same connections, used as someone else."""
        other = copy.copy(self)
        other.token = token
        return other

    def get(self, shape: type[Parsed], path: str, **request: Any) -> Parsed:
        return self.call(shape, "GET", path, repeatable=True, **request)

    def call(self, shape: type[Parsed], method: str, path: str, **request: Any) -> Parsed:
        return self.parse(shape, self.send(method, path, **request).content)

    def parse(self, shape: type[Parsed], content: bytes | str) -> Parsed:
        try:
            return shape.model_validate_json(content)
        except ValidationError as error:
            raise Unreachable(f"{self.url} does not answer like an Ulam server.") from error

    @contextmanager
    def stream(self, path: str, **request: Any) -> Iterator[httpx.Response]:
        reply = self.send("GET", path, repeatable=True, stream=True, **request)
        with closing(reply):
            try:
                yield reply
            except httpx.TransportError as error:
                raise Unreachable(f"{self.url} broke off its reply: {error}") from error

    def send(
        self, method: str, path: str, *, repeatable: bool, stream: bool = False, **request: Any
    ) -> httpx.Response:
        """Send a request. One that is not `repeatable` is retried only if it surely did nothing."""
        if "json" in request:
            request["content"] = as_json(request.pop("json"))
            request["headers"] = {"Content-Type": "application/json"}
        failing_since = None
        pause = 0.05
        while True:
            try:
                outgoing = self._http.build_request(method, path, **request)
                outgoing.headers["Authorization"] = f"Bearer {self.token}"
                reply = self._http.send(outgoing, stream=stream)
                self._has_answered = True
                if reply.is_success or reply.status_code == httpx.codes.NOT_MODIFIED:
                    return reply
                failure: Exception = _refusal(reply)
                wait = _retry_after(reply, repeatable, pause)
            except httpx.TransportError as error:
                safe = repeatable or isinstance(error, _NEVER_SENT)
                failure = self._silence(error, safe)
                wait = pause if safe else None
            failing_since = failing_since or time.monotonic()
            if wait is None or time.monotonic() + wait > failing_since + self._patience:
                raise failure
            time.sleep(wait * random.uniform(1, 1.2))
            pause = min(2 * pause, LONGEST_PAUSE_SECONDS)

    @property
    def _patience(self) -> float:
        if self._has_answered:
            return self.retry_seconds
        return min(self.retry_seconds, FIRST_CONTACT_SECONDS)

    def _silence(self, error: httpx.TransportError, safe_to_repeat: bool) -> Unreachable:
        advice = (
            "Is the server running?"
            if safe_to_repeat
            else "The request may have been carried out, so look before you repeat it."
        )
        cause = str(error).rstrip(".") or type(error).__name__
        return Unreachable(f"No answer from {self.url} ({cause}). {advice}")


def _refusal(reply: httpx.Response) -> ApiError:
    try:
        detail = Problem.model_validate_json(reply.read()).detail
    except ValidationError:
        detail = f"{reply.url.host} answered {reply.status_code} {reply.reason_phrase}."
        if reply.has_redirect_location:
            detail += f" It points to {reply.headers['Location']}."
    return ApiError(reply.status_code, detail)


def _retry_after(reply: httpx.Response, repeatable: bool, pause: float) -> float | None:
    """How long to wait before trying again, or None if the refusal is final."""
    turned_away = reply.status_code == httpx.codes.TOO_MANY_REQUESTS
    if not turned_away and not (repeatable and reply.status_code in _PASSING_STATUSES):
        return None
    asked = reply.headers.get("Retry-After", "")
    return max(float(asked), pause) if asked.isdecimal() else pause
