"""What an engineer has asked a job to label beside its own race: a gate's pair, or a slice."""

from contextlib import suppress

from ulam.errors import Invalid
from ulam.jobs.naming import position, slices_of
from ulam.search.claims.base import Requirement
from ulam.search.claims.gate import Pair
from ulam.search.claims.shuffle import Shuffle
from ulam.search.served import ServedSearch
from ulam.search.side_search import SliceFocus
from ulam.store.database import Database
from ulam.store.jobs import JobRecord


def requirements(
    database: Database,
    job: JobRecord,
    search: ServedSearch,
    names: list[str],
    shuffle: Shuffle | None,
) -> list[Requirement]:
    """One that names what the pool no longer has is passed over."""
    gate, focus = job.settings.gate, job.settings.focus
    wanted: list[Requirement] = []
    if gate and shuffle:
        candidate, baseline = position(gate.candidate, names), position(gate.baseline, names)
        if candidate is not None and baseline is not None:
            wanted.append(search.gate(Pair(candidate, baseline, gate.margin), shuffle))
    if focus and names:
        with suppress(Invalid, KeyError):
            items = slices_of(database, job, focus.by)[focus.value]
            wanted.append(SliceFocus(search, items, focus.labelled_items))
    return wanted
