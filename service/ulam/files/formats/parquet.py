"""Parquet. A tiny file can stand for terabytes, so it is measured before it is expanded."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as parquet

from ulam.files import limits
from ulam.files.batch import Batch, Cells, Table, check_shape
from ulam.files.errors import TableError, TooLarge, check_limit, quoted, too_deep
from ulam.files.formats.decoding import OpenFile
from ulam.files.formats.grid import header_names, without_repeats
from ulam.files.formats.parquet_notes import ParquetNotes
from ulam.files.roles import Roles

_BATCH_BYTES = 2**24
_CAUTIOUS_ROWS = 16


def read(file: OpenFile, roles: Roles) -> Table | None:
    if not file.start.startswith((b"PAR1\x15", b"PAR1\x00")):
        return None
    with _readable():
        metadata = parquet.read_metadata(file.binary)
        check_shape(metadata.num_rows, metadata.num_columns)
        reader = _streaming(file.binary, metadata, coded=_few_valued(metadata))
        for column in reader.schema_arrow:
            if _depth(column.type) > limits.MAX_NESTING:
                raise too_deep(f"column {quoted(column.name)}")
        size = _expanded_size(file.binary, metadata)
    rows = max(_CAUTIOUS_ROWS, metadata.num_rows * _BATCH_BYTES // max(size, 1))
    headers, repeats = header_names(reader.schema_arrow.names)
    notes = ParquetNotes(reader.schema_arrow, metadata.num_rows, roles)
    batches = without_repeats(_batches(reader, headers, min(rows, 20_000), notes), repeats, roles)
    return Table("parquet", None, batches, notes.warnings)


@contextmanager
def _readable() -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, KeyError, UnicodeError, OverflowError) as error:
        raise TableError(
            f"The Parquet file is damaged or cut short: {quoted(error, 200)}."
        ) from None


def _streaming(
    file: BinaryIO, metadata: parquet.FileMetaData, coded: Sequence[int | str]
) -> parquet.ParquetFile:
    return parquet.ParquetFile(
        file, metadata=metadata, read_dictionary=coded, pre_buffer=False, buffer_size=2**16
    )


def _few_valued(metadata: parquet.FileMetaData) -> list[int]:
    """Text columns that take so little room that they must be indexes into a few labels."""
    groups = [metadata.row_group(index) for index in range(metadata.num_row_groups)]
    return [
        index
        for index, column in enumerate(metadata.schema)
        if column.physical_type == "BYTE_ARRAY"
        and column.logical_type.type == "STRING"
        and column.path == column.name
        and all(
            chunk.total_uncompressed_size < 3 * chunk.num_values
            and not any(name.startswith("DELTA") for name in chunk.encodings)
            for chunk in (group.column(index) for group in groups)
        )
    ]


def _batches(
    reader: parquet.ParquetFile, headers: list[str], rows: int, notes: ParquetNotes
) -> Generator[Batch]:
    start = 0
    with _readable():
        for piece in reader.iter_batches(rows, use_threads=False):
            piece.validate(full=True)
            columns = dict(zip(headers, map(_plain, piece.columns), strict=True))
            if len(piece):
                yield notes.applied(Batch(columns, start + 1 + np.arange(len(piece)), "row"))
            start += len(piece)


def _plain(cells: pa.Array) -> Cells:
    """Numbers and coded text as they are, whatever has a spelling as text, the rest in Python."""
    if pa.types.is_dictionary(cells.type):
        if cells.type.value_type in (pa.string(), pa.large_string()):
            return cells.cast(pa.dictionary(pa.int32(), pa.string()))
        cells = cells.dictionary_decode()
    kind = cells.type
    if pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_boolean(kind):
        return cells
    if pa.types.is_timestamp(kind):
        # A system may not know the zone's name, and the values are in UTC anyway.
        naive = cells.cast(pa.timestamp(kind.unit))
        return pc.binary_join_element_wise(
            pc.replace_substring(naive.cast(pa.string()), " ", "T"), "+00:00" if kind.tz else "", ""
        )
    if not pa.types.is_nested(kind) and not isinstance(kind, pa.BaseExtensionType):
        with suppress(pa.ArrowException):
            return cells.cast(pa.string())
    return (cells if _in_utc(kind) == kind else cells.cast(_in_utc(kind))).to_pylist(
        maps_as_pydicts="lossy"
    )


def _in_utc(kind: pa.DataType) -> pa.DataType:
    if pa.types.is_timestamp(kind) and kind.tz:
        return pa.timestamp(kind.unit, "+00:00")
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(_in_utc(field.type)) for field in kind])
    if pa.types.is_map(kind):
        return pa.map_(_in_utc(kind.key_type), _in_utc(kind.item_type))
    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        listing = pa.list_ if pa.types.is_list(kind) else pa.large_list
        return listing(kind.value_field.with_type(_in_utc(kind.value_type)))
    return kind


def _depth(kind: pa.DataType) -> int:
    inner = (_depth(kind.field(index).type) for index in range(kind.num_fields))
    return 1 + max(inner, default=-1)


def _expanded_size(file: BinaryIO, metadata: parquet.FileMetaData) -> int:
    """Bytes once decoded: first what the footer declares, then the text that pages repeat."""
    size = values = 0
    repeating: list[tuple[int, Any]] = []
    for group in range(metadata.num_row_groups):
        rows = metadata.row_group(group).num_rows
        for index in range(metadata.num_columns):
            chunk, column = metadata.row_group(group).column(index), metadata.schema.column(index)
            fixed = chunk.num_values * max(column.length, 4)
            if max(chunk.total_uncompressed_size, fixed) > (rows + 1) * limits.MAX_IMAGE_LENGTH:
                raise _too_long(chunk)
            if chunk.num_values > (rows + 1) * limits.MAX_TEXT_LENGTH // 4:
                raise _too_long(chunk)
            values += chunk.num_values
            size += max(chunk.total_uncompressed_size, fixed)
            if chunk.physical_type == "BYTE_ARRAY" and rows:
                repeating.append((group, chunk))
    check_limit(values, limits.MAX_CELLS, "cells")
    check_limit(size, limits.MAX_BYTES, "bytes once expanded")
    coded = _streaming(file, metadata, list({chunk.path_in_schema for _, chunk in repeating}))
    plain = _streaming(file, metadata, coded=[])
    for group, chunk in repeating:
        total = 0
        for cells in _measurable(coded, plain, group, chunk):
            longest, length = _lengths(cells)
            if longest > 4 * limits.MAX_IMAGE_LENGTH:
                raise _too_long(chunk)
            total += length
            size += length
            check_limit(total, limits.MAX_TOTAL_TEXT, "characters of text once expanded")
            check_limit(size, limits.MAX_BYTES, "bytes once expanded")
    return size


def _measurable(
    coded: parquet.ParquetFile, plain: parquet.ParquetFile, group: int, chunk: Any
) -> Iterator[pa.Array]:
    """A chunk's values, if its encoding can repeat text, read so that they stay small."""
    path = chunk.path_in_schema
    if "DELTA_BYTE_ARRAY" in chunk.encodings:
        pieces = plain.iter_batches(_CAUTIOUS_ROWS, [group], [path], use_threads=False)
        for piece in pieces:
            yield from piece.columns
    elif chunk.has_dictionary_page or any("DICTIONARY" in name for name in chunk.encodings):
        for column in coded.read_row_group(group, [path], use_threads=False).columns:
            yield from column.chunks


def _lengths(cells: pa.Array) -> tuple[int, int]:
    """The bytes of the longest string in these cells, and of all of them."""
    kind = cells.type
    if isinstance(kind, pa.BaseExtensionType):
        return _lengths(cells.storage)
    if pa.types.is_map(kind):
        return _lengths(cells.values)
    if pa.types.is_nested(kind):
        parts = cells.flatten() if pa.types.is_struct(kind) else [cells.flatten()]
        found = [_lengths(part) for part in parts] or [(0, 0)]
        return max(longest for longest, _ in found), sum(total for _, total in found)
    coded = pa.types.is_dictionary(kind)
    try:
        lengths = pc.binary_length((cells.dictionary if coded else cells).cast(pa.large_binary()))
    except pa.ArrowNotImplementedError:
        return 0, 0  # not text
    total = pc.sum(lengths.take(cells.indices) if coded else lengths)
    return pc.max(lengths).as_py() or 0, total.as_py() or 0


def _too_long(chunk: Any) -> TooLarge:
    return TooLarge(
        f"At column {quoted(chunk.path_in_schema)}: values expand past the limit of "
        f"{limits.MAX_TEXT_LENGTH:,} characters ({limits.MAX_IMAGE_LENGTH:,} for an image)."
    )
