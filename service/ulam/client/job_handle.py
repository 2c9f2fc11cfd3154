"""What the parts of a remote job share."""

from typing import Any

from ulam.client.transport import Parsed, Transport, route
from ulam.schemas.jobs import Job


class JobHandle:
    def __init__(self, transport: Transport, id: str) -> None:
        self._transport = transport
        self.id = id

    def _route(self, *rest: str) -> str:
        return route("jobs", self.id, *rest)

    def _get(self, shape: type[Parsed], *rest: str, **params: Any) -> Parsed:
        return self._transport.get(shape, self._route(*rest), params=params)

    def _change(self, /, **settings: Any) -> Job:
        return self._transport.call(Job, "PATCH", self._route(), repeatable=True, json=settings)
