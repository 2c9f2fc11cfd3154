"""JSON and JSON Lines. Python reads a batch, and Arrow goes on for as long as its types hold."""

import json
import re
from collections.abc import Generator, Iterable, Iterator
from itertools import chain, islice, pairwise

import numpy as np
import pyarrow as pa
import pyarrow.json as arrow_json

from ulam.files.batch import Batch, Record, Records, Table
from ulam.files.errors import TableError, check_limit, quoted
from ulam.files.formats.decoding import BLOCK, OpenFile
from ulam.files.formats.json_shapes import rows_inside
from ulam.files.formats.json_stream import JsonStream
from ulam.files.formats.records import Batcher
from ulam.files.limits import MAX_ROWS
from ulam.files.roles import Roles

# A comment or a code fence in front does not make it CSV: the JSON reader has the better error.
_JSON = re.compile(r"""\s*(?:(?:```|//|/\*|\#).*\n\s*)*(?:\{\s*["'}/]|\[[\s,]*[][{"/])""")
_GROUPS = {"predictions": "pred", "probabilities": "prob", "features": "feature"}


def read(file: OpenFile, roles: Roles) -> Table | None:
    file.rewind()
    start = file.read(4096)
    named = file.source.name.lower().endswith((".json", ".jsonl", ".ndjson"))
    if not (_JSON.match(start) or (named and start.lstrip().startswith(("[", "{")))):
        return None
    rows = _Rows(JsonStream(file))
    format, unit = ("json", "record") if rows.in_array else ("jsonl", "line")
    head = list(islice(rows.records, 2))
    if unit == "line" and len(head) == 1:
        format = "json"
        if (inside := rows_inside(head[0][1], roles)) is not None:
            head, unit = list(enumerate(inside, 1)), "record"

    def unchecked() -> Iterator[tuple[int, Record]]:
        rows.stream.decoder = json.JSONDecoder()  # Programs do not repeat keys, and nest deeply.
        yield from chain(head, rows.records)

    records = Records(head[0][1] if head else {}, unchecked(), unit)
    return Table(format, file.encoding, rows.batches(head, unit), file.warnings, records=records)


class _Rows:
    """Positions are lines in JSON Lines. An array may all be on one, so there they are records."""

    def __init__(self, stream: JsonStream) -> None:
        self.stream, self.in_array = stream, stream.peek() == "["
        self.records = self._records()
        self._count = 0

    def batches(self, head: Iterable[tuple[int, Record]], unit: str) -> Generator[Batch]:
        batcher = Batcher(unit)
        for position, record in chain(head, self.records):
            if record:
                batcher.add(position, _flattened(record, f"{unit} {position}"))
            if batcher.full:
                yield batcher.take()
                schema = batcher.schema()
                while schema and (batch := self._by_arrow(schema, unit)):
                    yield batch
        if batcher:
            yield batcher.take()

    def _records(self) -> Iterator[tuple[int, Record]]:
        stream = self.stream
        for _ in stream.elements() if self.in_array else stream.lines():
            self._count += 1
            check_limit(self._count, MAX_ROWS, "rows")
            position = self._count if self.in_array else stream.line
            if not isinstance(value := stream.value(), dict):
                raise TableError(
                    f"At {'record' if self.in_array else 'line'} {position}: {quoted(value)} is "
                    'not a JSON object. Each row must be one, such as {"id": "a1", "text": "…"}.'
                )
            yield position, value
        if stream.peek():
            raise stream.invalid("there is more after the closing bracket", stream.at)

    def _by_arrow(self, schema: pa.Schema, unit: str) -> Batch | None:
        """The records after the one just read, if they are flat and all fit the schema."""
        stream = self.stream
        if len(stream.buffer) - stream.at < BLOCK // 2:
            stream.fill()
        text, end = stream.buffer, stream.at - 1  # the last record's closing brace
        # No string can contain this unescaped; a nested object can, but then fails the schema.
        key = re.escape(json.dumps(schema.names[0], ensure_ascii=False))
        comma = r"[ \t\r\n]*," if self.in_array else r"[ \t\r]*\n"
        gaps = list(re.compile(rf"\}}{comma}[ \t\r\n]*(?=\{{\s*{key}\s*:)").finditer(text, end))
        if len(gaps) < 2 or gaps[0].start() != end:
            return None
        table = _parse("\n".join(text[a.end() : b.start() + 1] for a, b in pairwise(gaps)), schema)
        if table is None or len(table) != len(gaps) - 1:
            return None
        starts = [end, *(gap.end() for gap in gaps[:-1])]
        steps = [1 if self.in_array else text.count("\n", *span) for span in pairwise(starts)]
        positions = (self._count if self.in_array else stream.line) + np.cumsum(steps)
        self._count += len(table)
        stream.advance(gaps[-1].start() + 1)
        return Batch({name: table[name].combine_chunks() for name in schema.names}, positions, unit)


def _parse(text: str, schema: pa.Schema) -> pa.Table | None:
    try:
        block = text.encode()
        table = arrow_json.read_json(
            pa.BufferReader(block),
            arrow_json.ReadOptions(use_threads=False, block_size=len(block)),
            arrow_json.ParseOptions(
                explicit_schema=schema, newlines_in_values=True, unexpected_field_behavior="error"
            ),
        )
        table.validate(full=True)  # An escaped lone surrogate comes out as invalid UTF-8.
    except (pa.ArrowException, UnicodeError):
        return None
    return table


def _flattened(record: Record, place: str) -> Record:
    """Spread `"predictions": {"m1": "pos"}`, as Ulam lists items, into a column `pred:m1`."""
    for key, prefix in _GROUPS.items():
        group = record.get(key)
        # A lone map of class to probability does not say whose it is.
        if isinstance(group, dict) and (prefix != "prob" or dict in map(type, group.values())):
            for name, value in record.pop(key).items():
                if record.setdefault(f"{prefix}:{name}", value) is not value:
                    raise TableError(f"At {place}: {quoted(name)} is given twice.")
    return record
