"""The compiled loops. Arrays hold one entry per option; `start` says where each item's begin."""

from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

from ulam.search.arrays import Floats, Indices, Votes, kernel

Singles = NDArray[np.float32]
Function = TypeVar("Function")

UNNAMED = -2  # the label of an option that stands for several classes; no vote equals it


def summing_kernel(function: Function) -> Function:
    """A kernel that may reorder its sums, which lets them use vector instructions."""
    flags: Any = {"reassoc", "nsz", "contract"}
    compiler: Any = numba.njit(cache=True, nogil=True, fastmath=flags, error_model="numpy")
    return cast(Function, compiler(function))


@kernel
def list_options(votes: Votes, n_classes: int, start: Indices, label: Votes) -> None:
    """Fill in each row's voted classes, then one option for all the others."""
    seen = np.full(n_classes + 1, -1)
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


@summing_kernel
def tally(votes: Votes, cells: Indices, start: Indices, label: Votes, weights: Singles) -> Floats:
    """The weight of the hypotheses that vote for each option."""
    totals = np.empty(len(label))
    for item in range(len(cells)):
        row = votes[cells[item]]
        for option in range(start[item], start[item + 1]):
            wanted, total = label[option], np.float32(0)
            for h in range(len(row)):
                total += weights[h] * np.float32(row[h] == wanted)
            totals[option] = total
    return totals


@summing_kernel
def credit(votes: Votes, cells: Indices, start: Indices, label: Votes, worth: Floats) -> Floats:
    """For each hypothesis, the worth of the options that it votes for."""
    totals = np.zeros(votes.shape[1])
    block = np.zeros(votes.shape[1], np.float32)
    for item in range(len(cells)):
        row = votes[cells[item]]
        for option in range(start[item], start[item + 1]):
            wanted, value = label[option], np.float32(worth[option])
            for h in range(len(row)):
                block[h] += value * np.float32(row[h] == wanted)
        if item % 128 == 127 or item == len(cells) - 1:  # single precision drifts in long sums
            for h in range(len(row)):
                totals[h] += block[h]
                block[h] = 0
    return totals


@summing_kernel
def mark_votes(votes: Votes, cells: Indices, start: Indices, label: Votes, out: Singles) -> None:
    """Write each option's voters, as zeros and ones, to the first columns of `out`."""
    for item in range(len(cells)):
        row = votes[cells[item]]
        for option in range(start[item], start[item + 1]):
            wanted, marks = label[option], out[option]
            for h in range(len(row)):
                marks[h] = row[h] == wanted


@summing_kernel
def covariance_root(features: Singles, start: Indices, p: Floats, scale: Floats) -> Singles:
    """Rows R with R'R = Σ scale² · Cov(features), under each item's chances `p`.

    An item with m options gets m − 1 rows: each option against the mean of those before it.
    """
    width = features.shape[1]
    root = np.empty((len(p) - len(scale), width), np.float32)
    mean = np.empty(width, np.float32)
    for item in range(len(scale)):
        first = start[item]
        mass = p[first] + 1e-30
        for d in range(width):
            mean[d] = features[first, d]
        for option in range(first + 1, start[item + 1]):
            share = np.float32(p[option] / (mass + p[option]))
            size = np.float32(scale[item] * np.sqrt(mass * share))
            row, out = features[option], root[option - item - 1]
            for d in range(width):
                gap = row[d] - mean[d]
                out[d] = size * gap
                mean[d] += share * gap
            mass += p[option]
    return root


@summing_kernel
def sums(values: Floats, start: Indices) -> Floats:
    totals = np.empty(len(start) - 1)
    for item in range(len(totals)):
        total = 0.0
        for option in range(start[item], start[item + 1]):
            total += values[option]
        totals[item] = total
    return totals


@summing_kernel
def maxima(values: Floats, start: Indices) -> Floats:
    tops = np.empty(len(start) - 1)
    for item in range(len(tops)):
        top = values[start[item]]
        for option in range(start[item] + 1, start[item + 1]):
            top = max(top, values[option])
        tops[item] = top
    return tops
