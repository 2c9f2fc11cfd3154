"""What every strategy does."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar, NamedTuple, Protocol

import numpy as np

from ulam.arrays import Floats, Indices
from ulam.search.ledger import Ledger
from ulam.search.pool import Pool
from ulam.search.posterior import Posterior, SearchSettings
from ulam.search.strategies.request import QueryRequest

if TYPE_CHECKING:
    from ulam.kinds import Kind


class QueryRule(Protocol):
    """What it means, for one kind of job, to split the posterior."""

    def choose(self, request: QueryRequest, neighbour_step: bool) -> int | None:
        """The unit that NGBS asks, or modified NGBS with `neighbour_step`."""


class Lead(NamedTuple):
    leader: int
    confidence: float
    p_best: Floats
    halted: str | None = None  # why nothing more will be asked
    contested_by: Indices = np.zeros(0, np.intp)  # rivals that some annotators side with
    contested: Indices = np.zeros(0, np.intp)  # units whose second opinions would settle that


@dataclass
class Strategy(ABC):
    """It reads the ledger and keeps no history of its own, so the answers alone rebuild it."""

    kind: "Kind"
    pool: Pool
    ledger: Ledger
    settings: SearchSettings
    posterior: Posterior

    asks_gold: ClassVar[bool] = True

    @cached_property
    def rule(self) -> QueryRule:
        return self.kind.query_rule(self.pool, self.ledger, self.posterior)

    @abstractmethod
    def choose(self, request: QueryRequest) -> int | None:
        """One of `request.askable`, or None if none is worth asking."""

    def lead(self) -> Lead:
        leader = self.posterior.leader
        return Lead(leader, self.posterior.confidence_in(leader), self.posterior.p_best)
