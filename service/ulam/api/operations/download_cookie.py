"""Lets a browser save a download straight to disk.

Only a plain link does that, and a link cannot carry a header. So the page puts its token in a
cookie for that one path and a few seconds. The cookie is accepted only with GET, so that another
site cannot change anything with it.
"""

from starlette.requests import cookie_parser
from starlette.types import ASGIApp, Receive, Scope, Send

from ulam.api.operations.headers import header

COOKIE = "ulam_download"


class DownloadCookie:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("method") == "GET" and not header(scope, b"authorization"):
            cookies = cookie_parser(header(scope, b"cookie").decode("latin-1"))
            if token := cookies.get(COOKIE):
                bearer = b"authorization", f"Bearer {token}".encode()
                scope["headers"] = [*scope["headers"], bearer]
        await self._app(scope, receive, send)
