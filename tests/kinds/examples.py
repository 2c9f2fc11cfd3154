"""One small pool for each kind of job. A kind joins `test_contract.py` by adding its own here."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tests.search.pools import classifiers
from ulam.search.outputs import DistinctOutputs
from ulam.search.rubric import Rubric

ERRORS, N_ITEMS = [0.5, 0.0, 0.4, 0.45], 80
BEST = 1


class Example(NamedTuple):
    """Four different hypotheses on `N_ITEMS` items. The column `BEST` is far ahead."""

    predictions: np.ndarray  # as `Kind.pool` takes them
    n_classes: int
    answer: Callable[[int, tuple[int, ...]], int]  # a careful person's, to an item and its outputs
    scores: np.ndarray  # each hypothesis's true score from 0 to 1, worked out without Ulam
    leads: np.ndarray | None = None  # over the first, if that is no difference in scores


def classes():
    predictions, truth = classifiers(ERRORS, N_ITEMS, 3, abstain=0.1)
    scores = (predictions == truth[:, None]).mean(0)
    return Example(predictions, 3, lambda item, outputs: truth[item], scores)


def free_text():
    codes, truth = classifiers(ERRORS, N_ITEMS, 5, abstain=0.1)
    written = DistinctOutputs.of(codes)

    def verdict(item, outputs):
        return int(written.code[outputs[0]] == truth[item])

    return Example(written.row_of, 2, verdict, (codes == truth[:, None]).mean(0))


def _qualities():
    """The outputs, with some equal and some missing, and each one's rating from 1 to 5."""
    codes, truth = classifiers(ERRORS, N_ITEMS, 5, abstain=0.1)
    written = DistinctOutputs.of(codes)
    return written.row_of, np.where(written.code == truth[written.item], 5, 1 + written.code % 3)


def ratings():
    row_of, rating = _qualities()
    scores = np.where(row_of < 0, 0, (rating[row_of] - 1) / 4).mean(0)
    labels = [Rubric().label_of([one]) for one in rating]
    return Example(row_of, 5, lambda item, outputs: labels[outputs[0]], scores)


def votes():
    row_of, rating = _qualities()
    table = np.where(row_of < 0, 0, rating[row_of])
    margins = np.sign(table[:, :, None] - table[:, None]).mean(0) / 2

    def vote(item, outputs):
        return [2, 0, 1][np.sign(rating[outputs[0]] - rating[outputs[1]])]

    return Example(row_of, 3, vote, 0.5 + margins.sum(1) / 3, margins[:, 0])


# By task and target.
EXAMPLES = {
    ("classify", "best"): classes,
    ("classify", "exact"): classes,
    ("grade", "best"): free_text,
    ("rate", "best"): ratings,
    ("prefer", "best"): votes,
}
