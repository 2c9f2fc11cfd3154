"""A model's report in the terminal: the advice, its picture, and then the details."""

from typing import TYPE_CHECKING, Any

from ulam.cli.terminal import cell, percent, say, say_table, warn
from ulam.wording import counted

if TYPE_CHECKING:
    from ulam.schemas.models import Model

TITLES = {
    "winner": "The winner",
    "alone": "Alone",
    "cascade": "Cascade",
    "combined": "With predictions",
}
WIDTH = 30  # of the picture, in characters


def state_of(model: "Model") -> str:
    return "outdated" if model.outdated else model.state


def withdrawal(model: "Model") -> str:
    lost = model.withdrawn_answers
    return f"It learned from {counted(lost, 'answer')} since withdrawn." if lost else ""


def say_model(model: "Model") -> None:
    seen = "" if model.answers is None else f", from {counted(model.answers, 'answer')}"
    named = f"Model {model.id} (version {model.version}, {model.method}{seen})"
    say(f"{named} is {state_of(model)}.", "bold")
    if model.withdrawn_answers:
        warn([f"{withdrawal(model)} The job trains another as soon as it has the labels."])
    report = model.report or {}
    for words in report.get("advice") or filter(None, [model.error or report.get("summary")]):
        say(cell(words))
    if report.get("curve"):
        say()
        _say_options(report)
    if details := report.get("details"):
        say()
        say(cell(" ".join(details)))
    rows = [
        [score["name"], f"{percent(score['low'])} to {percent(score['high'])}", score["items"]]
        for score in report.get("scores", [])
    ]
    if rows:
        say()
        say_table(["", ">Agreement with the labels", ">Items"], rows)


def _say_options(report: dict[str, Any]) -> None:
    """Score against calls: each use, among some of the cascade's other thresholds."""
    points = [(TITLES[one["use"]], one["calls"], one["estimate"]) for one in report["options"]]
    for share in 0.25, 0.5, 0.75:
        point = min(report["curve"], key=lambda point: abs(point["calls"] - share))
        if all(abs(point["calls"] - calls) > 0.1 for _, calls, _ in points):
            points.append(("", point["calls"], point))
    low, high = (end(one[key] for *_, one in points) for end, key in ((min, "low"), (max, "high")))

    def bar(estimate: dict[str, float]) -> str:
        first, dot, last = (
            round(WIDTH * (estimate[key] - low) / (high - low or 1))
            for key in ("low", "mean", "high")
        )
        return f"{'.' * first}{'-' * (dot - first)}o{'-' * (last - dot)}"

    say_table(
        [
            "",
            ">Calls an item",
            f">Estimated {report['metric']}",
            f"{percent(low)} to {percent(high)}",
        ],
        [
            [title, f"{calls:.2f}", percent(estimate["mean"], 1), bar(estimate)]
            for title, calls, estimate in sorted(points, key=lambda point: point[1])
        ],
    )
