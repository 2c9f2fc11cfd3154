"""Answers with a row an item and a column an annotator. An empty cell is no answer."""

import re
from collections.abc import Generator
from dataclasses import replace
from typing import Any

from ulam.files.batch import Batch, Table, scalar_text
from ulam.files.errors import listed
from ulam.files.labels import folded, is_missing
from ulam.files.roles import POOL_KEYS, Roles, is_prefixed

_NAMES_ONE = {"label", "annotator"}
# Once its words are run together, such a header is no person's name.
_SUMMARY = re.compile(
    r"(gold|model|majority|consensus|final|(ground)?truth|pred(icted|iction)?|vote|label|class)+"
)


def read(table: Table, roles: Roles) -> Table | None:
    if "item" not in roles.keys or (first := table.first()) is None:
        return None
    if _NAMES_ONE & {*roles.mapped, *map(roles.key_of, first.columns)}:
        return None
    # One such column alone is more likely the label under another name.
    found = [name for name in _annotators(first, roles) if roles.holds_classes(first.values(name))]
    return replace(table, batches=_melted(table, roles)) if len(found) > 1 else None


def _annotators(batch: Batch, roles: Roles) -> list[str]:
    return [
        header
        for header in batch.columns
        if roles.key_of(header) == "metadata"
        and not (is_prefixed(header) or folded(header) in POOL_KEYS)
        and not _SUMMARY.fullmatch(re.sub(r"[\s._-]", "", folded(header)))
        and _has_classes(batch.values(header), roles)
    ]


def _has_classes(cells: list[Any], roles: Roles) -> bool:
    """Half will do, so that a rater's typing slip is refused and does not drop their column."""
    texts = [text for cell in cells if (text := (scalar_text(cell) or "").strip())]
    given = [roles.is_class(text) for text in texts if roles.is_class(text) or not is_missing(text)]
    return 2 * sum(given) >= len(given) > 0


def _melted(table: Table, roles: Roles) -> Generator[Batch]:
    names: dict[str, None] = {}
    for batch in table.batches:
        names |= dict.fromkeys(_annotators(batch, roles))
        for name in names:
            roles.forget(name)
            batch.columns.setdefault(name, [None] * len(batch))
        said = [
            (row, name, label)
            for name in names
            for row, label in enumerate(batch.values(name))
            if (text := (scalar_text(label) or "").strip())
            and (roles.is_class(text) or not is_missing(text))
        ]
        batch.columns = {h: cells for h, cells in batch.columns.items() if h not in names}
        if said:
            rows, annotators, labels = map(list, zip(*said, strict=True))
            long = batch.take(rows)
            long.columns |= {"annotator": annotators, "label": labels}
            yield long
    table.warnings.append(f"Each of these columns was read as an annotator: {listed(names)}.")
