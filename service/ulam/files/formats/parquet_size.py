"""A tiny Parquet file can stand for terabytes, so its values are measured before they expand."""

from collections.abc import Collection, Iterable, Iterator

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as parquet

from ulam.files import limits
from ulam.files.errors import TooLarge, check_limit, quoted

CAUTIOUS_ROWS = 16
_SHORT = 64  # bytes; for such values, the limit on cells is bound enough


def streaming(
    file: pa.NativeFile, metadata: parquet.FileMetaData, coded: Iterable[int]
) -> parquet.ParquetFile:
    return parquet.ParquetFile(
        file, metadata=metadata, read_dictionary=list(coded), pre_buffer=False, buffer_size=2**16
    )


def expanded_size(
    file: pa.NativeFile, metadata: parquet.FileMetaData, coded: Collection[int]
) -> int:
    """The bytes once decoded: what the footer declares, and the text that pages repeat.

    Columns go by index, since names may repeat. The `coded` ones will be read as indexes.
    """
    total = _declared_size(metadata)
    texts = [n for n, column in enumerate(metadata.schema) if column.physical_type == "BYTE_ARRAY"]
    indexed, plain = streaming(file, metadata, texts), streaming(file, metadata, coded=[])
    for group in range(metadata.num_row_groups):
        if not metadata.row_group(group).num_rows:
            continue
        for index in sorted(set(texts) - _short_valued(indexed, group, sorted(coded))):
            text = 0
            for longest, length in map(_lengths, _measurable(indexed, plain, group, index)):
                if longest > 4 * limits.MAX_IMAGE_LENGTH:
                    raise _too_long(metadata.schema.column(index).path)
                text, total = text + length, total + length
                check_limit(text, limits.MAX_TOTAL_TEXT, "characters of text once expanded")
                check_limit(total, limits.MAX_BYTES, "bytes once expanded")
    return total


def _declared_size(metadata: parquet.FileMetaData) -> int:
    values = total = 0
    for group in map(metadata.row_group, range(metadata.num_row_groups)):
        for index, column in enumerate(metadata.schema):
            chunk, rows = group.column(index), group.num_rows + 1
            size = max(chunk.total_uncompressed_size, chunk.num_values * max(column.length, 4))
            too_many = chunk.num_values > rows * limits.MAX_TEXT_LENGTH // 4
            if too_many or size > rows * limits.MAX_IMAGE_LENGTH:
                raise _too_long(column.path)
            values, total = values + chunk.num_values, total + size
    check_limit(values, limits.MAX_CELLS, "cells")
    check_limit(total, limits.MAX_BYTES, "bytes once expanded")
    return total


def _short_valued(indexed: parquet.ParquetFile, group: int, columns: list[int]) -> set[int]:
    """Those of these columns that repeat only short values. One row brings a whole dictionary."""
    if not columns:
        return set()
    first = next(indexed.reader.iter_batches(1, [group], columns, use_threads=False))
    return {
        index
        for index, cells in zip(columns, first.columns, strict=True)
        if isinstance(cells, pa.DictionaryArray)
        and (cells.dictionary.nbytes <= _SHORT or _lengths(cells.dictionary)[0] <= _SHORT)
    }


def _measurable(
    indexed: parquet.ParquetFile, plain: parquet.ParquetFile, group: int, index: int
) -> Iterator[pa.Array]:
    """A chunk's values, if its encoding can repeat text, read so that they stay small."""
    chunk = plain.metadata.row_group(group).column(index)
    if "DELTA_BYTE_ARRAY" in chunk.encodings:
        for piece in plain.reader.iter_batches(CAUTIOUS_ROWS, [group], [index], use_threads=False):
            yield from piece.columns
    elif chunk.has_dictionary_page or any("DICTIONARY" in name for name in chunk.encodings):
        for column in indexed.reader.read_row_group(group, [index], use_threads=False).columns:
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


def _too_long(path: str) -> TooLarge:
    return TooLarge(
        f"At column {quoted(path)}: values expand past the limit of "
        f"{limits.MAX_TEXT_LENGTH:,} characters ({limits.MAX_IMAGE_LENGTH:,} for an image)."
    )
