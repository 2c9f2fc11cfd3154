"""Results from Mechanical Turk and Toloka, which keep the work that was rejected."""

import re
from collections.abc import Generator
from dataclasses import replace

from ulam.files.batch import Batch, Table
from ulam.files.errors import counted
from ulam.files.labels import folded
from ulam.files.roles import Roles

_ASSIGNMENT = re.compile(r"assignment\W?_?(status|(assignment_)?id)")
_STATUS = re.compile(r"(assignment\W?_?)?status")
_SHOWN = re.compile(r"input[.:](text|image)(_url)?")
_NOT_COUNTED = ("rejected", "expired", "skipped")


def read(table: Table, roles: Roles) -> Table | None:
    if "item" not in roles.keys or not any(
        map(_ASSIGNMENT.fullmatch, map(folded, table.headers()))
    ):
        return None
    return replace(table, batches=_accepted(table, roles))


def _accepted(table: Table, roles: Roles) -> Generator[Batch]:
    rejected: list[str] = []
    for batch in table.batches:
        out: set[int] = set()
        for header in list(batch.columns):
            name = folded(header)
            # On Mechanical Turk, work is rejected by writing the reason under "Reject".
            if roles.key_of(header) == "metadata" and (_STATUS.fullmatch(name) or name == "reject"):
                cells = enumerate(folded(str(cell or "")) for cell in batch.values(header))
                out |= {
                    n for n, cell in cells if cell in _NOT_COUNTED or (cell and name == "reject")
                }
            elif shown := _SHOWN.fullmatch(name):
                batch.rename(header, shown[1], roles)
        rejected += map(batch.place, sorted(out))
        if kept := [row for row in range(len(batch)) if row not in out]:
            yield batch.take(kept)
    if rejected:
        table.warnings.append(
            f"Left out as rejected: {counted(len(rejected), 'row')}, the first at {rejected[0]}."
        )
