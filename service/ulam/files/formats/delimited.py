"""CSV and TSV, by the standard library's strict parser. Arrow's merges rows at a stray quote."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import chain, compress, count, islice, zip_longest

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ulam.files.batch import Batch, Table
from ulam.files.errors import TableError, check_limit, quoted
from ulam.files.escape import FORMULA_START, unescaped
from ulam.files.formats import dialect as dialects
from ulam.files.formats import grid
from ulam.files.formats.decoding import OpenFile, check_row
from ulam.files.formats.dialect import SEPARATORS, Dialect, first_rows, without_backslashes
from ulam.files.labels import folded
from ulam.files.limits import MAX_LINES, MAX_ROW_LENGTH
from ulam.files.roles import Roles
from ulam.wording import counted

_FOR_REVIEW = {"Approve", "Reject"}  # which Mechanical Turk has only in the header
_EXCEL_HINT = re.compile(r'"?sep=([,;\t|:^~])"?[,;\t ]*(?=[\r\n])', re.IGNORECASE | re.ASCII)
_HEAD_LENGTH = 2**21
_BATCH_CHARACTERS = 2**21

_Row = tuple[int, list[str]]  # with its first line

csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_ROW_LENGTH))


def read(file: OpenFile, roles: Roles) -> Table:
    hint = _EXCEL_HINT.match(file.head)
    lines = _lines(file.head[hint.end() if hint else 0 : _HEAD_LENGTH])
    stated = False if _is_plain_text(file, lines, roles) else grid.stated_header(file.source, roles)
    separator = hint[1] if hint else dialects.separator(lines, roles, headless=stated is False)
    dialect: Dialect = {"delimiter": separator}
    blocks = file.blocks()
    if dialects.settle_quoting(file, dialect):
        lines, blocks = list(map(without_backslashes, lines)), map(without_backslashes, blocks)
    head = first_rows(lines, dialect)
    index, _ = grid.find_header(list(head.values()), roles)
    line = list(head)[index]
    if {cell[0] for cell in head[line][1:] if cell} == {" "}:
        dialect["skipinitialspace"] = True
        head[line] = first_rows(lines, dialect)[line]
    rows, names = list(head.values()), list(map(unescaped, head[line]))
    if (len(file.head) > _HEAD_LENGTH and line == len(lines)) or "\0" in "".join(names):
        raise TableError(
            "The file is not a table in text: it does not start with a header. If it is UTF-16 "
            "with no byte-order mark, give utf-16-le as its `encoding`. Save UTF-32 as UTF-8."
        )
    file.warnings += grid.title_warnings(rows[:index], f"line {line}")
    data = rows[index + 1 :]
    if headless := grid.is_headless(rows[index:], roles, stated):
        names = grid.numbered_names(len(names), roles, f"line {line}", file.warnings)
        line = [0, *head][index]
    elif dialects.has_row_names(names, data, lines[line - 1 :], separator, roles):
        names.insert(0, "")
        if not any(row[-1].strip() for row in data):
            file.warnings.append(
                "Each row has a field more than the header, and the first was read as R's row "
                "name. If the extra one is a spare separator at the end, remove it."
            )
    headers, repeats = grid.header_names(names)
    parser = _Parser(headers, _required(headers, data, roles), dialect, file.warnings)
    batches = parser.batches(islice(chain.from_iterable(map(_lines, blocks)), line, None), line)
    return Table(
        "tsv" if separator == "\t" else "csv",
        file.encoding,
        grid.data_rows(grid.without_repeats(batches, repeats, roles), file.warnings),
        file.warnings,
        decimal_comma_likely=separator == ";",
        header=not headless,
    )


def _lines(text: str) -> list[str]:
    return io.StringIO(text, newline="").readlines()


def _is_plain_text(file: OpenFile, lines: list[str], roles: Roles) -> bool:
    """A .txt file is one text a line, unless it has tabs or starts with a header that is known."""
    if not file.source.name.lower().endswith(".txt") or file.source.header or roles.mapped:
        return False
    cells = re.split("[,;|]", lines[0].replace('"', ",")) if lines else []
    return "\t" not in "".join(lines[: grid.HEAD_ROWS]) and not any(map(roles.knows, cells))


def _required(headers: list[str], rows: list[list[str]], roles: Roles) -> int:
    """How many fields a row must have. Answers may keep their labels under any header."""
    needed = [not roles.is_optional(header) for header in headers]
    if not any(needed) and "item" in roles.keys:
        columns = zip_longest(*rows, fillvalue="")
        needed = [roles.holds_classes(list(cells)) for cells in islice(columns, len(headers))]
    every = len(headers) - len(_FOR_REVIEW & {*headers[-2:]})
    return max(compress(count(1), needed), default=every)


class _Parser:
    def __init__(
        self, headers: list[str], required: int, dialect: Dialect, warnings: list[str]
    ) -> None:
        self._headers, self._required, self._dialect = headers, required, dialect
        self._warnings = warnings
        self._short: list[int] = []  # the lines of the rows that end early
        self._cut_in_text: _Row | None = None
        self._escapes = 0

    def batches(self, lines: Iterator[str], above: int) -> Iterator[Batch]:
        """`above` is how many lines came before these."""
        cells: list[str] = []
        positions: list[int] = []
        size = 0
        for line, row, length in self._rows(lines, above):
            cells += row
            positions.append(line)
            if (size := size + length) > _BATCH_CHARACTERS:
                yield self._batch(cells, positions)
                cells, positions, size = [], [], 0
        if positions:
            yield self._batch(cells, positions)
        if self._short:
            self._warnings.append(
                f"Optional fields are left off the end of {counted(len(self._short), 'row')}, the "
                f"first at line {self._short[0]}. They were read as empty."
            )
        if self._escapes:
            self._warnings.append(
                f"Removed from {counted(self._escapes, 'cell')}: the apostrophe that keeps a "
                "spreadsheet from running text as a formula, as in '=1+1."
            )

    def _rows(self, lines: Iterator[str], above: int) -> Iterator[tuple[int, list[str], int]]:
        """Each row's first line, a cell for each header, and a measure of its size."""
        width, line = len(self._headers), above + 1
        opening, length = "", 0

        def measured() -> Iterator[str]:
            nonlocal opening, length
            for text in lines:
                opening, length = opening if length else text, length + len(text)
                check_row(length, line)
                yield text

        reader = csv.reader(measured(), strict=True, **self._dialect)
        try:
            for row in reader:
                if len(row) == width:
                    self._cut_in_text = None
                    yield line, row, length
                elif any(map(str.strip, row)):
                    yield line, self._fitted(line, row), length + width
                line, length = above + reader.line_num + 1, 0
                check_limit(line, MAX_LINES, "lines")
        except csv.Error:
            raise TableError(
                f"At line {line}: a quoted cell is not closed properly in "
                f"{quoted(opening.strip())}. Quotes must enclose the whole cell, and a quote "
                'inside one is written twice ("").'
            ) from None

    def _fitted(self, line: int, row: list[str]) -> list[str]:
        width, before = len(self._headers), self._cut_in_text
        if len(row) < self._required or any(map(str.strip, row[width:])):
            raise self._ragged(line, row)
        # Two short rows that make one whole are a text with a line break and no quotes.
        if before and len(before[1]) + len(row) == width + 1 and " " in row[0]:
            raise self._ragged(*before)
        ends_in_text = len(row) < width and folded(self._headers[len(row) - 1]) == "text"
        self._cut_in_text = (line, row) if ends_in_text else None
        if len(row) < width and not _FOR_REVIEW.issuperset(self._headers[len(row) :]):
            self._short.append(line)
        return (row + [""] * (width - len(row)))[:width]

    def _ragged(self, line: int, row: list[str]) -> TableError:
        headers, separator = self._headers, self._dialect["delimiter"]
        if len(row) < len(headers):
            advice = f"It ends at {quoted(row[-1])}, before column {quoted(headers[len(row)])}."
        else:
            extra = next(cell for cell in row[len(headers) :] if cell.strip())
            advice = (
                f"{quoted(extra)} comes after the last column, {quoted(headers[-1])}. "
                f"Put quotes around any cell that holds a {SEPARATORS.get(separator, 'separator')}."
            )
        if len(headers) < 3:
            advice += " If each line is one text, set `header` to false."
        return TableError(
            f"At line {line}: the row has {counted(len(row), 'field')} where the header has "
            f"{len(headers)}. {advice}"
        )

    def _batch(self, cells: list[str], positions: list[int]) -> Batch:
        """The cells come row by row, and go to Arrow at once, which is the quick way."""
        width, batch = len(self._headers), Batch({}, np.array(positions, np.int64), "line")
        try:
            every = pa.array(cells, pa.string())
        except UnicodeError:  # which only such encodings as UTF-7 allow
            raise batch.error(0, None, "from here on, the text is not valid Unicode.") from None
        if pc.any(pc.starts_with(every, "'")).as_py():
            escaped = pc.match_substring_regex(every, f"^'+{FORMULA_START}")
            every = pc.if_else(escaped, pc.utf8_slice_codeunits(every, 1), every)
            self._escapes += escaped.true_count
        by_column = every.take(np.arange(len(every)).reshape(-1, width).T.ravel())
        for index, header in enumerate(self._headers):
            batch.columns[header] = by_column.slice(index * len(batch), len(batch))
        return batch
