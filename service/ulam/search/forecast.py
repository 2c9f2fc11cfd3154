"""About how many more answers a confidence will take."""

import math
from typing import NamedTuple

import numpy as np

from ulam.search.ledger import Ledger

# From real crowds' recorded answers. Before this much evidence, the confidence says little about
# how far apart the hypotheses are.
FEWEST_ANSWERS, LEAST_CONFIDENCE = 25, 0.5
PACE = 45  # the answers that cut the chance of a wrong winner to about a third
SOONER, LATER = 4, 4  # the range, as factors: the confidence wanders on its way


class AnswersNeeded(NamedTuple):
    likely: int
    low: int
    high: int

    @classmethod
    def about(cls, likely: int) -> "AnswersNeeded":
        return cls(likely, max(1, likely // SOONER), LATER * likely)


def at_the_usual_pace(ledger: Ledger, now: float, confidence: float) -> int | None:
    """None for a search that is already slower than the range allows, as it may never end."""
    most_so_far = LATER * PACE * -math.log(1 - now)
    if not FEWEST_ANSWERS <= len(ledger) <= most_so_far or now < LEAST_CONFIDENCE:
        return None
    needed = math.ceil(PACE * math.log((1 - now) / (1 - confidence)))
    # Second opinions teach little, so it cannot be had from more units than are left.
    return needed if needed <= np.count_nonzero(~ledger.labelled) else None
