"""Numbers and phrases as messages state them."""

import math
from typing import NamedTuple

WHOSE_LABELS = {"experts": "the experts' labels", "annotators": "these annotators' labels"}
RATERS_DIFFER = (
    "The answers so far would decide it, but could be down to who happened to give them. It takes "
    "second opinions from other people."
)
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


class Scale(NamedTuple):
    """Inside, a score is a share of its scale. So is a tolerance or a margin, everywhere."""

    low: float = 0
    high: float = 1
    head_to_head: bool = False

    @property
    def span(self) -> float:
        return self.high - self.low

    @property
    def is_share(self) -> bool:
        return (self.low, self.high) == (0, 1)

    def points(self, share: float) -> str:
        if self.is_share:
            return in_points(share)
        points = f"{self.span * share:.3g}"
        return f"{points} rating point{'s' * (points != '1')}"

    def ahead(self, share: float, *, now: bool = False) -> str:
        """What a claim rules out, to follow "no rival would" or, `now`, "no rival"."""
        if self.head_to_head:
            return f"win{'s' * now} more than {50 + 100 * share:.4g} % of the votes against it"
        by = f"more than {self.points(share)} " if share or now else ""
        return f"{'is' if now else 'be'} {by}ahead"

    def figure(self, value: float, sign: str = "") -> str:
        """A score or a gap, as a reply has it: in hundredths, or on a scale of ratings."""
        digits = 1 if self.is_share or self.span >= 50 else 2
        return f"{value * (100 if self.is_share else 1):{sign}z.{digits}f}"
