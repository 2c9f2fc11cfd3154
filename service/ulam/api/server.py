"""`ulam serve`: migrate, make sure that there is an admin, and listen."""

import ctypes
import gc
import os
import platform
import socket
import sys
import threading
from contextlib import suppress

import uvicorn
from fastapi import FastAPI

from ulam.api.app import create_app
from ulam.api.local_access import publish
from ulam.auth import accounts
from ulam.errors import Unavailable
from ulam.jobs.service import Service
from ulam.jobs.warming import warm_up
from ulam.logs import configure_logging
from ulam.search.threads import one_thread
from ulam.settings import Settings
from ulam.store.migrate import migrate

_SECONDS_TO_FINISH_REQUESTS = 10
_SECONDS_BEFORE_WARMING = 0.5  # it would compete with the rest of the start
# An answer gives up the GIL hundreds of times. Beside an import, each would cost the default 5 ms.
_SECONDS_BEFORE_SWITCHING = 0.0005
_M_ARENA_MAX = -8  # from malloc.h
_LOOPBACK_FOR = {"0.0.0.0": "127.0.0.1", "::": "::1"}


def serve(settings: Settings, host: str, port: int) -> None:
    _share_one_heap()
    sys.setswitchinterval(_SECONDS_BEFORE_SWITCHING)
    configure_logging(settings)
    listener = _listen(host, port)
    service = Service(settings)
    configured = settings.admin_token.get_secret_value() if settings.admin_token else None
    app = create_app(service)  # first, as it may refuse a setting, and the token shows only once
    url = _url(host, listener.getsockname()[1])
    service.database.keep_reserve()
    with service.database.with_reserve():
        migrate(service.database)
        new_token = accounts.ensure_admin(service.database, configured)
        publish(service, url)
        print(f"Ulam is listening on {url}", flush=True)
    if new_token:
        print(f"The admin's token, which is shown only this once: {new_token}")
        print(f"Sign in at {url}/#token={new_token}", flush=True)
    server = _Server(app)
    gc.freeze()  # or each full collection walks every library's objects, and stalls an answer
    gc.enable()
    warming = threading.Timer(_SECONDS_BEFORE_WARMING, _warm_up, [app, service])
    warming.start()
    try:
        server.run([listener])
    finally:
        warming.cancel()


def _share_one_heap() -> None:
    """glibc gives each thread a heap. Jobs move between threads, so every heap would grow."""
    if platform.libc_ver()[0] == "glibc" and "MALLOC_ARENA_MAX" not in os.environ:
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def _warm_up(app: FastAPI, service: Service) -> None:
    # Refits' matrices are small, and BLAS threads would only take CPU from the requests.
    one_thread.hold()
    with suppress(OSError):  # it writes a small file, and the disk may be full
        warm_up()
    for route in app.routes:  # FastAPI prepares a route when it is first tried
        route.matches({"type": "http", "method": "GET", "path": "/", "headers": []})
    gc.collect()
    if not service.cache:  # a frozen job could never be freed
        gc.freeze()


class _Server(uvicorn.Server):
    def __init__(self, app: FastAPI) -> None:
        self._app = app
        config = uvicorn.Config(
            app,
            ws="none",
            log_config=None,
            access_log=False,
            server_header=False,
            timeout_keep_alive=75,  # longer than a proxy's, so that the proxy is the one to close
            timeout_graceful_shutdown=_SECONDS_TO_FINISH_REQUESTS,
        )
        super().__init__(config)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._app.state.stopping.set()  # event streams would otherwise never finish
        await super().shutdown(sockets)


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise Unavailable(f"Cannot listen on {host}, port {port}: {error.strerror}.") from error


def _url(host: str, port: int) -> str:
    host = _LOOPBACK_FOR.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
