"""XLSX: one sheet, read as the text that its CSV would hold."""

import re
import zipfile
import zlib
from collections.abc import Generator, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any
from xml.etree.ElementTree import ParseError

import fastexcel
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ulam.files.batch import Batch, Table
from ulam.files.errors import TableError, listed, quoted
from ulam.files.formats import grid
from ulam.files.formats.decoding import OpenFile
from ulam.files.formats.workbook_size import WorkbookGauge
from ulam.files.labels import folded
from ulam.files.roles import Roles

_BATCH_CELLS = 500_000
_SHEETS_TRIED = 10
_ERRORS = {"NA": "#N/A", "Div0": "#DIV/0!", "Name": "#NAME?"}
_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]*[1-9])?")
_DAMAGE = (
    fastexcel.FastExcelError,
    zipfile.BadZipFile,
    zlib.error,
    ParseError,
    KeyError,
    EOFError,
    NotImplementedError,
    RuntimeError,
)


@dataclass
class _Sheet:
    name: str
    columns: list[pa.Array]  # from row 1
    above: list[list[str]]
    head: list[list[str]]  # the header, and the first rows after it
    header_row: int
    known: int


def read(file: OpenFile, roles: Roles) -> Table | None:
    if not file.start.startswith(b"PK\x03\x04"):
        return None
    path, wanted = file.source.path, file.source.sheet or None
    try:
        with zipfile.ZipFile(path) as archive:
            gauge = WorkbookGauge(archive)
            members = gauge.sheets()
            workbook = fastexcel.read_excel(path.read_bytes())
            sheet = _chosen(workbook, gauge, _candidates(members, wanted), roles)
        place = f"row {sheet.header_row}"
        warnings = grid.title_warnings(sheet.above, place)
        names = sheet.head[0]
        if headless := grid.is_headless(sheet.head, roles, grid.stated_header(file.source, roles)):
            names = grid.numbered_names(len(names), roles, place, warnings)
            sheet.header_row -= 1
        headers, repeats = grid.header_names(names)
        named = zip(headers, names, strict=True)
        roles.add(header for header, cell in named if cell.strip() and header not in repeats)
        numbers = _exact_numbers(workbook, sheet, headers, roles)
    except _DAMAGE as error:
        raise TableError(f"The workbook is damaged or cut short: {quoted(error, 200)}.") from None
    if wanted is None and len(members) > 1:
        warnings.append(
            f"Read the sheet {quoted(sheet.name)}, of {listed(members)}. Give `sheet` for another."
        )
    batches = grid.data_rows(
        grid.without_repeats(_batches(sheet, headers), repeats, roles), warnings
    )
    return Table(
        "xlsx", None, _restored(batches, numbers, roles, warnings), warnings, header=not headless
    )


def _candidates(members: dict[str, str], wanted: str | None) -> dict[str, str]:
    if wanted is None:
        return dict(islice(members.items(), _SHEETS_TRIED))
    for name, member in members.items():
        if folded(name) == folded(wanted):
            return {name: member}
    raise TableError(f"There is no sheet {quoted(wanted)}. The sheets are {listed(members)}.")


def _chosen(
    workbook: fastexcel.ExcelReader, gauge: WorkbookGauge, members: dict[str, str], roles: Roles
) -> _Sheet:
    """The first sheet with a convincing header; failing that, the likeliest."""
    best = None
    for name, member in members.items():
        gauge.check_sheet(name, member)
        sheet = _load(workbook, name, roles)
        if sheet and (best is None or sheet.known > best.known):
            best = sheet
        if best and best.known > 1:
            break
    if best is None:
        raise TableError("The workbook is empty: it has no header and no rows.")
    return best


def _load(workbook: fastexcel.ExcelReader, name: str, roles: Roles) -> _Sheet | None:
    loaded = workbook.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
    cells, errors = loaded.to_arrow_with_errors()
    columns = _with_errors([column.cast(pa.string()) for column in cells.columns], errors)
    filled = np.zeros(len(cells), dtype=bool)
    for column in columns:
        filled |= column.is_valid().to_numpy(zero_copy_only=False)
    numbers = np.flatnonzero(filled)[: grid.HEAD_ROWS].tolist()
    rows = {number: [column[number].as_py() or "" for column in columns] for number in numbers}
    rows = {number: row for number, row in rows.items() if any(map(str.strip, row))}
    if not rows:
        return None
    head = list(rows.values())
    index, known = grid.find_header(head, roles)
    return _Sheet(name, columns, head[:index], head[index:], list(rows)[index] + 1, known)


def _with_errors(columns: list[pa.Array], errors: fastexcel.CellErrors | None) -> list[pa.Array]:
    """Cells such as #N/A come back empty, which would hide them among the abstentions."""
    mended: dict[int, list[str | None]] = {}
    for error in errors.errors if errors else ():
        row, column = error.position
        kind = re.sub(r".*\((\w+)\).*", r"\1", error.detail)
        if column not in mended:
            mended[column] = columns[column].to_pylist()
        mended[column][row] = _ERRORS.get(kind, f"#{kind.upper()}!")
    return [
        pa.array(mended[index], pa.string()) if index in mended else cells
        for index, cells in enumerate(columns)
    ]


def _batches(sheet: _Sheet, headers: list[str]) -> Iterator[Batch]:
    height, step = len(sheet.columns[0]), 1 + _BATCH_CELLS // len(headers)
    for start in range(sheet.header_row, height, step):
        pieces = (column[start : start + step] for column in sheet.columns)
        rows = np.arange(start, min(start + step, height)) + 1
        yield Batch(dict(zip(headers, pieces, strict=True)), rows, "row")


def _exact_numbers(
    workbook: fastexcel.ExcelReader, sheet: _Sheet, headers: list[str], roles: Roles
) -> dict[str, pa.Array]:
    """As text, numbers come rounded to nine places, so columns that have some are read again."""
    wanted = {*roles.all("features"), *roles.all("metadata"), *roles.all("seconds")}
    numeric = [
        index
        for index, header in enumerate(headers)
        if header in wanted
        and pc.any(pc.match_substring_regex(sheet.columns[index], r"^-?(0|\d+\.\d+)$")).as_py()
    ]
    if not numeric:
        return {}
    again = workbook.load_sheet(sheet.name, header_row=None, skip_rows=0, dtypes="float").to_arrow()
    return {headers[index]: again.column(index) for index in numeric}


def _restored(
    batches: Iterator[Batch], numbers: dict[str, pa.Array], roles: Roles, warnings: list[str]
) -> Generator[Batch]:
    long_ids: list[int] = []
    for batch in batches:
        for header, exact in numbers.items():
            as_text = roles.key_of(header) == "metadata"
            pairs = zip(
                batch.values(header), exact.take(batch.positions - 1).to_pylist(), strict=True
            )
            batch.columns[header] = [_unrounded(text, number, as_text) for text, number in pairs]
        if header := roles.one("id") or roles.one("item") or "":
            ids = filter(None, batch.values(header))
            long_ids += (int(id) for id in ids if 16 < len(id) < 30 and id.isdecimal())
        yield batch
    if long_ids and all(int(float(id)) == id for id in long_ids):
        warnings.append(
            f'Ids such as "{long_ids[0]}" seem to be stored as numbers, of which a spreadsheet '
            "keeps only 15 digits. Store them as text."
        )


def _unrounded(text: str | None, number: float | None, as_text: bool) -> Any:
    if text is None or number is None or not _NUMBER.fullmatch(text):
        return text
    if as_text:
        return text if float(text) == number else repr(number)
    return number
