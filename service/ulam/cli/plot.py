"""The plot of `ulam simulate`. Importing this needs the extra `plot`."""

from typing import TYPE_CHECKING

from matplotlib.figure import Figure

if TYPE_CHECKING:
    from ulam.notebook.simulation import Curves


def draw(curves: dict[str, "Curves"], confidence: float) -> Figure:
    """Each strategy's mean regret and mean confidence against answers."""
    figure = Figure(figsize=(12, 4.8), layout="constrained")
    left, right = figure.subplots(1, 2)
    for strategy, runs in curves.items():
        left.plot(100 * runs.regret.mean(axis=0), label=strategy)
        right.plot(100 * runs.confidence.mean(axis=0))
    right.axhline(100 * confidence, color="grey", linestyle=":")
    left.set(title="Mean regret (points)", xlabel="Answers")
    right.set(title="Mean confidence (%)", xlabel="Answers")
    left.legend()
    return figure
