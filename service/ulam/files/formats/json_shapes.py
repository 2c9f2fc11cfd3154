"""A JSON file that is one object, as pandas and web APIs write."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from ulam.files.batch import Record
from ulam.files.errors import TableError
from ulam.files.formats.grid import INDEX_HEADER
from ulam.files.labels import folded
from ulam.files.roles import Roles


def rows_inside(whole: Record, roles: Roles) -> Iterable[Record] | None:
    """The rows of a file that is a single object, unless that object is itself the only row."""
    data = whole.get("data")
    if not whole or (isinstance(data, dict) and not _is_column(data, whole, roles)):
        return None
    if {"task", "result"} <= whole.keys():  # one annotation of Label Studio's
        return None
    if any(name.partition(".")[0] in whole for name in roles.mapped_names() if "." in name):
        return None
    values = list(whole.values())
    if _holds(whole.get("columns"), str) and _holds(whole.get("data"), list):
        rows = _zipped(whole["columns"], whole["data"])
        if isinstance(index := whole.get("index"), list) and len(index) == len(whole["data"]):
            return ({INDEX_HEADER: key} | row for key, row in zip(index, rows, strict=True))
        return rows
    known = [value for key, value in whole.items() if roles.knows(key)]
    if not known:
        tables = [value for value in values if _holds(value, dict)]
        if len(tables) == 1:
            return list(tables[0])
    if all(isinstance(value, list) for value in values):
        if len(set(map(len, values))) > 1:
            raise TableError("The file holds a list for each column, but their lengths differ.")
        return _zipped(list(whole), zip(*values, strict=True))
    if all(isinstance(value, dict) for value in values):
        if known:
            return (
                {INDEX_HEADER: row} | {key: cells.get(row) for key, cells in whole.items()}
                for row in dict.fromkeys(chain.from_iterable(values))
            )
        return (_with_id(key, row) for key, row in whole.items())
    return None


def _is_column(data: Record, whole: Record, roles: Roles) -> bool:
    """Under "data" an object is one row's fields, as in a task, unless pandas wrote the file."""
    return all(isinstance(one, dict) for one in whole.values()) and not any(map(roles.knows, data))


def _with_id(key: str, row: Record) -> Record:
    return row if "id" in map(folded, row) else {"id": key, **row}


def _holds(value: object, kind: type) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(one, kind) for one in value)


def _zipped(headers: list[str], rows: Iterable[Any]) -> Iterator[Record]:
    for number, row in enumerate(rows, 1):
        if len(row) != len(headers):
            raise TableError(f"At record {number}: {len(row)} values for {len(headers)} columns.")
        record = dict(zip(headers, row, strict=True))
        if len(record) < len(row) and [record[header] for header in headers] != list(row):
            raise TableError(f"At record {number}: two columns have the same name, and differ.")
        yield record
