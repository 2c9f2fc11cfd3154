"""What pandas and Hugging Face keep in a Parquet file's footer, and not in its columns."""

import json
from contextlib import suppress
from typing import Any

import pyarrow as pa

from ulam.files.batch import Batch
from ulam.files.formats.grid import INDEX_HEADER
from ulam.files.roles import Roles

_NOT_AS_EXPECTED = (
    LookupError,
    TypeError,
    ValueError,
    OverflowError,
    AttributeError,
    RecursionError,
)


class ParquetNotes:
    def __init__(self, schema: pa.Schema, rows: int, roles: Roles) -> None:
        self.warnings: list[str] = []
        self._names: dict[str, dict[int, str | None]] = {}  # by header, each code's class
        self._index: tuple[str, range] | None = None
        with suppress(*_NOT_AS_EXPECTED):
            self._note_classes(json.loads(schema.metadata[b"huggingface"]), schema, roles)
        with suppress(*_NOT_AS_EXPECTED):
            self._note_index(json.loads(schema.metadata[b"pandas"]), schema.names, rows, roles)

    def applied(self, batch: Batch) -> Batch:
        for header in self._names.keys() & batch.columns.keys():
            names = self._names[header]
            batch.columns[header] = [_named(cell, names) for cell in batch.values(header)]
        if self._index:
            header, index = self._index
            numbers = index[batch.positions[0] - 1 : batch.positions[-1]]
            batch.columns = {header: list(numbers), **batch.columns}
        return batch

    def _note_classes(self, notes: Any, schema: pa.Schema, roles: Roles) -> None:
        features = notes["info"]["features"]
        predicts_codes = any(
            roles.key_of(column.name) in ("hypotheses", "prediction")
            and pa.types.is_integer(column.type)
            and features.get(column.name, {}).get("_type") != "ClassLabel"
            for column in schema
        )
        for header, feature in features.items():
            feature = feature[0] if isinstance(feature, list) else feature.get("feature", feature)
            if feature.get("_type") != "ClassLabel":
                continue
            names = [str(name) for name in feature["names"]]
            # A job whose classes or predictions are the codes themselves keeps them.
            keeps_codes = (predicts_codes or roles.is_class("0")) and not roles.is_class(names[0])
            self._names[header] = {-1: None, **dict(enumerate([] if keeps_codes else names))}

    def _note_index(self, notes: Any, headers: list[str], rows: int, roles: Roles) -> None:
        """An index that counts in even steps is stored only as its start, stop and step."""
        [index] = notes["index_columns"]
        numbers = range(index["start"], index["stop"], index["step"])
        if len(numbers) != rows:  # Rows were added or taken after pandas wrote this.
            return
        if index["name"] or (numbers.start, numbers.step) != (0, 1):
            self._index = str(index["name"] or INDEX_HEADER), numbers
        elif "id" in roles.keys and "id" not in (*roles.mapped, *map(roles.key_of, headers)):
            self.warnings.append("Items are numbered from 1, though pandas' index starts at 0.")


def _named(cell: Any, names: dict[int, str | None]) -> Any:
    if isinstance(cell, list):
        return [_named(inner, names) for inner in cell]
    return names.get(cell, cell) if type(cell) is int else cell
