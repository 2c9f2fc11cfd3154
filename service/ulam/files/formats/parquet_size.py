"""A tiny Parquet file can stand for terabytes, so its values are measured before they expand."""

from collections import Counter
from collections.abc import Collection, Iterator
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as parquet

from ulam.files import limits
from ulam.files.errors import TooLarge, check_limit, quoted

CAUTIOUS_ROWS = 16
_SMALL_DICTIONARY = 64  # bytes; the limit on cells is then bound enough


def streaming(
    file: pa.NativeFile, metadata: parquet.FileMetaData, coded: Collection[str]
) -> parquet.ParquetFile:
    return parquet.ParquetFile(
        file, metadata=metadata, read_dictionary=list(coded), pre_buffer=False, buffer_size=2**16
    )


class ExpandedSize:
    """`total` is the bytes once decoded: what the footer declares, and the text that pages repeat.

    The `coded` columns are read as indexes, which is safe. Give them to `add_coded` as they come.
    """

    def __init__(
        self, file: pa.NativeFile, metadata: parquet.FileMetaData, coded: Collection[str]
    ) -> None:
        self.total, self._coded, self._text = 0, coded, Counter[str]()
        repeating = [(g, c) for g, c in self._declared(metadata) if c.path_in_schema not in coded]
        indexed = streaming(file, metadata, {chunk.path_in_schema for _, chunk in repeating})
        plain = streaming(file, metadata, coded=[])
        for group, chunk in repeating:
            self._text.clear()
            for cells in _measurable(indexed, plain, group, chunk):
                self._add(chunk.path_in_schema, cells)

    def add_coded(self, piece: pa.RecordBatch) -> None:
        for path, cells in zip(piece.schema.names, piece.columns, strict=True):
            is_coded = path in self._coded and isinstance(cells, pa.DictionaryArray)
            if is_coded and cells.dictionary.get_total_buffer_size() > _SMALL_DICTIONARY:
                self._add(path, cells)

    def _declared(self, metadata: parquet.FileMetaData) -> list[tuple[int, Any]]:
        """Count what the footer says, and return the chunks of text with their row groups."""
        values, texts = 0, []
        for group in range(metadata.num_row_groups):
            rows = metadata.row_group(group).num_rows
            for index, column in enumerate(metadata.schema):
                chunk = metadata.row_group(group).column(index)
                size = max(chunk.total_uncompressed_size, chunk.num_values * max(column.length, 4))
                too_many = chunk.num_values > (rows + 1) * limits.MAX_TEXT_LENGTH // 4
                if too_many or size > (rows + 1) * limits.MAX_IMAGE_LENGTH:
                    raise _too_long(chunk.path_in_schema)
                values, self.total = values + chunk.num_values, self.total + size
                if chunk.physical_type == "BYTE_ARRAY" and rows:
                    texts.append((group, chunk))
        check_limit(values, limits.MAX_CELLS, "cells")
        check_limit(self.total, limits.MAX_BYTES, "bytes once expanded")
        return texts

    def _add(self, path: str, cells: pa.Array) -> None:
        longest, length = _lengths(cells)
        if longest > 4 * limits.MAX_IMAGE_LENGTH:
            raise _too_long(path)
        self._text[path] += length
        self.total += length
        check_limit(self._text[path], limits.MAX_TOTAL_TEXT, "characters of text once expanded")
        check_limit(self.total, limits.MAX_BYTES, "bytes once expanded")


def _measurable(
    coded: parquet.ParquetFile, plain: parquet.ParquetFile, group: int, chunk: Any
) -> Iterator[pa.Array]:
    """A chunk's values, if its encoding can repeat text, read so that they stay small."""
    path = chunk.path_in_schema
    if "DELTA_BYTE_ARRAY" in chunk.encodings:
        pieces = plain.iter_batches(CAUTIOUS_ROWS, [group], [path], use_threads=False)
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


def _too_long(path: str) -> TooLarge:
    return TooLarge(
        f"At column {quoted(path)}: values expand past the limit of "
        f"{limits.MAX_TEXT_LENGTH:,} characters ({limits.MAX_IMAGE_LENGTH:,} for an image)."
    )
