"""What surrounds every request: logs, metrics, limits and CORS."""

from fastapi import FastAPI
from starlette.middleware.cors import CORSMiddleware

from ulam.api.operations.body_limit import BodyLimit
from ulam.api.operations.download_cookie import DownloadCookie
from ulam.api.operations.observer import Observer
from ulam.api.operations.rate_limit import RateLimit
from ulam.api.operations.scrape import add_metrics_route
from ulam.api.operations.token_first import TokenFirst
from ulam.logs import configure_logging
from ulam.settings import Settings

__all__ = ["configure_logging", "install"]


def install(app: FastAPI, settings: Settings) -> None:
    """Each layer wraps the earlier ones, so refusals are logged and get CORS headers too."""
    add_metrics_route(app, settings.metrics_token)
    app.add_middleware(TokenFirst)
    app.add_middleware(BodyLimit)
    if settings.rate_limit != "off":
        app.add_middleware(RateLimit, rates=settings.rate_limit, redis_url=settings.redis_url)
    app.add_middleware(DownloadCookie)
    app.add_middleware(Observer)
    if settings.cors_origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=settings.cors_origins,
            allow_methods=["*"],
            allow_headers=["*"],
            expose_headers=["Content-Disposition", "ETag", "Retry-After", "X-Request-ID"],
        )
