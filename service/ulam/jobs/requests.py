"""What an engineer has asked a job to label beside its own race, such as a gate or a slice."""

from contextlib import suppress

from ulam.claims.shuffle import Shuffle
from ulam.errors import Invalid
from ulam.jobs.naming import column_of, items_where, slices_of
from ulam.search.engine import Engine
from ulam.search.for_experts import Review, SpotChecks
from ulam.search.gating import Pair, gate_of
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
    gate, focus, checks = job.settings.gate, job.settings.focus, job.settings.spot_checks
    wanted: list[Requirement] = []
    if gate and shuffle:
        with suppress(Invalid, ValueError):
            both = (column_of(name, names, "gate") for name in (gate.candidate, gate.baseline))
            pair = Pair(
                next(both),
                next(both),
                gate.margin,
                items_where(database, job, gate.where, ""),
                gate.criterion,
            )
            wanted.append(ByDraws("audit", gate_of(engine, pair, shuffle)))
    if focus and names:
        with suppress(Invalid, KeyError):
            items = slices_of(database, job, focus.by)[focus.value]
            wanted.append(SliceFocus(engine, items, focus.labelled_items))
    if checks and shuffle:
        wanted.append(SpotChecks(engine.ledger, engine.pool.in_order(shuffle)[:checks]))
    return [*wanted, Review(engine.ledger)] if job.settings.review else wanted
