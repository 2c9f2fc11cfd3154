"""What a kind of job believes about hypotheses, units and annotators."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from ulam.arrays import Floats, Indices
from ulam.search.forecast import at_the_usual_pace
from ulam.search.ledger import Change, Ledger
from ulam.search.metrics import ACCURACY
from ulam.search.metrics.base import Metric

State = Mapping[str, NDArray[Any]]
CONTENDER = 0.025  # the chance of being within the tolerance that keeps a hypothesis listed


@dataclass(frozen=True)
class SearchSettings:
    noise: float | None  # None: learn each annotator's
    tolerance: float
    prior: Floats  # per hypothesis; sums to one, and may hold zeros
    reask: bool
    budget: int | None
    seed: int
    metric: Metric = ACCURACY
    probabilities: Floats | None = None  # items × classes, as the hypotheses state them

    @property
    def by_class(self) -> bool:
        """Whether the metric weighs the classes, so that items on which all agree matter too."""
        return self.metric != ACCURACY


class Estimate(NamedTuple):
    """Posterior means with their central 95 % intervals."""

    mean: Floats
    low: Floats
    high: Floats


class ClassScores(NamedTuple):
    classes: Indices
    predicted: Floats  # how many items it gives each
    precision: Estimate
    recall: Estimate
    confusion: Floats  # the items to expect: labels down; its predictions, then abstentions, across


class Lean(NamedTuple):
    """How often people chose one side, of the votes that chose either, with a 95 % interval."""

    votes: int
    value: float
    low: float
    high: float
    clear: bool  # whether it is beyond chance, and large enough to matter


class Posterior(Protocol):
    """A function of the ledger's standing answers, whatever their order and history.

    It starts on an empty ledger, or is given `refit(ledger.as_changes())` or `load` first. The
    pool has at least one hypothesis. Nothing is read between a change and the next `refit`.
    """

    @property
    def leader(self) -> int: ...

    @property
    def p_best(self) -> Floats: ...

    def refit(self, changes: Sequence[Change]) -> None:
        """Catch up with the ledger, which already holds these changes."""

    def confidence_in(self, hypothesis: int) -> float:
        """The probability that choosing this hypothesis meets the target."""

    def accuracy(self, hypotheses: Indices) -> Estimate:
        """The accuracy of these hypotheses over the whole pool."""

    def scores(self, hypotheses: Indices) -> Estimate:
        """The same in the search's metric."""
        return self.accuracy(hypotheses)

    def gaps(self, hypotheses: Indices, leader: int) -> Estimate | None:
        """How far each one's score is behind the leader's, if the model says."""
        return None

    def shortlist(self) -> Floats | None:
        """Rough scores to pick the top few by, if the intervals of all would take too long."""
        return None

    def chance_right(self, hypothesis: int) -> tuple[Floats, float]:
        """Its expected credit on each unit, whatever the answers to that unit say.

        With it comes the variance of their sum. Only a kind that can measure needs this.
        """
        raise TypeError(f"{type(self).__name__} cannot guide a measurement")

    def by_class(self, hypothesis: int, most: int) -> ClassScores:
        """For the classes that are commonest. Only a kind that reports on classes needs this."""
        raise TypeError(f"{type(self).__name__} has no model of classes")

    def answers_needed(self, ledger: Ledger, now: float, confidence: float) -> int | None:
        """About how many more answers take the confidence from `now` to the goal."""
        return at_the_usual_pace(ledger, now, confidence)

    def answers_to_certify(self, risk: float) -> int | None:
        """About what a whole audit takes, if the model can say without simulating one."""
        return None

    def simulated(self, units: Indices, rng: np.random.Generator) -> Indices:
        """Labels as people might give them. Only a kind that averages answers needs this."""
        raise TypeError(f"{type(self).__name__} has labels to guess instead")

    def between_items(self, rivals: Indices, leader: int) -> tuple[Floats, Floats] | None:
        """The variance over items of each one's score and gap, unless credit is all or nothing."""
        return None

    def leniencies(self) -> Estimate | None:
        """How much higher each of `ledger.names` rates than the others, if they rate."""
        return None

    def leans(self) -> dict[str, Lean]:
        """Towards the output that is `first`, and the `longer`, if people compare two."""
        return {}

    def circle(self) -> list[int]:
        """From the leader on: each clearly beats the next, and the last beats the first."""
        return []

    def contenders(self) -> Indices:
        """The hypotheses that may still meet the target, the leader among them."""

    def labels(self) -> tuple[Indices, Floats]:
        """Each unit's most probable label, and its probability."""

    def annotator_errors(self) -> Estimate:
        """The error rate of everyone in `ledger.names`."""

    def state(self) -> State:
        """Numeric arrays from which `load` brings back this fit."""

    def load(self, state: State) -> None:
        """Take up a saved fit in place of `refit`. The ledger is as it was when that was saved."""
