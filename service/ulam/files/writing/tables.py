"""Stream rows out as CSV, JSON Lines or Parquet."""

import csv
import io
import json
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from types import SimpleNamespace
from typing import Any, Literal, TypeVar

import pyarrow as pa
import pyarrow.parquet as parquet

from ulam.files.escape import escaped

_T = TypeVar("_T")
_Rows = Iterable[Sequence[Any]]

_CHUNK_LENGTH = 2**16
_ROW_GROUP_BYTES = 2**23
_ARROW_TYPES = {
    str: pa.string(),
    int: pa.int64(),
    float: pa.float64(),
    bool: pa.bool_(),
    list: pa.list_(pa.float64()),
}
_ENCODER = json.JSONEncoder(ensure_ascii=False, allow_nan=False)


def write_table(
    fields: Mapping[str, type], rows: _Rows, format: Literal["csv", "jsonl", "parquet"]
) -> Iterator[bytes]:
    """`fields` gives each column's type: str, int, float, bool, or list for a list of floats.

    None is an empty cell, and so is a float that is not finite.
    """
    writer = {"csv": _csv, "jsonl": _json_lines, "parquet": _parquet}[format]
    casts = [_CASTS[kind] for kind in fields.values()]
    plain = (
        [None if cell is None else cast(cell) for cast, cell in zip(casts, row, strict=True)]
        for row in rows
    )
    return writer(fields, plain)


def finite(number: float) -> float | None:
    return float(number) if math.isfinite(number) else None


# Callers may hand over NumPy's scalars, which the writers do not all know.
_CASTS: dict[type, Callable[[Any], Any]] = {
    str: str,
    int: int,
    float: finite,
    bool: bool,
    list: lambda numbers: [finite(number) for number in numbers],
}


def as_json(value: object) -> str:
    text = _ENCODER.encode(value)
    # JSON allows these bare, but Python's splitlines, and so many readers, break lines at them.
    for letter in "\x85\u2028\u2029":
        text = text.replace(letter, f"\\u{ord(letter):04x}")
    return text


def in_chunks(pieces: Iterable[str]) -> Iterator[bytes]:
    return ("".join(batch).encode() for batch in _batches(pieces, len, _CHUNK_LENGTH))


def _json_lines(fields: Mapping[str, type], rows: _Rows) -> Iterator[bytes]:
    return in_chunks(as_json(dict(zip(fields, row, strict=True))) + "\n" for row in rows)


def _csv(fields: Mapping[str, type], rows: _Rows) -> Iterator[bytes]:
    line = csv.writer(SimpleNamespace(write=str)).writerow  # It returns what `write` returns.
    return in_chunks(line(map(_csv_cell, row)) for row in chain([list(fields)], rows))


def _csv_cell(cell: object) -> object:
    if isinstance(cell, str):
        return escaped(cell)
    return json.dumps(cell) if isinstance(cell, bool | list) else cell


def _parquet(fields: Mapping[str, type], rows: _Rows) -> Iterator[bytes]:
    schema = pa.schema({name: _ARROW_TYPES[kind] for name, kind in fields.items()})
    outbox = io.BytesIO()
    with parquet.ParquetWriter(outbox, schema) as writer:
        for group in _batches(rows, _bytes_in, _ROW_GROUP_BYTES):
            writer.write_batch(pa.record_batch(list(map(list, zip(*group, strict=True))), schema))
            yield outbox.getvalue()
            outbox.truncate(outbox.seek(0))
    yield outbox.getvalue()


def _bytes_in(row: Sequence[Any]) -> int:
    text = sum(len(cell) for cell in row if isinstance(cell, str))
    return text + 8 * (len(row) + sum(len(cell) for cell in row if isinstance(cell, list)))


def _batches(things: Iterable[_T], size: Callable[[_T], int], enough: int) -> Iterator[list[_T]]:
    batch, total = [], 0
    for thing in things:
        batch.append(thing)
        total += size(thing)
        if total >= enough:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch
