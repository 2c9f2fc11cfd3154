"""What every format is read into: batches of rows, held by column, that know where they stood."""

import base64
import json
import math
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any, TypeAlias, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ulam.files.errors import TableError, TooLarge, check_limit, quoted
from ulam.files.limits import MAX_CELLS, MAX_COLUMNS, MAX_ROWS, MAX_TOTAL_TEXT
from ulam.files.model import Annotation

# An Arrow array, or Python values where one column can mix types, as in JSON.
Cells: TypeAlias = pa.Array | list[Any]
Record: TypeAlias = dict[str, Any]

_Value = TypeVar("_Value")
_EXACT_FLOATS = 2**53


@dataclass
class Batch:
    columns: dict[str, Cells]  # by header; later batches of JSON may bring new ones
    positions: NDArray[np.int64]
    unit: str  # what the positions count: "line", "row", "record" or "task"
    ids: Sequence[str] = ()  # set once known, so that later errors can name the item
    # Only Label Studio tasks have these, one entry a row.
    annotations: Sequence[Sequence[Annotation]] = ()
    meta: Sequence[dict[str, Any]] = ()

    def __len__(self) -> int:
        return len(self.positions)

    def place(self, row: int, header: str | None = None) -> str:
        place = f"{self.unit} {self.positions[row]}"
        if self.ids:
            place += f" (id {quoted(self.ids[row])})"
        return place if header is None else f"{place}, column {quoted(header)}"

    def error(
        self, row: int, header: str | None, cause: str, kind: type[TableError] = TableError
    ) -> TableError:
        return kind(f"At {self.place(row, header)}: {cause}")

    def take(self, rows: Sequence[int]) -> "Batch":
        indexes = np.array(rows, np.intp)
        columns = {
            header: [cells[row] for row in rows] if isinstance(cells, list) else cells.take(indexes)
            for header, cells in self.columns.items()
        }
        return Batch(columns, self.positions[indexes], self.unit)

    def values(self, header: str, rows: int | None = None) -> list[Any]:
        """A column, or its first rows, as Python values of the format's own types."""
        cells = self.columns[header][:rows]
        return cells if isinstance(cells, list) else list(cells.to_pylist())

    def converted(self, header: str, convert: Callable[[Any], _Value]) -> list[_Value]:
        """A column's values through a function, whose refusals are given their place."""
        values: list[_Value] = []
        try:
            for cell in self.values(header):
                values.append(convert(cell))
        except TableError as error:
            raise self.error(len(values), header, str(error), type(error)) from None
        return values

    def text(self, header: str) -> pa.Array:
        """A column as Arrow strings, with nulls where the format has them."""
        cells = self.columns[header]
        if isinstance(cells, list):
            return self._text_of_values(header, cells)
        if cells.type == pa.string():
            return cells
        if pa.types.is_floating(cells.type):
            return _text_of_floats(cells)
        if isinstance(cells, pa.IntegerArray | pa.BooleanArray | pa.DictionaryArray):
            return cells.cast(pa.string())
        return self._text_of_values(header, cells.to_pylist())

    def coded(self, header: str) -> pa.DictionaryArray:
        """A column as indexes into its distinct texts, without spelling out each typed cell."""
        cells = self.columns[header]
        if isinstance(cells, list):
            cells = self.text(header)
        if not isinstance(cells, pa.DictionaryArray):
            cells = cells.dictionary_encode()
        texts = replace(self, columns={header: cells.dictionary}).text(header).fill_null("")
        return pa.DictionaryArray.from_arrays(cells.indices, texts, safe=False)

    def strings(self, header: str, limit: int) -> list[str]:
        """A column as text that a database can keep, with "" for an empty cell."""
        cells = self.text(header).fill_null("")
        if (row := first(pc.greater(pc.utf8_length(cells), limit))) is not None:
            raise self.error(row, header, too_long(cells[row].as_py(), limit), TooLarge)
        strings: list[str] = cells.to_pylist()
        if "\0" in "".join(strings):
            row = next(row for row, text in enumerate(strings) if "\0" in text)
            raise self.error(row, header, str(flaw(strings[row])))
        return strings

    def required(self, header: str, what: str, limit: int) -> list[str]:
        strings = self.strings(header, limit) if header in self.columns else [""]
        for row, text in enumerate(strings):
            if not text.strip():
                raise self.error(row, header, f"the {what} is missing.")
        return strings

    def _text_of_values(self, header: str, values: list[Any]) -> pa.Array:
        try:
            return pa.array(values, pa.string())
        except (pa.ArrowException, UnicodeError):
            pass
        texts = []
        for row, value in enumerate(values):
            if isinstance(value, list) and len(value) < 2:
                value = value[0] if value else None
            if isinstance(value, list | dict | bytes):
                raise self.error(row, header, f"{quoted(value)} is not one text or number.")
            text = scalar_text(value)
            if text and not text.isascii() and (cause := flaw(text)):
                raise self.error(row, header, cause)
            texts.append(text)
        return pa.array(texts, pa.string())


