"""Programs' answers, as voters that cannot win.

A program errs where the hypotheses do, so its answer is a vote and not a reading of the label.
The label model learns its weight from people's answers, as it does each hypothesis's.
"""

from typing import NamedTuple

import numpy as np

from ulam.arrays import Floats, Indices
from ulam.search.ledger import AnswerTable
from ulam.search.pool import Pool

MOST_MACHINES = 16  # those with the most answers
COMPARED = 512


class MachineVotes(NamedTuple):
    labels: Indices  # machines × units: the latest answer, or -1
    novelty: Floats  # per machine: from 0 for a copy of a hypothesis, to 1


def machine_votes(pool: Pool, answers: AnswerTable) -> MachineVotes:
    counts = np.bincount(answers.annotators, minlength=len(answers.names))
    busiest = sorted(np.flatnonzero(counts), key=lambda m: (-counts[m], answers.names[m]))
    labels = np.full((min(len(busiest), MOST_MACHINES), pool.n_units), -1)
    for row, machine in zip(labels, busiest, strict=False):
        own = answers.annotators == machine
        row[answers.units[own]] = answers.labels[own]
    return MachineVotes(labels, np.array([_novelty(pool, row) for row in labels]))


def _novelty(pool: Pool, labels: Indices) -> float:
    """How far it is from the nearest hypothesis, against how far that one is from the others."""
    units = np.random.default_rng(0).permutation(np.flatnonzero(labels >= 0))[:COMPARED]
    votes = pool.votes_on(units)
    distances = (votes != labels[units, None]).sum(0)
    nearest = distances.argmin()
    usual = np.median((votes != votes[:, [nearest]]).sum(0))
    return float(min(2 * distances[nearest] / (usual + 1), 1))
