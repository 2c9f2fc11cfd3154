"""The index that pandas and R write without a name: the id if there is no other, else nothing."""

import re
from collections.abc import Generator
from dataclasses import replace

from ulam.files.batch import Batch, Table, scalar_text
from ulam.files.formats.grid import INDEX_HEADER
from ulam.files.labels import folded
from ulam.files.roles import Roles

# As it is written, and as pandas and readr name it on reading it again.
_INDEX = re.compile(rf"{INDEX_HEADER}|unnamed: 0(\.[0-9]+)*|__index_level_0__|\.\.\.1")
_NUMBER, _NAME = re.compile(r"[0-9]+"), re.compile(r"\S+( \S+){0,2}")
_FROM_THE_INDEX = "The ids are the file's index, the column that has no name."
_COUNTED_OTHERWISE = (
    " pandas counts from 0, and a pool that had no ids from 1: for that, send the text too."
)


def read(table: Table, roles: Roles) -> Table | None:
    named = set(map(folded, roles.mapped_names()))
    headers = [h for h in table.headers() if _INDEX.fullmatch(folded(h)) and folded(h) not in named]
    if not headers or (first := table.first()) is None:
        return None
    key = "item" if "item" in roles.keys else "id"
    keys = {*roles.mapped, *map(roles.key_of, first.columns), *map(folded, first.columns)}
    # In a long table, or one of answers by several people, an index may only count the rows.
    is_long = "hypotheses" not in keys and {"hypothesis", "prediction"} <= keys
    lacks_id = keys.isdisjoint({key, "id"})
    if lacks_id and (is_long or "annotator" in keys):
        return None
    dropped = []
    for header in reversed(headers):  # The last is the oldest.
        cells = [scalar_text(cell) or "" for cell in first.values(header)]
        if lacks_id and all(map(_NAME.fullmatch, cells)) and len(set(cells)) == len(cells):
            roles.give(header, key)
            table, lacks_id = replace(table, ids_are_index=True), False
            table.warnings.append(_FROM_THE_INDEX + (_COUNTED_OTHERWISE if key == "item" else ""))
        elif all(map(_NUMBER.fullmatch, cells)):
            dropped.append(header)
            if lacks_id:
                table.warnings.append("The file's index repeats itself, and so was left out.")
        elif header == INDEX_HEADER:
            table.warnings.append("Column 1 has values but no header.")
    return replace(table, batches=_without(table.batches, dropped, roles))


def _without(batches: Generator[Batch], headers: list[str], roles: Roles) -> Generator[Batch]:
    for batch in batches:
        for header in headers:
            batch.columns.pop(header, None)
            roles.forget(header)
        yield batch
