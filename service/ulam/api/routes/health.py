"""Probes, which need no token."""

from typing import Literal

from fastapi import APIRouter

from ulam.api.dependencies import Ulam
from ulam.jobs.events import RedisState
from ulam.schemas.base import Reply
from ulam.store import parts

router = APIRouter(tags=["health"])


class Health(Reply):
    status: Literal["ok"] = "ok"


class Readiness(Health):
    redis: RedisState
    """Labelling goes on without Redis, so a server is ready even when it is down."""


@router.get("/healthz")
async def check_alive() -> Health:
    """The process is answering."""
    return Health()


@router.get("/readyz")
def check_ready(service: Ulam) -> Readiness:
    """The database is answering too, and takes writes. Otherwise 503."""
    parts.probe(service.database)
    return Readiness(redis=service.events.redis_state())
