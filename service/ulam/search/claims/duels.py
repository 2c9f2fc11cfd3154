"""The bets of an audit: a leader against each rival, on the items where the two differ.

A duel tests "the rival is too far ahead" by betting against it, drawing without replacement
(Waudby-Smith, Stark and Ramdas 2021, RiLACS). If the rival is that far ahead, the wealth is a
supermartingale, and by Ville's inequality it reaches 1 / risk with probability at most the risk.
As in a comparison audit, the bets are on how the labels depart from guesses made beforehand.

An item without a label counts for the rival. The bets are fixed, so this can only lower the
wealth: whichever items are skipped or still out, a duel won now is won with their labels too.
`ulam/verify.py` states the same rule in plain Python.
"""

from typing import NamedTuple

import numpy as np

from ulam.search.arrays import Floats, Indices, Votes, kernel

# Shares of the largest stake that cannot go bankrupt, and the part of the purse that each gets.
# The small ones are for close rivals in large pools.
BETS = np.array([0.03, 0.1, 0.35, 0.65, 0.95])
PURSE = np.array([0.03, 0.07, 0.3, 0.3, 0.3])
MOST_TRUST = 70  # percent. More trust in a guess would lower the largest stake
PATIENCE = 64  # unlabelled items in a row, after which a duel has passed the last draw


class Drawn(NamedTuple):
    """The items that may be drawn, in the order of the shuffle."""

    cells: Indices
    guesses: Indices
    trust: Indices


@kernel
def compare(
    votes: Votes, cells: Indices, labels: Indices, weights: Indices, leader: int
) -> tuple[Indices, Indices]:
    """Per hypothesis: on how many of these cells it differs from the leader, and its gain there.

    It gains an item's weight where it alone gives the label, and loses it where the leader does.
    """
    differing, gains = np.zeros(votes.shape[1], np.int32), np.zeros(votes.shape[1], np.int32)
    for place in range(len(cells)):
        row, label, weight = votes[cells[place]], labels[place], np.int32(weights[place])
        ours = row[leader]
        lost = weight * (ours == label)
        for rival in range(len(row)):
            differing[rival] += row[rival] != ours
            gains[rival] += weight * (row[rival] == label) - lost
    return differing.astype(np.intp), gains.astype(np.intp)


@kernel
def bet(
    votes: Votes,
    drawn: Drawn,
    labels: Indices,
    leader: int,
    rival: int,
    room: int,
    left: int,
    guessed: int,
    target: float,
) -> int:
    """The number of draws after which the rival was beaten, or -1.

    It is too far ahead if it gains `room` on the `left` drawable items where it differs from the
    leader. `guessed` is its gain by the guesses, in percent.
    """
    wealth: Floats = PURSE.copy()
    missing, most = 0, 1 + MOST_TRUST / 100
    for place in range(len(labels)):
        row, label, guess = votes[drawn.cells[place]], labels[place], drawn.guesses[place]
        ours, theirs = row[leader], row[rival]
        if ours == theirs:
            continue
        missing = missing + 1 if label < 0 else 0
        if missing > PATIENCE:
            break
        gain = 1 if label < 0 else int(theirs == label) - int(ours == label)
        expected = drawn.trust[place] * (int(theirs == guess) - int(ours == guess))
        needed = (room - guessed / 100) / left  # the mean surprise from here on, were it ahead
        if needed < most:
            wealth *= 1 + BETS * ((needed - (gain - expected / 100)) / (most - needed))
        room, left, guessed = room - gain, left - 1, guessed - expected
        if room > left or wealth.sum() >= target:
            return place + 1
    return -1
