"""What a search was asked to show, and what each part of that must provide."""

from typing import Literal, NamedTuple, Protocol

from ulam.search.strategies.request import QueryRequest

Purpose = Literal["search", "audit", "measurement"]


class Goal(NamedTuple):
    confidence: float = 0.95
    certify: bool = False
    precision: float | None = None

    @property
    def risk(self) -> float:
        return round(1 - self.confidence, 15)


class Requirement(Protocol):
    """Something that must hold of the leader before the search ends."""

    @property
    def purpose(self) -> Purpose: ...

    def met(self, leader: int) -> bool:
        """Whether the standing answers show it."""

    def choose(self, leader: int, request: QueryRequest) -> int | None:
        """An item of `request.askable` whose label would help to show it, if there is one."""
