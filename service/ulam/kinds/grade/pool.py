"""Free-text outputs to grade: a unit for each distinct output of an item."""

from ulam.arrays import Indices
from ulam.search.outputs import DistinctOutputs, OutputFacts, OutputPool
from ulam.search.pool import Pool

RIGHT = 1


class GradedPool(OutputPool):
    def __init__(
        self,
        outputs: DistinctOutputs,
        gold: Indices | None = None,
        facts: OutputFacts | None = None,
    ) -> None:
        super().__init__(outputs, gold, facts)

    def part(self, items: Indices) -> tuple[Pool, Indices]:
        outputs, units = self._outputs_of(items)
        return GradedPool(outputs, self.gold[units], self.facts.part(units)), units
