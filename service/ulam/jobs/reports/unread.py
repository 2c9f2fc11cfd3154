"""Predictions that count as abstentions, and whether they could be what decides the winner."""

import numpy as np

from ulam.files import quoted
from ulam.jobs.pools.columns import Array
from ulam.kinds.base import Kind
from ulam.store.beliefs import Belief
from ulam.store.records import Settings

_MOST_NAMED = 5


def warnings(belief: Belief, names: list[str], settings: Settings, kind: Kind) -> list[str]:
    """An abstention earns nothing, so reading it could add as much as its share to an accuracy.

    A share within the tolerance matters only if it would close the gap as now estimated. A larger
    one matters until even the top of the interval would fall short. Under a metric by
    class, the unread items could be all of a rare class, so any share matters.
    """
    ranked: Array = belief.hypotheses
    unread, large = ranked["unread"], ranked["unread"] > settings.tolerance
    if len(ranked) < 2:
        return []
    reach = np.where(large, ranked["estimated_score_high"], ranked["estimated_score"])
    reach = reach + unread * kind.scale.span
    in_reach = (reach >= ranked["estimated_score"][0]) | (settings.metric != "accuracy")
    decisive = (unread > 0) & in_reach & ~ranked["retired"]
    decisive[0] = False  # The leader could only gain.
    rows = sorted(np.flatnonzero(decisive), key=lambda row: -unread[row])
    if not rows:
        return []
    shares = ", ".join(
        f"{100 * unread[row]:.3g} % for {quoted(names[ranked['column'][row]])}"
        for row in rows[:_MOST_NAMED]
    )
    more = f", and some for {len(rows) - _MOST_NAMED:,} more" if len(rows) > _MOST_NAMED else ""
    return [kind.words.unread.format(shares=shares + more)]
