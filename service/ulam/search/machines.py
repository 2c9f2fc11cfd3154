"""Programs that annotate: how far they agree with people, and who may be one unmarked."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import scipy

from ulam.arrays import Indices
from ulam.claims.measurement import FEWEST_DRAWS
from ulam.search.ledger import Ledger
from ulam.search.theory.splitting import pick

if TYPE_CHECKING:
    from ulam.search.engine import Engine

FEWEST_COPIED, COPIED_SHARE = 12, 0.95
COPIER = (
    "The answers of {!r} copy one hypothesis. If a program gave them, mark it as a machine: "
    "otherwise it is judging itself."
)


class MachineReport(NamedTuple):
    name: str
    answers: int
    compared: int  # the items behind the agreement
    fair: bool  # whether they were drawn at random. If not, they are mostly the hardest
    agreement: float | None
    low: float | None  # of its 95 % interval (Clopper and Pearson 1934)
    high: float | None


def machine_reports(ledger: Ledger, fair_sample: Indices) -> list[MachineReport]:
    """One for each program with a standing answer, by name."""
    reports, machines, people = [], ledger.machines, ledger.first
    for name, number in sorted(machines.numbers.items()):
        items, labels, _ = machines.table[:, machines.annotators == number]
        said = np.full(len(people), -1)
        said[items] = labels
        # A program that answered only some of the draws may have been given the easy ones.
        fair = bool(len(fair_sample) >= FEWEST_DRAWS and (said[fair_sample] >= 0).all())
        both = fair_sample if fair else np.flatnonzero((said >= 0) & (people >= 0))
        share = _share(int((said[both] == people[both]).sum()), len(both))
        reports.append(MachineReport(name, len(items), len(both), fair, *share))
    return [report for report in reports if report.answers]


def _share(hits: int, count: int) -> tuple[float | None, float | None, float | None]:
    if not count:
        return None, None, None
    low = scipy.special.betaincinv(hits, count - hits + 1, 0.025) if hits else 0
    high = scipy.special.betaincinv(hits + 1, count - hits, 0.975) if hits < count else 1
    return hits / count, float(low), float(high)


def machine_question(engine: "Engine", name: str, skipped: Iterable[int] = ()) -> int | None:
    """A unit that this program has neither answered nor skipped, a disputed one if it can."""
    units, machines = engine.eligibility.open_units(name), engine.ledger.machines
    units[machines.units_of(name)] = units[list(skipped)] = False
    if (units & engine.pool.decisive).any():
        units &= engine.pool.decisive
    rng = np.random.default_rng([engine.settings.seed, len(machines)])
    return pick(np.flatnonzero(units), rng) if units.any() else None


def copiers(engine: "Engine") -> list[str]:
    """The annotators whose answers to disputed units are nearly all one hypothesis's."""
    pool, ledger, found = engine.pool, engine.ledger, []
    units, labels, people = ledger.table[:, pool.decisive[ledger.units]]
    for person in np.flatnonzero(np.bincount(people) >= FEWEST_COPIED):
        latest = np.flatnonzero(people == person)[-200:]
        if engine.kind.copied(pool, units[latest], labels[latest]).any():
            found.append(ledger.names[person])
    return sorted(found)
