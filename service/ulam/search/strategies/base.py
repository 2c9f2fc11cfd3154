"""What every strategy does."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from ulam.search.arrays import Floats
from ulam.search.ledger import Ledger
from ulam.search.pool import Pool
from ulam.search.posterior import Posterior, Settings, Turn


class Verdict(NamedTuple):
    leader: int
    confidence: float
    p_best: Floats
    halted: str | None = None  # why nothing more will be asked


@dataclass
class Strategy(ABC):
    """It reads the ledger and keeps no history of its own, so the answers alone rebuild it."""

    pool: Pool
    ledger: Ledger
    settings: Settings
    posterior: Posterior

    asks_gold: ClassVar[bool] = True

    @abstractmethod
    def choose(self, turn: Turn) -> int | None:
        """One of `turn.askable`, or None if none is worth asking."""

    def verdict(self) -> Verdict:
        leader = self.posterior.leader
        return Verdict(leader, self.posterior.confidence_in(leader), self.posterior.p_best)
