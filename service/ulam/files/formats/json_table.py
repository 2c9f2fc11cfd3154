"""JSON and JSON Lines as a table."""

from collections.abc import Generator, Iterable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.json as arrow_json

from ulam.files.batch import Batch, Record, Records, Table
from ulam.files.errors import TableError, quoted
from ulam.files.formats import json_text
from ulam.files.formats.decoding import OpenFile
from ulam.files.formats.json_shapes import rows_inside
from ulam.files.formats.records import Batcher
from ulam.files.labels import folded
from ulam.files.roles import Roles

_GROUPS = {"predictions": "pred", "probabilities": "prob", "features": "feature"}


def read(file: OpenFile, roles: Roles) -> Table | None:
    if not json_text.is_json(file):
        return None
    if json_text.is_lines(file):
        _, first = next(json_text.values(file))
        records = Records(first, _objects(json_text.values(file), "line"), "line")
        return Table("jsonl", file.encoding, _lines(file), file.warnings, records=records)
    rows, unit = list(json_text.values(file, checked=True)), "line"
    if len(rows) == 1:
        whole = rows[0][1]
        inside = whole if isinstance(whole, list) else rows_inside(whole, roles)
        if inside is not None:  # An array may all be on one line.
            rows, unit = list(enumerate(inside, 1)), "record"
    rows = list(_objects(rows, unit))
    records = Records(rows[0][1] if rows else {}, iter(rows), unit)
    batches = _batches(rows, Batcher(unit))
    return Table("json", file.encoding, batches, file.warnings, records=records)


def _objects(values: Iterable[tuple[int, Any]], unit: str) -> Iterator[tuple[int, Record]]:
    for position, value in values:
        if not isinstance(value, dict):
            raise TableError(
                f"At {unit} {position}: {quoted(value)} is not a JSON object. "
                'Each row must be one, such as {"id": "a1", "text": "…"}.'
            )
        yield position, value


def _batches(rows: Iterable[tuple[int, Record]], batcher: Batcher) -> Generator[Batch]:
    for position, record in rows:
        if record:
            batcher.add(position, _flattened(record, f"{batcher.unit} {position}"))
        if batcher.full:
            yield batcher.take()
    if batcher:
        yield batcher.take()


def _lines(file: OpenFile) -> Generator[Batch]:
    """Python reads the first block, and any that does not keep to the flat types met so far."""
    batcher = Batcher("line")
    for line, block in json_text.numbered_blocks(file):
        if (schema := batcher.schema()) and (batch := _by_arrow(block, line, schema)):
            yield batch
        else:
            yield from _batches(_objects(json_text.parsed(block, line), "line"), batcher)


def _by_arrow(block: str, line: int, schema: pa.Schema) -> Batch | None:
    try:
        data = block.encode()
        table = arrow_json.read_json(
            pa.BufferReader(data),
            arrow_json.ReadOptions(use_threads=False, block_size=len(data)),
            arrow_json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="error"),
        )
        table.validate(full=True)  # An escaped lone surrogate comes out as invalid UTF-8.
    except (pa.ArrowException, UnicodeError):
        return None
    if len(table) != block.count("\n") or "{}" in block or "\nnull" in f"\n{block}":
        return None  # Some line is empty, or is no row.
    columns = {name: table[name].combine_chunks() for name in schema.names}
    return Batch(columns, line + np.arange(len(table)), "line")


def _flattened(record: Record, place: str) -> Record:
    """Spread `"predictions": {"m1": "pos"}`, as Ulam lists items, into a column `pred:m1`."""
    for key in [key for key, value in record.items() if type(value) is dict]:
        prefix = _GROUPS.get(folded(key))
        # A lone map of class to probability does not say whose it is.
        if prefix and (prefix != "prob" or dict in map(type, record[key].values())):
            for name, value in record.pop(key).items():
                if record.setdefault(f"{prefix}:{name}", value) is not value:
                    raise TableError(f"At {place}: {quoted(name)} is given twice.")
    return record
