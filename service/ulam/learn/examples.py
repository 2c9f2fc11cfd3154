"""What a job hands over to be learned from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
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
class Candidates:
    """The hypotheses that a model may read.

    `votes` is items × candidates, with -1 for none. A cost that is not known is NaN.
    """

    names: list[str]
    votes: Array
    winner: int
    costs: Array | None = None


def _accuracy(hits: Array, predicted: Array, labelled: Array) -> Array:
    return np.asarray(hits.sum(axis=0) / labelled.sum(axis=0))


@dataclass(frozen=True)
class Aim:
    """What a model is judged by, and how sure its report must be of a loss within the tolerance.

    `score` takes the hits, the predictions and the labels of each class (down) and contender.
    """

    metric: str = "accuracy"
    score: Callable[[Array, Array, Array], Array] = _accuracy
    tolerance: float = 0.01
    confidence: float = 0.95


@dataclass(frozen=True)
class TrainingSet:
    """A pool and all that is known of its labels.

    Arrays run over the pool's items. Labels index `classes`, and -1 stands for "not known".
    `features` is items × features, with NaN where a value is missing. Items with the same number in
    `groups` belong together, and are held out together.
    """

    classes: list[str]
    texts: Sequence[str] | None
    features: Array | None
    feature_names: list[str]
    posterior_labels: Array
    posterior_certainty: Array
    gold: Array
    answers: list[WeightedAnswer]
    candidates: Candidates | None = None
    aim: Aim = Aim()
    groups: Array | None = None
