"""Checks the token before a body is read. FastAPI by itself would parse the body first."""

import asyncio
import time

from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ulam.api.dependencies import token_in
from ulam.api.operations.headers import header
from ulam.auth import access
from ulam.errors import UlamError

# Every route still checks the token itself, so a cached one only gets its request's body read.
_SECONDS_REMEMBERED = 10


class TokenFirst:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._known: set[str] = set()
        self._forget_at = 0.0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or not scope["path"].startswith("/v1/") or not _has_body(scope):
            return await self._app(scope, receive, send)
        checked = False

        async def receive_if_known() -> Message:
            nonlocal checked
            if not checked:
                checked = True
                try:
                    await self._check(scope)
                except UlamError as refusal:  # FastAPI lets only this kind out of its parser
                    raise HTTPException(refusal.status, str(refusal)) from refusal
            return await receive()

        return await self._app(scope, receive_if_known, send)

    async def _check(self, scope: Scope) -> None:
        token = token_in(header(scope, b"authorization").decode("latin-1"))
        if time.monotonic() > self._forget_at:
            self._known, self._forget_at = set(), time.monotonic() + _SECONDS_REMEMBERED
        if (digest := access.token_hash(token)) not in self._known:
            await asyncio.to_thread(access.authenticate, scope["app"].state.service.database, token)
            self._known.add(digest)


def _has_body(scope: Scope) -> bool:
    return bool(int(header(scope, b"content-length") or 0) or header(scope, b"transfer-encoding"))
