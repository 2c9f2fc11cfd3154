"""Automatic scores of outputs, parted into what they say of hypotheses and of single outputs."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ulam.arrays import Floats, Indices
from ulam.search.race.authors import Authors

MOST_JUDGES = 16
_FURTHEST = 3  # in standard deviations: one wild score must not set a slope


class Judges(NamedTuple):
    standing: Floats  # hypotheses × judges: each one's mean score, in deviations of those means
    surprise: Floats  # outputs × judges: a score less its item's and its authors' part, or 0

    @classmethod
    def of(cls, scores: Sequence[Floats], authors: Authors) -> "Judges":
        """Each has a score for every output, or NaN."""
        sizes = authors.n_hypotheses, authors.n_outputs
        judges = cls(*(np.zeros((size, len(scores))) for size in sizes))
        for place, each in enumerate(scores):
            items = np.bincount(authors.item_of[np.isfinite(each)] + 1, None, authors.n_items + 1)
            row_of = authors.row_of[items[1:] > 0]
            judges.standing[:, place], judges.surprise[:, place] = _parted(each, row_of)
        return judges

    def beside(self, others: "Judges") -> "Judges":
        return Judges(*map(np.hstack, zip(self, others, strict=True)))


def by_output(scores: Floats, row_of: Indices, n_outputs: int) -> Floats:
    """From items × hypotheses. An output that several wrote has the mean of their scores."""
    scored = (row_of >= 0) & np.isfinite(scores)
    return means(row_of[scored], scores[scored], n_outputs)


def means(groups: Indices, values: Floats, n_groups: int) -> Floats:
    """NaN for a group without any."""
    counts = np.bincount(groups, minlength=n_groups)
    return np.asarray(np.bincount(groups, values, n_groups) / np.where(counts, counts, np.nan))


def _parted(scores: Floats, row_of: Indices) -> tuple[Floats, Floats]:
    (n_items, n_hypotheses), scored = row_of.shape, np.append(np.isfinite(scores), False)
    items, authors = np.nonzero(scored[row_of])
    outputs = row_of[items, authors]
    if not len(outputs) or not np.ptp(values := scores[outputs].astype(float)):
        return np.zeros(n_hypotheses), np.zeros(len(scores))
    values = values / np.abs(values).max()
    values = ((values - values.mean()) / values.std()).clip(-_FURTHEST, _FURTHEST)
    # An item with one score cannot say how much of it is the item's doing.
    ease = means(items, values, n_items) * (np.bincount(items, minlength=n_items) > 1)
    values = values - ease[items]
    mean, counts = means(authors, values, n_hypotheses), np.bincount(authors, None, n_hypotheses)
    rest = values - mean[authors]
    chance = (rest @ rest + 1) / (len(rest) - np.count_nonzero(counts) + 1) / counts.clip(1)
    centred = np.nan_to_num(mean - mean[counts > 0].mean())
    spread = max(float(np.mean((centred**2 - chance)[counts > 0])), 1e-9)
    standing = centred * np.sqrt(spread) / (spread + chance)
    return standing, np.nan_to_num(means(outputs, rest / (rest.std() + 1e-9), len(scores)))
