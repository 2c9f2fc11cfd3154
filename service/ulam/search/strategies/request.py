"""A request for a unit, and how to settle on one among equals."""

from typing import Literal, NamedTuple

import numpy as np

from ulam.arrays import Indices, Mask
from ulam.search.pool import Pool
from ulam.search.theory.splitting import pick

Purpose = Literal["search", "audit", "measurement"]


class QueryRequest(NamedTuple):
    """One request for a unit."""

    askable: Mask  # per unit; never empty, and only disputed units without a gold label
    pending: Indices  # units that others are answering now
    rng: np.random.Generator
    counts: bool = True  # whether a claim can rest on the answer: an expert's, once there is one
    annotator: str = ""


def least_answered(units: Mask, answers_on: Indices, rng: np.random.Generator) -> int:
    """One of these units. A fresh one is less likely to repeat an earlier mistake."""
    options = np.flatnonzero(units)
    counts = answers_on[options]
    return pick(options[counts == counts.min()], rng)


def unit_in(cell: int, pool: Pool, answers_on: Indices, request: QueryRequest) -> int:
    return least_answered(request.askable & (pool.cell_of == cell), answers_on, request.rng)
