"""What a job hands over to be learned from."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]


class LearningError(ValueError):
    """Training, loading or predicting cannot go on. The message is written for the user."""


@dataclass(frozen=True)
class WeightedAnswer:
    """One standing answer. `reliability` is one minus its annotator's estimated error."""

    item: int
    label: int
    reliability: float
    note: str | None = None
    note_vector: Sequence[float] | None = None
    drawn_at_random: bool = False


@dataclass(frozen=True)
class TrainingSet:
    """A pool and all that is known of its labels.

    Arrays run over the pool's items. Labels index `classes`, and -1 stands for "not known".
    `features` is items × features, with NaN where a value is missing.
    """

    classes: list[str]
    texts: Sequence[str] | None
    features: Array | None
    feature_names: list[str]
    posterior_labels: Array
    posterior_certainty: Array
    gold: Array
    answers: list[WeightedAnswer]
    leader_name: str | None = None
    leader_predictions: Array | None = None
