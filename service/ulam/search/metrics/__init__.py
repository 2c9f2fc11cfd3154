"""What "best" means, by name."""

from ulam.search.metrics.accuracy import Accuracy
from ulam.search.metrics.base import Metric

METRICS: dict[str, Metric] = {"accuracy": Accuracy()}
