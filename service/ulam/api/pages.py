"""The pages: static files that use the public API like any other client."""

import mimetypes
from collections.abc import Callable
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from starlette.types import Scope

WEB = Path(__file__).parent.parent / "web"
PAGES = {
    "/": "home.html",
    "/label/{job}": "label.html",
    "/dashboard/{job}": "dashboard.html",
    "/people": "people.html",
    "/docs": "reference.html",
}
POLICY = (
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "font-src 'self'",
    "connect-src 'self'",
    "img-src 'self' data: http: https:",  # A pool's images may be anywhere.
    "media-src 'self' data: http: https:",  # So may its audio.
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",  # The browser refuses to turn any string into markup.
)
HEADERS = {
    "Content-Security-Policy": "; ".join(POLICY),
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",  # Otherwise an upgrade could mix old modules with new.
}


class _Assets(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers.update(HEADERS)
        return response


def _page(name: str) -> Callable[[Request], Response]:
    return lambda _: FileResponse(WEB / name, headers=HEADERS)


def install(app: FastAPI) -> None:
    """Add the pages to an app that was made with `docs_url=None`."""
    # Windows may have .js registered as text/plain, which browsers refuse to run.
    mimetypes.add_type("text/javascript", ".js")
    for path, name in PAGES.items():
        app.add_route(path, _page(name), include_in_schema=False)
    app.mount("/static", _Assets(directory=WEB / "static"), name="static")
