"""About how long each duel of an audit will take, from the rate at which its wealth grows."""

import numpy as np

from ulam.arrays import Floats
from ulam.claims.duels import BETS

# The part of the risk that the winner's share and the best of the bets are left with.
USUAL_SHARE = 0.25


def duel_lengths(
    edge: Floats, differing: Floats, variance: float, reach: float, n_items: int, risk: float
) -> Floats:
    """In draws. `edge` is the tolerance plus the rival's gap, and `differing` a share of items."""
    edge = (edge / differing.clip(1e-9)).clip(1e-6, 0.9 * reach)
    bet = np.minimum(edge / (variance + edge**2), BETS[-1] / (reach - edge))
    draws = -np.log(risk * USUAL_SHARE) / (bet * edge - bet**2 * (variance + edge**2) / 2)
    # Draws are without replacement, so the edge grows as the pool runs out.
    return np.asarray(1 / (1 / draws + 1 / (differing * n_items).clip(1e-9)))
