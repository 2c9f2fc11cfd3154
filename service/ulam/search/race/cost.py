"""About how long each duel of an audit will take, from the rate at which its wealth grows."""

import numpy as np

from ulam.arrays import Floats, Indices
from ulam.claims.duels import BETS

# The part of the risk that the winner's share and the best of the bets are left with.
USUAL_SHARE = 0.25
CONTENDER_ANSWERS = 30  # about how many each of the best few has when an audit begins


def favourites(scores: Floats, variance: float) -> tuple[Indices, Floats]:
    """Per draw of the scores: whom the audit is about, and how far behind that one each rival is.

    That is the best by a short search, and often not the best. A rival that is in truth ahead takes
    about as long as a tie, since the audit then moves to it. `variance` is that of one answer.
    """
    errors = np.random.default_rng(0).normal(0, np.sqrt(variance / CONTENDER_ANSWERS), scores.shape)
    leaders = (scores + errors).argmax(1)
    return leaders, (np.take_along_axis(scores, leaders[:, None], 1) - scores).clip(0)


def duel_lengths(
    edge: Floats, differing: Floats, variance: float, reach: float, n_items: int, risk: float
) -> Floats:
    """In draws. `edge` is the tolerance plus the rival's gap, and `differing` a share of items."""
    edge = (edge / differing.clip(1e-9)).clip(1e-6, 0.9 * reach)
    bet = np.minimum(edge / (variance + edge**2), BETS[-1] / (reach - edge))
    draws = -np.log(risk * USUAL_SHARE) / (bet * edge - bet**2 * (variance + edge**2) / 2)
    # Draws are without replacement, so the edge grows as the pool runs out. The bets do not.
    pool = (differing * n_items).clip(1e-9)
    return np.asarray(-pool * np.expm1(-draws / pool))
