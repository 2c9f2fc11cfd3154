"""Puts the application together."""

import asyncio
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, closing

from anyio import to_thread
from fastapi import FastAPI

import ulam
from ulam.api import openapi, operations, pages, problems, sign_in
from ulam.api.admission import Admission
from ulam.api.routes import (
    convergence,
    decisions,
    exports,
    health,
    imports,
    jobs,
    models,
    queries,
    reports,
    users,
    webhooks,
)
from ulam.jobs.service import Service
from ulam.worker import background

# Requests that wait for a busy job must leave threads for the other jobs.
_THREADS = 128


def create_app(service: Service) -> FastAPI:
    """The app closes the service when it shuts down."""

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        to_thread.current_default_thread_limiter().total_tokens = _THREADS
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(_THREADS))
        with closing(service), background.running(service):
            yield

    app = FastAPI(
        title="Ulam",
        summary=(ulam.__doc__ or "").partition("\n")[0],
        version=ulam.__version__,
        lifespan=lifespan,
        docs_url=None,
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.service = service
    app.state.admission = Admission()
    app.state.stopping = asyncio.Event()
    # Routes are tried in order, so the busiest come first.
    for module in (
        health,
        convergence,
        queries,
        jobs,
        users,
        imports,
        reports,
        decisions,
        exports,
        models,
    ):
        app.include_router(module.router)
    app.include_router(webhooks.router)
    sign_in.install(app, service.settings)
    pages.install(app)
    problems.install(app)
    openapi.install(app)
    operations.install(app, service.settings)
    return app
