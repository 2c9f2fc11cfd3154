"""What experts can be asked beside the claims: to settle disputes, and to check others."""

from typing import NamedTuple

from ulam.arrays import Indices
from ulam.claims.shuffle import first_among
from ulam.search.ledger import Ledger
from ulam.search.strategies.request import Purpose, QueryRequest


class Review(NamedTuple):
    """The requirement that every unit on which people disagree has an expert's label."""

    ledger: Ledger
    purpose: Purpose = "search"

    def _disputed(self) -> Indices:
        units = self.ledger.disputed()
        return units[self.ledger.gold[units] < 0]

    def met(self, leader: int) -> bool:
        return not self.ledger.experts or not len(self._disputed())

    def choose(self, leader: int, request: QueryRequest) -> int | None:
        return first_among(self._disputed(), request.askable) if request.counts else None


class SpotChecks(NamedTuple):
    """The requirement that these random units have a label that counts."""

    ledger: Ledger
    units: Indices
    purpose: Purpose = "measurement"

    def met(self, leader: int) -> bool:
        return bool((self.ledger.consensus().current[self.units] >= 0).all())

    def choose(self, leader: int, request: QueryRequest) -> int | None:
        unlabelled = self.ledger.consensus().current < 0
        return first_among(self.units, request.askable & unlabelled & request.counts)
