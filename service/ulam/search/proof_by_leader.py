"""The audit of a pool of pairs. Each leader is proved on the pairs that hold its own outputs."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from ulam.arrays import Indices, Mask
from ulam.claims.audit import Standing
from ulam.claims.labels import Labels
from ulam.claims.shuffle import Shuffle
from ulam.claims.traffic import Traffic
from ulam.search.growth import Growth
from ulam.search.population import Population
from ulam.search.proof import Limits, Proof
from ulam.search.sparse_units import places_among


class ProofByLeader:
    """As `Proof`. An item's place in the shuffle is the same for every leader."""

    def __init__(
        self,
        whole: Population,
        labels: Callable[[], Labels],
        shuffle: Shuffle,
        limits: Limits,
        growth: Callable[[Indices, Traffic], Growth],
    ) -> None:
        @lru_cache(3)
        def of(leader: int) -> tuple[Proof, Indices]:
            near = whole.around(leader)
            units, near.units = near.units, near.pool.every_unit
            part = lru_cache(1)(lambda now: now.part(units))

            def grown(own: Indices, test: Traffic) -> Growth:
                return growth(units[own], test)

            return Proof(near, lambda: part(labels()), shuffle.part(units), limits, grown), units

        self._of = of

    def standing(self, leader: int) -> Standing:
        return self._of(leader)[0].standing(leader)

    def met(self, leader: int) -> bool:
        return self._of(leader)[0].met(leader)

    def candidate(self, favourite: int) -> int:
        return self._of(favourite)[0].candidate(favourite)

    def picked(self, leader: int) -> bool:
        return self._of(leader)[0].picked(leader)

    def least_tolerance(self, leader: int) -> float | None:
        return self._of(leader)[0].least_tolerance(leader)

    def traffic_margin(self, leader: int) -> float:
        return self._of(leader)[0].traffic_margin(leader)

    def has_narrowed(self, leader: int) -> bool:
        return self._of(leader)[0].has_narrowed(leader)

    def choose(self, leader: int, askable: Mask) -> int | None:
        proof, units = self._of(leader)
        place = proof.choose(leader, askable[units])
        return None if place is None else int(units[place])

    def narrow(self, leader: int, askable: Mask) -> int | None:
        proof, units = self._of(leader)
        place = proof.narrow(leader, askable[units])
        return None if place is None else int(units[place])

    def needed(self, leader: int, units: Indices) -> Indices:
        proof, own = self._of(leader)
        places = places_among(own, units)
        return np.asarray(own[proof.needed(leader, places[places >= 0])])


AnyProof = Proof | ProofByLeader
