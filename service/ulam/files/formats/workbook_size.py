"""Measure a sheet before it is loaded.

The workbook library lays a sheet out as one full rectangle and copies a shared string into every
cell that uses it, so a few kilobytes can ask for more memory than any machine has.
"""

import posixpath
import re
import zipfile
from collections.abc import Iterator
from xml.etree import ElementTree

import numpy as np
from numpy.typing import NDArray

from ulam.files import limits
from ulam.files.errors import TableError, TooLarge, check_limit, quoted

_CHUNK = 2**18
_SMALL = 2**24  # unpacked bytes that are harmless at any ratio
_REFERENCE = re.compile(rb"""r\s*=\s*["']([A-Za-z]*)([0-9]{1,12})["']""")
_FILLED_CELL = re.compile(rb'c r="([A-Z]+)([0-9]{1,12})"[^<>]*(?<!/)>')
_CELL_END = re.compile(rb"</(?:\w+:)?c\s*>")
_SHARED_CELL = re.compile(rb"""t\s*=\s*["']s["'][^>]*>\s*<(?:\w+:)?v>\s*([0-9]{1,12})""")
_CELL = re.compile(rb"<(?:\w+:)?c[\s/>]")
_ROW = re.compile(rb"<(?:\w+:)?row[\s/>]")
_STRING = re.compile(rb"<(?:\w+:)?si[\s/>]")
_UNCOMPUTED = re.compile(rb"</f>\s*(?:<v\s*/>|<v></v>)?\s*</c>")


class WorkbookGauge:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        self._names = {name.lower(): name for name in archive.namelist()}
        if "xl/workbook.xml" not in self._names:
            raise TableError(
                "The file is a ZIP archive but not an XLSX workbook. "
                "Unpack it, or save it as XLSX or CSV."
            )
        unpacked = sum(member.file_size for member in archive.infolist())
        packed = sum(member.compress_size for member in archive.infolist())
        check_limit(unpacked, limits.MAX_WORKBOOK_BYTES, "bytes in an unpacked workbook")
        if unpacked > max(_SMALL, packed * limits.MAX_WORKBOOK_EXPANSION):
            raise TooLarge(
                f"The workbook expands to more than the limit of {limits.MAX_WORKBOOK_EXPANSION} "
                "times its size. Save the sheet as CSV."
            )
        self._string_lengths = self._measure_strings()

    def sheets(self) -> dict[str, str]:
        """Each sheet's member of the archive, by name, with the hidden sheets last."""
        targets = {
            link.get("Id"): link.get("Target", "")
            for link in self._tree("xl/_rels/workbook.xml.rels")
            if link.get("Type", "").endswith("/worksheet")
        }
        sheets = self._tree("xl/workbook.xml").findall(".//{*}sheet")
        return {
            sheet.get("name", ""): posixpath.normpath(posixpath.join("/xl", targets[link]))[1:]
            for sheet in sorted(sheets, key=lambda one: one.get("state", "visible") != "visible")
            for key, link in sheet.items()
            if key.endswith("}id") and link in targets
        }

    def check_sheet(self, name: str, member: str) -> None:
        height = width = rows = text = 0
        for chunk in self._chunks(member, _ROW):
            rows += len(_ROW.findall(chunk))
            chunk_height, chunk_width = _extent(chunk, rows)
            height, width = max(height, chunk_height), max(width, chunk_width)
            if height * width > limits.MAX_WORKBOOK_CELLS:
                raise TooLarge(
                    f"The sheet {quoted(name)} spans {height:,} rows and {width:,} columns, more "
                    f"than the limit of {limits.MAX_WORKBOOK_CELLS:,} cells. Delete what lies "
                    "outside the table, or save it as CSV."
                )
            shared = np.array(list(map(int, _SHARED_CELL.findall(chunk))), np.int64)
            text += int(self._string_lengths.take(shared, mode="clip").sum())
            check_limit(text, limits.MAX_WORKBOOK_BYTES // 2, "bytes of text in a sheet")
            _check_computed(name, chunk)

    def _measure_strings(self) -> NDArray[np.int64]:
        lengths: list[int] = []
        if "xl/sharedstrings.xml" in self._names:
            for chunk in self._chunks("xl/sharedstrings.xml", _STRING):
                lengths += map(len, _STRING.split(chunk)[1:])
                check_limit(len(lengths), limits.MAX_WORKBOOK_CELLS, "strings in a workbook")
        return np.array(lengths or [0], np.int64)

    def _tree(self, member: str) -> ElementTree.Element:
        with self._archive.open(self._names[member]) as file:
            return ElementTree.fromstring(file.read(_SMALL))

    def _chunks(self, member: str, start: re.Pattern[bytes]) -> Iterator[bytes]:
        """The member's XML in pieces, each cut just before a `start` tag."""
        held = b""
        with self._archive.open(self._names[member.lower()]) as file:
            while data := file.read(max(_CHUNK, len(held))):
                held += data
                cut = max((tag.start() for tag in start.finditer(held)), default=0)
                yield held[:cut]
                held = held[cut:]
                check_limit(len(held), limits.MAX_ROW_LENGTH, "bytes in one row of a sheet")
        yield held


def _column_number(letters: bytes) -> int:
    number = 0
    for letter in letters[:8].upper():
        number = 26 * number + letter - ord("A") + 1
    return number


def _extent(chunk: bytes, rows: int) -> tuple[int, int]:
    """The last row and column that hold a value. Cells that are merely formatted do not count."""
    references = _FILLED_CELL.findall(chunk)
    height = width = 0
    if len(references) < len(_CELL_END.findall(chunk)):
        # Not every cell says where it is in the usual way, so count whatever might be one.
        references = _REFERENCE.findall(chunk)
        height, width = rows, max(len(_CELL.findall(row)) for row in _ROW.split(chunk))
    height = max([height, *map(int, {digits for _, digits in references})])
    width = max([width, *map(_column_number, {letters for letters, _ in references})])
    return height, width


def _check_computed(name: str, chunk: bytes) -> None:
    """A formula that no spreadsheet has run has no value, and would pass for an empty cell."""
    for formula in _UNCOMPUTED.finditer(chunk):
        cell = chunk[chunk.rfind(b"<c ", 0, formula.start()) : formula.start()]
        if b't="str"' not in cell and (reference := _REFERENCE.search(cell)):
            raise TableError(
                f"At cell {b''.join(reference.groups()).decode()} of sheet {quoted(name)}: the "
                "formula has no saved value. Open the workbook in a spreadsheet and save it, or "
                "store the cell as text."
            )
