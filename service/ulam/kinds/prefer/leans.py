"""What votes show beside the ranking: leans that may be biases, and preferences that go round."""

import numpy as np
import scipy

from ulam.arrays import Floats, Mask
from ulam.kinds.prefer.model import Ballots
from ulam.search.annotators import share_with_interval
from ulam.search.posterior import Lean

BY_CHANCE = 0.001  # this is looked at after every vote
LEAST_LEAN = 0.05


def leans(ballots: Ballots, lengths: Floats | None) -> dict[str, Lean]:
    first, second, votes = ballots
    sides = {"first": votes}
    if lengths is not None:
        sides["longer"] = votes * np.sign(lengths[first] - lengths[second])
    return {name: _lean(side[side != 0] > 0) for name, side in sides.items() if side.any()}


def _lean(chosen: Mask) -> Lean:
    hits, count = int(chosen.sum()), len(chosen)
    chance = 2 * scipy.special.bdtr(min(hits, count - hits), count, 0.5)
    clear = bool(chance < BY_CHANCE and abs(hits / count - 0.5) >= LEAST_LEAN)
    return Lean(count, *share_with_interval(hits, count), clear)


def circle(beats: Mask, start: int) -> list[int]:
    """The fewest hypotheses, from this one, that each beat the next and the last the first."""
    paths, seen = [[start]], {start}
    for path in paths:
        if beats[path[-1], start]:
            return path
        beaten = [h for h in np.flatnonzero(beats[path[-1]]).tolist() if h not in seen]
        seen.update(beaten)
        paths += [[*path, h] for h in beaten]
    return []
