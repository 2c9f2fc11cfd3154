"""A gate's outcome in plain words."""

from typing import NamedTuple

from ulam.schemas.decisions import GateResult
from ulam.wording import BECOME_THE_EXPERT, RATERS_DIFFER, WHOSE_LABELS, Scale, counted


class Obstacles(NamedTuple):
    """Why more of the same labels may not decide a gate."""

    unchecked: bool = False
    lone: bool = False
    picked: bool = False
    late: bool = False
    held_back: bool = False


def in_words(gate: GateResult, obstacles: Obstacles, scale: Scale) -> str:
    behind = f"more than {scale.points(gate.margin)} behind" if gate.margin else "behind"
    on = "traffic like these items" if gate.scope == "traffic" else "these items"
    where = f" where {gate.where}" if gate.where else ""
    claim = f"{behind} {gate.baseline} in {gate.criterion or gate.metric}{where}, on {on}"
    whose = WHOSE_LABELS[gate.labels_by]
    if gate.outcome == "undecided":
        opening = f"Undecided: {whose} do not yet show whether {gate.candidate} is {claim}."
        return " ".join([opening, *_remedies(gate, obstacles)])
    verb = "is not" if gate.outcome == "passed" else "is"
    return (
        f"{gate.outcome.title()}: {gate.candidate} {verb} {claim}, by {whose}, "
        f"at a risk of {100 * gate.risk:.4g} %."
    )


def _remedies(gate: GateResult, obstacles: Obstacles) -> list[str]:
    said = [f"That should take about {counted(gate.answers_needed or 1, 'more answer')}."]
    if gate.items_needed:
        more = counted(int(float(f"{gate.items_needed:.2g}")), "more item")
        said.insert(0, f"The pool is probably too small to decide it: add about {more}.")
    if obstacles.unchecked:
        said.append(
            "Mistakes in labels shrink a gap, so the margin counts only as far as second "
            "opinions agree. "
            + (BECOME_THE_EXPERT if obstacles.lone else "An expert can settle it.")
        )
    if obstacles.held_back:
        said.append(RATERS_DIFFER)
    if obstacles.picked:
        said.append(
            f"Second looks went mostly to items that {gate.candidate} had lost, so it must also "
            "pass by the first answers."
        )
    if obstacles.late:
        said.append(
            f"{gate.candidate} came after some labels, so only items that were labelled later "
            "can prove it, and with `group` only those in new groups. If it was made without "
            "this job's labels, declare it `untuned`."
        )
    return said
