"""What an engineer has asked a job to label beside its own race: a gate's pair, or a slice."""

from contextlib import suppress

from ulam.claims.gate import Pair
from ulam.claims.shuffle import Shuffle
from ulam.errors import Invalid
from ulam.jobs.naming import position, slices_of
from ulam.search.engine import Engine
from ulam.search.gating import gate_audit
from ulam.search.requirements import ByDraws, Requirement
from ulam.search.slices import SliceFocus
from ulam.store.database import Database
from ulam.store.jobs import JobRecord


def requirements(
    database: Database,
    job: JobRecord,
    engine: Engine,
    names: list[str],
    shuffle: Shuffle | None,
) -> list[Requirement]:
    """One that names what the pool no longer has is passed over."""
    gate, focus = job.settings.gate, job.settings.focus
    wanted: list[Requirement] = []
    if gate and shuffle:
        candidate, baseline = position(gate.candidate, names), position(gate.baseline, names)
        if candidate is not None and baseline is not None:
            audit = gate_audit(engine, Pair(candidate, baseline, gate.margin), shuffle)
            wanted.append(ByDraws("audit", audit))
    if focus and names:
        with suppress(Invalid, KeyError):
            items = slices_of(database, job, focus.by)[focus.value]
            wanted.append(SliceFocus(engine, items, focus.labelled_items))
    return wanted
