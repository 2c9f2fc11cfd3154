"""Numbers and phrases as messages state them."""

import math

WHOSE_LABELS = {"experts": "the experts' labels", "annotators": "these annotators' labels"}
BECOME_THE_EXPERT = (
    "If you label alone and trust your labels, mark yourself as the expert: "
    "`ulam mark-expert JOB NAME`, or `expert=True` in Python."
)


def counted(count: int, noun: str) -> str:
    plural = "hypotheses" if noun == "hypothesis" else f"{noun}s"
    return f"{count:,} {noun if count == 1 else plural}"


def in_percent(probability: float) -> str:
    """Rounded down, so that a miss never reads as the goal, nor anything as certain."""
    return f"{min(math.floor(1000 * probability + 1e-9), 999) / 10:g} %"


def in_points(share: float) -> str:
    points = f"{100 * share:.4g}"
    return f"{points} point{'s' * (points != '1')}"
