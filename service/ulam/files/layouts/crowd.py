"""Results from Mechanical Turk and Toloka, which keep the work that was rejected."""

import re
from collections.abc import Generator
from dataclasses import replace

from ulam.files.batch import Batch, Table
from ulam.files.errors import counted, quoted
from ulam.files.labels import folded, is_missing
from ulam.files.roles import Roles

_ASSIGNMENT = re.compile(
    r"assignment\W?_?(status|(assignment_|worker_)?id)|workerid|hitid|task_suite_id"
)
_STATUS = re.compile(r"(assignment\W?_?)?status")
_OWN_HEADERS = {
    "item": re.compile(r"input[.:](id|item)"),
    "text": re.compile(r"input[.:]text"),
    "image": re.compile(r"input[.:]image(_url)?"),
    "annotator": re.compile(r"workerid|assignment:worker_id"),
    "answered_at": re.compile(r"submittime|assignment:submitted"),
    "seconds": re.compile(r"worktimeinseconds"),
}
_ANSWER = re.compile(r"(answer\.|output:).+")
_REVIEWS = ("reject", "accept:verdict")
_NOT_COUNTED = ("rejected", "expired", "skipped")


def read(table: Table, roles: Roles) -> Table | None:
    if "item" not in roles.keys or (first := table.first()) is None:
        return None
    if any(_ASSIGNMENT.fullmatch(folded(header)) for header in _with_status(first).columns):
        return replace(table, batches=_accepted(table, roles))
    for header in first.columns:
        is_status = _STATUS.fullmatch(folded(header).rpartition(".")[2])
        if is_status and "rejected" in (folded(str(cell)) for cell in first.values(header)):
            table.warnings.append(
                f"Rows that {quoted(header)} calls rejected were counted, since that may be the "
                "item's status. If it is the work's, name the column AssignmentStatus."
            )
    return None


def _with_status(batch: Batch) -> Batch:
    """An assignment that is an object holds its own status."""
    for header in [header for header in batch.columns if folded(header) == "assignment"]:
        cells = (one.items() if isinstance(one, dict) else () for one in batch.values(header))
        statuses = [
            next((v for k, v in one if _STATUS.fullmatch(folded(k))), None) for one in cells
        ]
        if any(statuses):
            batch.columns["assignment.status"] = statuses
    return batch


def _label_header(batch: Batch, roles: Roles) -> str:
    answers = (header for header in batch.columns if _ANSWER.fullmatch(folded(header)))
    found = [header for header in answers if roles.holds_classes(batch.values(header))]
    return found[0] if len(found) == 1 else ""


def _is_left_out(header: str, cell: str) -> bool:
    if header == "reject":  # On Mechanical Turk, work is rejected by writing the reason there.
        return bool(cell) and not is_missing(cell)
    return cell == "-" if header == "accept:verdict" else cell in _NOT_COUNTED


def _accepted(table: Table, roles: Roles) -> Generator[Batch]:
    rejected: list[str] = []
    label = ""
    for batch in map(_with_status, table.batches):
        out: set[int] = set()
        for header in list(batch.columns):
            name = folded(header)
            if roles.key_of(header) == "metadata" and (_STATUS.fullmatch(name) or name in _REVIEWS):
                cells = enumerate(folded(str(cell or "")) for cell in batch.values(header))
                out |= {n for n, cell in cells if _is_left_out(name, cell)}
            for key in (key for key, own in _OWN_HEADERS.items() if own.fullmatch(name)):
                batch.rename(header, key, roles)
        label = label or _label_header(batch, roles)
        batch.rename(label, "label", roles)
        rejected += map(batch.place, sorted(out))
        if kept := [row for row in range(len(batch)) if row not in out]:
            yield batch.take(kept)
    if rejected:
        table.warnings.append(
            f"Left out as rejected: {counted(len(rejected), 'row')}, the first at {rejected[0]}."
        )
