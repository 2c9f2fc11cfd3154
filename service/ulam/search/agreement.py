"""How often each annotator and program gives the label that claims rest on, by class too."""

from typing import NamedTuple

import numpy as np

from ulam.arrays import Indices
from ulam.claims.measurement import FEWEST_DRAWS, fair_sample
from ulam.search.annotators import share_with_interval
from ulam.search.engine import Engine
from ulam.search.ledger import AnswerTable


class Share(NamedTuple):
    items: int
    value: float
    low: float  # of its 95 % interval
    high: float


class Agreement(NamedTuple):
    overall: Share
    fair: bool  # whether the units were drawn at random. If not, they are mostly the hardest
    by_class: dict[int, Share]  # of the units with that label


def agreements(engine: Engine) -> dict[str, Agreement]:
    """For each program and, once there are experts, for everyone else."""
    ledger, sample = engine.ledger, _random_units(engine)
    labels, found = ledger.consensus().current, {}
    people = [(name, ledger) for name in ledger.names if not ledger.counts_for_claims(name)]
    for name, answers in [*people, *((name, ledger.machines) for name in ledger.machines.names)]:
        said = _said(engine, answers, name)
        # Someone who answered only some of the draws may have been given the easy ones.
        fair = bool(len(sample) >= FEWEST_DRAWS and (said[sample] >= 0).all())
        both = sample if fair else np.flatnonzero((said >= 0) & (labels >= 0))
        theirs, true = engine.pool.classes_of(said[both]), engine.pool.classes_of(labels[both])
        same, classes = theirs == true, np.unique(true).tolist()
        if len(both):
            by_class = {label: _share(same[true == label]) for label in classes}
            found[name] = Agreement(_share(same), fair, by_class)
    return found


def _random_units(engine: Engine) -> Indices:
    """A sample of the whole pool, or else of what a measurement of the leader draws from."""
    labelled = engine.ledger.consensus().current >= 0
    if labelled.all() or engine.shuffle is None:
        return np.flatnonzero(labelled & labelled.all())
    reached = fair_sample(
        engine.pool.in_order(engine.shuffle), labelled | engine.eligibility.skipped
    )
    whole = reached[labelled[reached]]
    return whole if len(whole) >= FEWEST_DRAWS else engine.fair_sample()


def _said(engine: Engine, answers: AnswerTable, name: str) -> Indices:
    units, labels, _ = answers.table[:, answers.annotators == answers.numbers[name]]
    said = engine.pool.per_unit(-1)
    said[units] = labels
    return said


def _share(same: Indices) -> Share:
    return Share(len(same), *share_with_interval(int(same.sum()), len(same)))
