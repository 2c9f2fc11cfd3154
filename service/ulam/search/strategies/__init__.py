"""What to ask: the ways to choose the next unit, by name."""

from ulam.search.strategies.agnostic import Agnostic
from ulam.search.strategies.base import Lead, Strategy
from ulam.search.strategies.gbs import Gbs, RepeatedGbs
from ulam.search.strategies.ngbs import ModifiedNgbs, Ngbs
from ulam.search.strategies.uniform import Uniform

STRATEGIES: dict[str, type[Strategy]] = {
    "modified-ngbs": ModifiedNgbs,
    "ngbs": Ngbs,
    "gbs": Gbs,
    "repeated-gbs": RepeatedGbs,
    "agnostic": Agnostic,
    "random": Uniform,
}
BY_POSTERIOR = "modified-ngbs", "ngbs", "random"  # the others count mistakes to find their leader

__all__ = ["BY_POSTERIOR", "STRATEGIES", "Lead", "Strategy"]
