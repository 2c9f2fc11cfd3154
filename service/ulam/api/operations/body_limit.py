"""Refuses a body that is too large: unread if it states its length, else as soon as it shows.

FastAPI's `max_body_size` will not do. It replies in plain text, and where a route reads no body,
it does so only after the route has acted.
"""

from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ulam.api.operations.headers import header
from ulam.api.problems import problem
from ulam.files.limits import MAX_BYTES

MEBIBYTE = 2**20
MAX_JSON_BYTES = MEBIBYTE
MAX_BATCH_BYTES = 64 * MEBIBYTE
# The other form fields, and the boundaries, come on top of the largest file.
MAX_UPLOAD_BYTES = MAX_BYTES + MEBIBYTE

# By the last part of the path. Only an upload route spools its body to disk, so only it gets
# the upload's limit.
_UPLOADS = {
    "pool",
    "pools",
    "items",
    "hypotheses",
    "answers",
    "gold",
    "previews",
    "headers",
    "archives",
    "gate",
}
_BATCHES = {"predict", "halfspaces"}


class BodyLimit:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        limit = _limit(scope)
        if int(header(scope, b"content-length") or 0) > limit:
            return await problem(413, _too_large(limit))(scope, receive, send)
        received = 0

        async def receive_within_limit() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > limit:
                raise HTTPException(413, _too_large(limit))
            return message

        return await self._app(scope, receive_within_limit, send)


def _limit(scope: Scope) -> int:
    last_part = scope["path"].rpartition("/")[2]
    if last_part in _UPLOADS and header(scope, b"content-type").lower().startswith(b"multipart/"):
        return MAX_UPLOAD_BYTES
    return MAX_BATCH_BYTES if last_part in _BATCHES else MAX_JSON_BYTES


def _too_large(limit: int) -> str:
    if limit == MAX_UPLOAD_BYTES:
        return f"The upload is over the limit of {MAX_BYTES / MEBIBYTE:,.0f} MiB for a file."
    return f"The request's body is over this route's limit of {limit // MEBIBYTE} MiB."
