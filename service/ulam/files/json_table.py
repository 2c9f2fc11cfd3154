"""JSON and JSON Lines: one object a row, or the one object that pandas and web APIs write."""

from collections.abc import Generator, Iterable, Iterator
from itertools import chain, islice
from typing import Any

from ulam.files.batch import Batch, Table
from ulam.files.decoding import TextStream
from ulam.files.errors import TableError, quoted
from ulam.files.json_stream import JsonStream, Record
from ulam.files.label_studio import TaskReader, is_task
from ulam.files.labels import folded
from ulam.files.records import Batcher
from ulam.files.roles import Roles

_GROUPS = {"predictions": "pred", "features": "feature"}


def read_json(text: TextStream, roles: Roles) -> Table:
    stream = JsonStream(text)
    format, unit = stream.format, stream.unit
    head = list(islice(stream, 2))
    if unit == "line" and len(head) == 1:
        format = "json"
        if (rows := _rows_inside(head[0][1], roles)) is not None:
            head, unit = list(enumerate(rows, 1)), "record"
    if head and is_task(head[0][1], roles):
        stream.allow_repeated_keys()
        tasks = TaskReader(roles, text.warnings)
        batches = tasks.batches(chain(head, stream), "task" if unit == "record" else unit)
        return Table("label-studio", text.encoding, batches, text.warnings)
    return Table(format, text.encoding, _batches(head, stream, unit), text.warnings)


def _batches(head: list[tuple[int, Record]], stream: JsonStream, unit: str) -> Generator[Batch]:
    """Python reads a batch, which shows the types; Arrow goes on for as long as they hold."""
    batcher = Batcher(unit)
    for position, record in chain(head, stream):
        if record:
            batcher.add(position, _flattened(record, f"{unit} {position}"))
        if batcher.full:
            yield batcher.take()
            if (schema := batcher.schema()) is not None:
                while (batch := stream.regular_block(schema)) is not None:
                    yield batch
    if batcher:
        yield batcher.take()


def _flattened(record: Record, place: str) -> Record:
    """Spread `"predictions": {"m1": "pos"}`, as Ulam lists items, into a column `pred:m1`."""
    for key, prefix in _GROUPS.items():
        if isinstance(record.get(key), dict):
            for name, value in record.pop(key).items():
                if record.setdefault(f"{prefix}:{name}", value) is not value:
                    raise TableError(f"At {place}: {quoted(name)} is given twice.")
    return record


def _rows_inside(whole: Record, roles: Roles) -> Iterable[Record] | None:
    """The rows of a file that is a single object, unless that object is itself the only row."""
    if not whole or is_task(whole, roles):
        return None
    values = list(whole.values())
    if _holds(whole.get("columns"), str) and _holds(whole.get("data"), list):
        return _zipped(whole["columns"], whole["data"])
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
            rows = dict.fromkeys(chain.from_iterable(values))
            return ({key: cells.get(row) for key, cells in whole.items()} for row in rows)
        return (_with_id(key, row) for key, row in whole.items())
    return None


def _with_id(key: str, row: Record) -> Record:
    return row if "id" in map(folded, row) else {"id": key, **row}


def _holds(value: object, kind: type) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(one, kind) for one in value)


def _zipped(headers: list[str], rows: Iterable[Any]) -> Iterator[Record]:
    if len(set(headers)) < len(headers):
        raise TableError("Two columns have the same name.")
    for number, row in enumerate(rows, 1):
        if len(row) != len(headers):
            raise TableError(f"At record {number}: {len(row)} values for {len(headers)} columns.")
        yield dict(zip(headers, row, strict=True))
