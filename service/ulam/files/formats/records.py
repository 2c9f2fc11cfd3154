"""Gather JSON objects into batches. Their keys may come and go, and differ in letter case."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa

from ulam.files.batch import Batch, Cells, Record, flaw
from ulam.files.errors import TableError, check_limit, quoted, too_deep
from ulam.files.labels import folded
from ulam.files.limits import MAX_COLUMNS, MAX_NESTING

_BATCH_CELLS = 50_000
_BATCH_ROWS = range(50, 2_000)
_ARROW_TYPES = {
    frozenset[type](): pa.string(),
    frozenset({str}): pa.string(),
    frozenset({bool}): pa.bool_(),
    frozenset({int}): pa.int64(),
    frozenset({float}): pa.float64(),
    frozenset({int, float}): pa.float64(),
}


class Batcher:
    def __init__(self, unit: str) -> None:
        self.unit = unit
        self._spellings: dict[str, str] = {}  # the first one of each folded key
        self._types: dict[str, set[type]] = {}  # by that spelling
        self._records: list[Record] = []
        self._positions: list[int] = []

    def __len__(self) -> int:
        return len(self._records)

    @property
    def full(self) -> bool:
        rows = len(self._records)
        return rows >= _BATCH_ROWS.stop or (
            rows in _BATCH_ROWS and rows * len(self._types) >= _BATCH_CELLS
        )

    def add(self, position: int, record: Record) -> None:
        if not record.keys() <= self._types.keys():
            record = self._respelled(record, f"{self.unit} {position}")
        self._records.append(record)
        self._positions.append(position)

    def take(self) -> Batch:
        columns: dict[str, Cells] = {}
        batch = Batch(columns, np.array(self._positions, np.int64), self.unit)
        for header, types in self._types.items():
            columns[header] = values = [record.get(header) for record in self._records]
            types.update(map(type, values))
            if dict in types or list in types:
                for row, value in enumerate(values):
                    check_nesting(value, batch.place(row, header))
        self._records, self._positions = [], []
        return batch

    def schema(self) -> pa.Schema | None:
        """The columns so far, if each has kept to one simple type."""
        fields = {
            header: _ARROW_TYPES.get(frozenset(types - {type(None)}))
            for header, types in self._types.items()
        }
        simple = fields and all(kind is not None for kind in fields.values())
        return pa.schema(fields) if simple else None

    def _respelled(self, record: Record, place: str) -> Record:
        respelled: Record = {}
        for key, value in record.items():
            if cause := flaw(key):
                raise TableError(f"At {place}: the key {cause}")
            header = self._spellings.setdefault(folded(key), key)
            if header in respelled and respelled[header] != value:
                raise TableError(
                    f"At {place}: the key {quoted(header)} is given twice, with two values."
                )
            respelled[header] = value
            self._types.setdefault(header, set())
            check_limit(len(self._types), MAX_COLUMNS, "columns")
        return respelled


def check_nesting(value: object, place: str) -> None:
    level: Iterable[Any] = [value]
    for _ in range(MAX_NESTING + 1):
        containers = [inner for inner in level if isinstance(inner, dict | list)]
        if not containers:
            return
        level = [
            inner
            for outer in containers
            for inner in (outer.values() if isinstance(outer, dict) else outer)
        ]
    raise too_deep(place)
