"""Parquet."""

from collections.abc import Generator, Iterator
from contextlib import contextmanager, suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as parquet

from ulam.files import limits
from ulam.files.batch import Batch, Cells, Table, check_shape
from ulam.files.errors import TableError, quoted, too_deep
from ulam.files.formats.decoding import OpenFile
from ulam.files.formats.grid import header_names, without_repeats
from ulam.files.formats.parquet_notes import ParquetNotes
from ulam.files.formats.parquet_size import CAUTIOUS_ROWS, expanded_size, streaming
from ulam.files.roles import Roles

_BATCH_BYTES = 2**24
_TICKS_A_SECOND = {"s": 1.0, "ms": 1e3, "us": 1e6, "ns": 1e9}


def read(file: OpenFile, roles: Roles) -> Table | None:
    if not file.start.startswith((b"PAR1\x15", b"PAR1\x00")):
        return None
    with _readable():
        source = pa.OSFile(str(file.source.path))  # which threads can read without Python's lock
        metadata = parquet.read_metadata(source)
        check_shape(metadata.num_rows, metadata.num_columns)
        coded = _few_valued(metadata)
        reader = streaming(source, metadata, coded)
        for column in reader.schema_arrow:
            if _depth(column.type) > limits.MAX_NESTING:
                raise too_deep(f"column {quoted(column.name)}")
        size = expanded_size(source, metadata, coded)
    rows = max(CAUTIOUS_ROWS, metadata.num_rows * _BATCH_BYTES // max(size, 1))
    headers, repeats = header_names(reader.schema_arrow.names)
    notes = ParquetNotes(reader.schema_arrow, metadata.num_rows, roles)
    batches = _batches(reader, headers, min(rows, 20_000), notes)
    return Table("parquet", None, without_repeats(batches, repeats, roles), notes.warnings)


@contextmanager
def _readable() -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, KeyError, UnicodeError, OverflowError) as error:
        raise TableError(
            f"The Parquet file is damaged or cut short: {quoted(error, 200)}."
        ) from None


def _few_valued(metadata: parquet.FileMetaData) -> set[int]:
    """Text columns that take so little room that they must be indexes into a few labels."""
    groups = [metadata.row_group(index) for index in range(metadata.num_row_groups)]
    return {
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
    }


def _batches(
    reader: parquet.ParquetFile, headers: list[str], rows: int, notes: ParquetNotes
) -> Generator[Batch]:
    start = 0
    with _readable():
        for piece in reader.iter_batches(rows):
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
    if pa.types.is_duration(kind):
        ticks = cells.cast(pa.int64()).cast(pa.float64(), safe=False)
        return pc.divide(ticks, _TICKS_A_SECOND[kind.unit])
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
