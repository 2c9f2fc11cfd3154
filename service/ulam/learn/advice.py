"""What to deploy: the lines with which a report opens."""

from typing import Any

from ulam.learn.cascade import WORTH_SAVING
from ulam.learn.examples import Aim
from ulam.learn.model import ALONE, CASCADE, COMBINED, WINNER
from ulam.learn.teaching import FEWEST_LABELS

Option = dict[str, Any]

# More calls are advised for a gain of this much of its interval's half-width: 4 chances in 5.
LIKELY = 0.43


def advise(facts: dict[str, Any], aim: Aim) -> tuple[str, list[str]]:
    """The use to deploy, or "winner", and the sentences that say so."""
    options = {option["use"]: option for option in facts["options"]}
    winner, metric = facts["winner"], aim.metric
    if winner is None:
        score = _score(options[ALONE])
        return ALONE, [
            f"Deploy the model alone, as the job has no hypotheses. "
            f"Its estimated {metric} is {score}."
        ]
    alone, cascade, combined = options[ALONE], options[CASCADE], options[COMBINED]
    uses = _listed(facts["uses"])
    worth_it = {
        ALONE: cascade["calls"] == 0,
        CASCADE: 0 < cascade["calls"] <= 1 - WORTH_SAVING,
        COMBINED: _beats_winner(combined, aim) or _undercuts_winner(combined, aim),
    }
    if (
        worth_it[ALONE]
        and combined["estimate"]["mean"] <= alone["estimate"]["mean"] + aim.tolerance
    ):
        worth_it[COMBINED] = False
    if facts["trained_on"]["labelled_items"] < FEWEST_LABELS:
        worth_it = dict.fromkeys(worth_it, False)
    # No calls at all come first, then a higher score, and then the winner's score for less.
    order = [ALONE, COMBINED, CASCADE]
    if not _beats_winner(combined, aim) and (combined["cost"] or 0) > cascade["calls"]:
        order = [ALONE, CASCADE, COMBINED]
    chosen = [use for use in order if worth_it[use]]
    if not chosen:
        return WINNER, [
            f"Use the winner, {winner}. Its estimated {metric} is {_score(options[WINNER])}, and "
            "no use of this model is shown to score higher or to save many of its calls.",
            f"The model would score about {_percent(alone)} alone, and {_percent(combined)} with "
            f"the predictions of {uses}.",
        ]
    how = {
        ALONE: "the model alone",
        COMBINED: f"the model with the predictions of {uses}",
        CASCADE: f"the model as a cascade, and ask {winner} only where it is not sure",
    }
    first, *others = chosen
    lines = [
        f"Deploy {how[first]}. Its estimated {metric} is {_score(options[first])}, which is "
        f"{_gain(options[first])} against the winner, {winner}. {_spending(options[first])}"
    ]
    for use in others:
        why = "To save calls" if use != COMBINED else "With calls to spare"
        lines.append(
            f"{why}, deploy {how[use]}: about {_percent(options[use])}, or "
            f"{_gain(options[use])}. {_spending(options[use])}"
        )
    return first, lines


def _beats_winner(option: Option, aim: Aim) -> bool:
    gain = option["over_winner"]
    return bool(gain["mean"] > max(aim.tolerance, LIKELY * (gain["mean"] - gain["low"])))


def _undercuts_winner(option: Option, aim: Aim) -> bool:
    is_cheaper = option["cost"] is not None and option["cost"] <= 1 - WORTH_SAVING
    return bool(is_cheaper and option["over_winner"]["low"] >= -aim.tolerance)


def _spending(option: Option) -> str:
    calls, cost = option["calls"], option["cost"]
    if option["use"] != COMBINED:
        share = f"{100 * (1 - calls):.0f} %" if calls else "all"
        return f"It saves {share} of the winner's calls, and so of their cost."
    made = f"It makes {calls:.0f} call{'s' * (calls != 1)} an item"
    if cost is None:
        return f"{made}, where the winner makes one."
    if cost < 1:
        return f"{made}, and saves {100 * (1 - cost):.0f} % of the winner's cost."
    return f"{made}, at {cost:.1f} times the winner's cost."


def _percent(option: Option) -> str:
    return f"{100 * option['estimate']['mean']:.0f} %"


def _score(option: Option) -> str:
    low, high = (100 * option["estimate"][end] for end in ("low", "high"))
    return f"{_percent(option)} (95 % interval {low:.0f} to {high:.0f})"


def _gain(option: Option) -> str:
    mean, low, high = (100 * option["over_winner"][key] for key in ("mean", "low", "high"))
    return f"{mean:+.1f} points ({low:+.1f} to {high:+.1f})"


def _listed(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
