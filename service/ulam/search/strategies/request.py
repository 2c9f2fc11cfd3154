"""A request for an item, and how to settle on one among equals."""

from typing import NamedTuple

import numpy as np

from ulam.search.arrays import Indices, Mask
from ulam.search.pool import Pool
from ulam.search.theory.splitting import pick


class QueryRequest(NamedTuple):
    """One request for an item."""

    askable: Mask  # per item; never empty, and only disputed items without a gold label
    pending: Indices  # items that others are answering now
    rng: np.random.Generator


def least_answered(items: Mask, answers_on: Indices, rng: np.random.Generator) -> int:
    """One of these items. A fresh one is less likely to repeat an earlier mistake."""
    options = np.flatnonzero(items)
    counts = answers_on[options]
    return pick(options[counts == counts.min()], rng)


def item_in(cell: int, pool: Pool, answers_on: Indices, request: QueryRequest) -> int:
    return least_answered(request.askable & (pool.cell_of == cell), answers_on, request.rng)
