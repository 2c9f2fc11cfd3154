"""Predictions that count as abstentions, and whether they could be what decides the winner."""

import numpy as np

from ulam.files import quoted
from ulam.jobs.pools.columns import Array
from ulam.store.posteriors import Belief

_MOST_NAMED = 5


def warnings(belief: Belief, names: list[str], tolerance: float, graded: bool) -> list[str]:
    """An abstention earns nothing, so reading it could add as much as its share to an accuracy.

    A share within the tolerance matters only if it would close the gap as now estimated. A larger
    one matters until even the top of the interval would fall short.
    """
    ranked: Array = belief.hypotheses
    unread, large = ranked["unread"], ranked["unread"] > tolerance
    if len(ranked) < 2:
        return []
    reach = np.where(large, ranked["accuracy_high"], ranked["accuracy"]) + unread
    decisive = (unread > 0) & (reach >= ranked["accuracy"][0])
    decisive[0] = False  # The leader could only gain.
    rows = sorted(np.flatnonzero(decisive), key=lambda row: -unread[row])
    if not rows:
        return []
    shares = ", ".join(
        f"{100 * unread[row]:.3g} % for {quoted(names[ranked['column'][row]])}"
        for row in rows[:_MOST_NAMED]
    )
    more = f", and some for {len(rows) - _MOST_NAMED:,} more" if len(rows) > _MOST_NAMED else ""
    if graded:
        return [f"Missing outputs could change the winner. They count as wrong: {shares}{more}."]
    return [
        f"Unread predictions could change the winner. They are abstentions, which count as wrong: "
        f"{shares}{more}. If they hold answers, upload them again with `extract` or `labels`."
    ]
