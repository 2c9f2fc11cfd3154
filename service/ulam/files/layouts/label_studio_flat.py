"""Label Studio's CSV and JSON-MIN exports: a row an annotation, and a column a control."""

from collections.abc import Generator
from dataclasses import replace

from ulam.files.batch import Batch, Table
from ulam.files.errors import TableError, listed, quoted
from ulam.files.labels import folded
from ulam.files.roles import POOL_KEYS, Roles, is_prefixed

_OWN = {"id", "annotation_id", "annotator", "created_at", "updated_at", "lead_time", "agreement"}


def read(table: Table, roles: Roles) -> Table | None:
    if "item" not in roles.keys or not {"annotation_id", "annotator"} <= {*table.headers()}:
        return None
    return replace(table, batches=_annotated(table, roles))


def _annotated(table: Table, roles: Roles) -> Generator[Batch]:
    control = ""
    for batch in table.batches:
        ids = batch.values("annotation_id")
        batch = batch.take([row for row, id in enumerate(ids) if id not in (None, "")])
        if not len(batch):
            continue
        if "label" not in roles.mapped:
            if not control and (control := _control(batch, roles)) != "label":
                table.warnings.append(f"The answers were taken from the column {quoted(control)}.")
            if control != "label" and "label" in batch.columns:
                batch.columns["metadata:label"] = batch.columns.pop("label")
            batch.rename(control, "label", roles)
        batch.rename("created_at", "answered_at", roles)
        batch.rename("lead_time", "seconds", roles)
        yield batch


def _control(batch: Batch, roles: Roles) -> str:
    found = [
        header
        for header in batch.columns
        if header not in _OWN
        and roles.key_of(header) in ("metadata", "label")
        and not (is_prefixed(header) or folded(header) in POOL_KEYS)
        and roles.holds_classes(batch.values(header))
    ]
    if len(found) > 1:
        raise TableError(
            f"Several columns hold the job's classes: {listed(found)}. "
            'Pick one with `columns`, as in {"label": "its header"}.'
        )
    return found[0] if len(found) == 1 else "label"