@dataclass
class Records:
    """JSON's objects as they were written, with their positions, for a layout that is nested."""

    first: Record
    all: Iterator[tuple[int, Record]]
    unit: str


@dataclass
class Table:
    format: str
    encoding: str | None
    batches: Generator[Batch]
    warnings: list[str] = field(default_factory=list)  # grows as the batches are read
    decimal_comma_likely: bool = False
    ids_are_index: bool = False
    from_logs: bool = False
    header: bool | None = None  # whether a CSV file or a sheet has one
    records: Records | None = None  # to be read instead of the batches

    def first(self) -> Batch | None:
        """The first batch, which is still to come from `batches` too."""
        if (batch := next(self.batches, None)) is not None:
            self.batches = (one for one in chain([batch], self.batches))
        return batch

    def headers(self) -> list[str]:
        return list(batch.columns) if (batch := self.first()) else []


def whole(batches: Iterable[Batch]) -> Batch:
    """All the rows as one batch."""
    parts, headers, rows, size = [], dict[str, None](), 0, 0
    for batch in batches:
        parts.append(batch)
        headers |= dict.fromkeys(batch.columns)
        check_shape(rows := rows + len(batch), len(headers))
        size += sum(
            len(str(c)) if isinstance(c, list) else c.nbytes for c in batch.columns.values()
        )
        check_limit(size, MAX_TOTAL_TEXT, "characters")

    def joined(header: str) -> Cells:
        pieces = [part.columns.get(header) for part in parts]
        if all(isinstance(piece, pa.StringArray) for piece in pieces):
            return pa.concat_arrays(pieces)
        filled = (
            one.values(header) if header in one.columns else [None] * len(one) for one in parts
        )
        return list(chain.from_iterable(filled))

    return Batch(
        {header: joined(header) for header in headers},
        np.concatenate([np.zeros(0, np.int64), *(part.positions for part in parts)]),
        parts[0].unit if parts else "row",
        annotations=[one for part in parts for one in part.annotations],
    )


def check_shape(rows: int, columns: int) -> None:
    check_limit(rows, MAX_ROWS, "rows")
    check_limit(columns, MAX_COLUMNS, "columns")
    check_limit(rows * columns, MAX_CELLS, "cells")


def first(mask: pa.Array) -> int | None:
    index: int = pc.index(mask, True).as_py()
    return None if index < 0 else index


def scalar_text(value: object) -> str | None:
    """One JSON or Parquet value as it would stand in a CSV file."""
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, bool):
        return json.dumps(value)
    if isinstance(value, float):
        if math.isnan(value):
            return None
        if value.is_integer() and abs(value) <= _EXACT_FLOATS:
            return str(int(value))
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    return str(value)


def too_long(text: str, limit: int) -> str:
    return f"{quoted(text, 30)} has {len(text):,} characters; the limit is {limit:,}."


def flaw(text: str) -> str | None:
    """Why this text could not be stored and exported, if there is a reason."""
    if "\0" in text:
        return f"{quoted(text)} holds a NUL character, which cannot be stored. Remove it."
    try:
        text.encode()
    except UnicodeEncodeError as error:
        return (
            f"{quoted(text[max(0, error.end - 40) : error.end])} is not valid Unicode: it holds "
            "half a character (a lone surrogate), as when text is cut inside an emoji."
        )
    return None


def _text_of_floats(cells: pa.Array) -> pa.Array:
    # Whole numbers go through integers, or an id of eleven digits would gain an exponent.
    values = cells.to_numpy(zero_copy_only=False).astype(np.float64)
    whole = (values == np.floor(values)) & (np.abs(values) <= _EXACT_FLOATS)
    integers = pa.array(np.where(whole, values, 0).astype(np.int64), mask=~whole)
    others = pc.if_else(pa.array(whole | np.isnan(values)), None, cells)
    return pc.coalesce(integers.cast(pa.string()), others.cast(pa.string()))
