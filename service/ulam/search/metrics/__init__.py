"""What "best" means, by name."""

from collections.abc import Callable
from functools import partial

from ulam.search.metrics.accuracy import Accuracy
from ulam.search.metrics.base import Metric
from ulam.search.metrics.f_measure import F1, PRECISION, RECALL, FMeasure

ACCURACY = Accuracy()
METRICS: dict[str, Metric] = {
    "accuracy": ACCURACY,
    "balanced-accuracy": FMeasure(RECALL),
    "macro-f1": FMeasure(F1),
}
# These are written NAME:CLASS.
CLASS_METRICS: dict[str, Callable[[int], Metric]] = {
    "f1": partial(FMeasure, F1),
    "precision": partial(FMeasure, PRECISION),
    "recall": partial(FMeasure, RECALL),
}


def class_of(metric: Metric) -> int | None:
    """The one class that it is about, if any."""
    return metric.label if isinstance(metric, FMeasure) else None
