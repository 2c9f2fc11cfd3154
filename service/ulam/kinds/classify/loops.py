"""Compiled loops. Most arrays hold one entry per option; `start` says where each item's begin."""

import numpy as np
from numpy.typing import NDArray

from ulam.arrays import Floats, Indices, Votes, vector_kernel

Singles = NDArray[np.float32]

UNNAMED = -2  # the label of an option that stands for several classes; no vote equals it
_TILE_ROWS, _TILE_COLUMNS = 256, 255  # a byte can count that many columns


@vector_kernel
def list_options(votes: Votes, n_classes: int, seen: Indices, start: Indices, label: Votes) -> None:
    """Fill in each row's voted classes, then one option for all the others."""
    at = 0
    for row in range(len(votes)):
        start[row], seen[0] = at, row
        missing = n_classes * (n_classes - 1) // 2
        for vote in votes[row]:
            if seen[vote + 1] != row:
                seen[vote + 1], label[at] = row, vote
                missing -= vote
                at += 1
        unvoted = n_classes - (at - start[row])
        if unvoted:
            label[at] = missing if unvoted == 1 else UNNAMED
            at += 1
    start[len(votes)] = at


def count_differences(votes: Votes, others: Votes, out: Singles) -> None:
    """For each row of `votes` and each of `others`, the number of columns that differ."""
    tile, counts = (
        np.zeros((_TILE_COLUMNS, _TILE_ROWS), votes.dtype),
        np.empty(_TILE_ROWS, np.uint8),
    )
    out[:, : len(others)] = 0
    for left in range(0, votes.shape[1], _TILE_COLUMNS):
        width = min(_TILE_COLUMNS, votes.shape[1] - left)
        _add_differences(votes, others, left, tile[:width], counts, out)


@vector_kernel
def _add_differences(
    votes: Votes, others: Votes, left: int, tile: Votes, counts: NDArray[np.uint8], out: Singles
) -> None:
    """Rows are turned on their side, so that one instruction compares many of them."""
    for block in range((len(votes) + _TILE_ROWS - 1) // _TILE_ROWS):
        first = block * _TILE_ROWS
        height = _TILE_ROWS if first + _TILE_ROWS < len(votes) else len(votes) - first
        for i in range(height):
            row = votes[first + i, left:]
            for h in range(len(tile)):
                tile[h, i] = row[h]
        for j in range(len(others)):
            for i in range(_TILE_ROWS):
                counts[i] = 0
            for h in range(len(tile)):
                vote = others[j, left + h]
                for i in range(_TILE_ROWS):
                    counts[i] += tile[h, i] != vote
            for i in range(height):
                out[first + i, j] += counts[i]


@vector_kernel
def tally(
    votes: Votes,
    cells: Indices,
    start: Indices,
    label: Votes,
    skip: int,
    order: Indices,
    weights: Singles,
    out: Floats,
) -> None:
    """The weight of the hypotheses that vote for each option, but for each item's first `skip`."""
    for item in order:
        row = votes[cells[item]]
        for option in range(start[item] + skip, start[item + 1]):
            wanted, total = label[option], np.float32(0)
            for h in range(len(row)):
                total += weights[h] if row[h] == wanted else np.float32(0)
            out[option] = total


@vector_kernel
def add_nearby(
    nearness: Singles, cells: Indices, start: Indices, row: Indices, table: Singles, out: Floats
) -> None:
    """Add to each option its cell's nearness to the landmarks, weighted by its row of `table`."""
    for item in range(len(cells)):
        near = nearness[cells[item]]
        for option in range(start[item], start[item + 1]):
            weights, total = table[row[option]], np.float32(0)
            for j in range(len(near)):
                total += weights[j] * near[j]
            out[option] += total


@vector_kernel
def credit(
    votes: Votes,
    cells: Indices,
    start: Indices,
    label: Votes,
    skip: int,
    order: Indices,
    worth: Floats,
    blocks: Singles,
) -> None:
    """Add each option's worth to its voters. A row for each 512 items limits rounding."""
    for turn in range(len(order)):
        item = order[turn]
        row, block = votes[cells[item]], blocks[turn >> 9]
        for option in range(start[item] + skip, start[item + 1]):
            wanted, value = label[option], np.float32(worth[option])
            for h in range(len(row)):
                block[h] += value if row[h] == wanted else np.float32(0)


@vector_kernel
def describe(
    votes: Votes,
    nearness: Singles,
    landmark_label: Votes,
    cells: Indices,
    start: Indices,
    label: Votes,
    out: Singles,
) -> None:
    """Write each option's voters, then its nearness to the landmarks of its class."""
    for item in range(len(cells)):
        row, near = votes[cells[item]], nearness[cells[item]]
        for option in range(start[item], start[item + 1]):
            wanted, marks, local = label[option], out[option], out[option, len(row) :]
            for h in range(len(row)):
                marks[h] = row[h] == wanted
            for j in range(len(near)):
                local[j] = near[j] * np.float32(landmark_label[j] == wanted)


@vector_kernel
def covariance_root(
    features: Singles, start: Indices, p: Floats, scale: Floats, mean: Singles, out: Singles
) -> None:
    """Rows R with R'R = Σ scale · Cov(features) under each item's chances `p`.

    An item with m options and a scale above 0 gets m − 1 rows: each option against the mean of
    those before it. `mean` is working space.
    """
    count = 0
    for item in range(len(scale)):
        if scale[item] == 0:
            continue
        first, mass = features[start[item]], p[start[item]] + 1e-30
        for d in range(len(mean)):
            mean[d] = first[d]
        for option in range(start[item] + 1, start[item + 1]):
            share = np.float32(p[option] / (mass + p[option]))
            size = np.float32((scale[item] * mass * share) ** 0.5)
            row, written = features[option], out[count]
            for d in range(len(mean)):
                gap = row[d] - mean[d]
                written[d] = size * gap
                mean[d] += share * gap
            mass += p[option]
            count += 1


@vector_kernel
def dots(left: Floats, right: Floats, start: Indices, out: Floats) -> None:
    for item in range(len(out)):
        total = 0.0
        for option in range(start[item], start[item + 1]):
            total += left[option] * right[option]
        out[item] = total


@vector_kernel
def maxima(values: Floats, start: Indices, out: Floats) -> None:
    for item in range(len(out)):
        top = values[start[item]]
        for option in range(start[item] + 1, start[item + 1]):
            top = values[option] if values[option] > top else top
        out[item] = top
