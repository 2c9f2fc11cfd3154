"""The index that pandas and R write without a name: the id if there is no other, else nothing."""

import re
from collections.abc import Generator
from dataclasses import replace

from ulam.files.batch import Batch, Table, scalar_text
from ulam.files.formats.grid import INDEX_HEADER
from ulam.files.labels import folded
from ulam.files.roles import Roles

# As it is written, and as pandas and readr name it on reading it again.
INDEX = re.compile(rf"{INDEX_HEADER}|unnamed: 0(\.[0-9]+)*|__index_level_0__|\.\.\.1")
_NAME = re.compile(r"\S+( \S+){0,2}")


def read(table: Table, roles: Roles) -> Table | None:
    named = set(map(folded, roles.mapped_names()))
    headers = [h for h in table.headers() if INDEX.fullmatch(folded(h)) and folded(h) not in named]
    if not headers or "id" not in roles.keys or (first := table.first()) is None:
        return None
    keys = {*roles.mapped, *map(roles.key_of, first.columns)}
    # In a long table an index may only count the rows.
    lacks_id = "id" not in keys and (
        "hypotheses" in keys or not {"hypothesis", "prediction"} <= keys
    )
    dropped = []
    for header in reversed(headers):  # The last is the oldest.
        cells = [scalar_text(cell) or "" for cell in first.values(header)]
        if lacks_id and are_names(cells):
            roles.give(header, "id")
            table, lacks_id = replace(table, ids_are_index=True), False
            table.warnings.append("The ids are the file's index, the column that has no name.")
        elif all(map(str.isdecimal, cells)):
            dropped.append(header)
            table.warnings += ["The file's index repeats itself, and so was left out."] * lacks_id
        elif header == INDEX_HEADER:
            table.warnings.append("Column 1 has values but no header.")
    return replace(table, batches=_without(table.batches, dropped, roles))


def are_names(cells: list[str]) -> bool:
    return all(map(_NAME.fullmatch, cells)) and len(set(cells)) == len(cells)


def _without(batches: Generator[Batch], headers: list[str], roles: Roles) -> Generator[Batch]:
    for batch in batches:
        for header in headers:
            batch.columns.pop(header, None)
            roles.forget(header)
        yield batch
