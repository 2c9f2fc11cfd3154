"""CSV and TSV.

Arrow parses a block whose quoting and row lengths are regular, quickly and without the GIL. But
it forgives a stray quote by merging rows, so any other block goes to the strict parser of the
standard library, which can also say on which line the trouble is.
"""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from ulam.files.batch import Batch, Table
from ulam.files.errors import TableError, check_limit, counted, quoted
from ulam.files.escape import FORMULA_START, unescaped
from ulam.files.formats.decoding import BLOCK, OpenFile, check_row
from ulam.files.formats.grid import HEAD_ROWS, data_rows, find_header, header_names, title_warnings
from ulam.files.limits import MAX_LINES, MAX_ROW_LENGTH
from ulam.files.roles import Roles

_SEPARATORS = {",": "comma", ";": "semicolon", "\t": "tab", "|": "bar"}
_EXCEL_HINT = re.compile(r'"?sep=([,;\t|:^~])"?[,;\t ]*(?=[\r\n])', re.IGNORECASE | re.ASCII)
_ESCAPED_CELL = re.compile(rf"'(?<![\w']')'*{FORMULA_START}")
_HEAD_LENGTH = 2**21
_COLUMNS_PER_BLOCK = 256  # wide tables take more text at once, to spread the cost of a column

_Dialect = dict[str, Any]  # the options of csv.reader

csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_ROW_LENGTH))


def read(file: OpenFile, roles: Roles) -> Table:
    file.rewind()
    text = file.read(_HEAD_LENGTH)
    hint = _EXCEL_HINT.match(text)
    lines = io.StringIO(text[hint.end() if hint else 0 :], newline="").readlines()
    dialects: list[_Dialect] = [
        {"delimiter": separator} for separator in (hint[1] if hint else _SEPARATORS)
    ]
    dialect = max(dialects, key=lambda dialect: _merit(_head(lines, dialect), roles))
    file.rewind()
    if dialect["delimiter"] == "\t" and not all(_regular(b, "\t") for b in _blocks(file, BLOCK)):
        # Many programs write tab-separated text with no quoting; one stray quote gives them away.
        dialect["quoting"] = csv.QUOTE_NONE
        file.warnings.append("Quotation marks do not enclose cells here, so all are kept as text.")
    head = _head(lines, dialect)
    index, _ = find_header(list(head.values()), roles)
    line = list(head)[index]
    if {cell[0] for cell in head[line][1:] if cell} == {" "}:
        dialect["skipinitialspace"] = True
        head[line] = _head(lines, dialect)[line]
    length = sum(map(len, lines[:line])) + (hint.end() if hint else 0)
    if length == _HEAD_LENGTH or "\0" in "".join(head[line]):
        raise TableError(
            "The file is not a table in text: it does not start with a header. If it is UTF-16 "
            "with no byte-order mark, give utf-16-le as its `encoding`."
        )
    headers = header_names(list(map(unescaped, head[line])), f"line {line}")
    file.warnings += title_warnings(list(head.values())[:index], f"line {line}")
    file.rewind()
    file.read(length)
    return Table(
        "tsv" if dialect["delimiter"] == "\t" else "csv",
        file.encoding,
        data_rows(_batches(file, line + 1, dialect, headers), file.warnings),
        file.warnings,
        decimal_comma_likely=dialect["delimiter"] == ";",
    )


def _head(lines: list[str], dialect: _Dialect) -> dict[int, list[str]]:
    """The first rows that are not empty, by their last lines."""
    reader = csv.reader(lines, **dialect)
    rows = ((reader.line_num, row) for row in reader if any(map(str.strip, row)))
    if head := dict(islice(rows, HEAD_ROWS)):
        return head
    raise TableError("The file is empty: it has no header and no rows.")


def _merit(head: dict[int, list[str]], roles: Roles) -> tuple[int, bool, float, int]:
    """How convincing a header a separator gives. Sniffers are misled by titles and by prose."""
    rows = list(head.values())
    index, known = find_header(rows, roles)
    width = len(rows[index])
    return known, width > 1, sum(len(row) == width for row in rows[index:]) / len(rows), width


def _blocks(file: OpenFile, size: int) -> Iterator[str]:
    """Whole lines, with more of them while a quote is open."""
    while lines := [file.read(size) + file.read(2 * MAX_ROW_LENGTH, one_line=True)]:
        quotes, end = lines[0].count('"') if '"' in lines[0] else 0, file.binary.tell() + size
        while quotes % 2 and lines[-1] and file.binary.tell() < end + MAX_ROW_LENGTH:
            lines.append(file.read(2 * MAX_ROW_LENGTH, one_line=True))
            quotes += lines[-1].count('"')
        if not lines[0]:
            return
        yield "".join(lines)


def _regular(block: str, separator: str) -> bool:
    """Whether every quote opens a cell, closes one or is doubled."""
    edge = rf"[\x{ord(separator):02x}\r\n]"
    rows = rf'^(([^"]*{edge})?("[^"]*")+({edge}|$))*[^"]*$'
    if '"' not in block:
        return True
    return bool(pc.match_substring_regex(pa.scalar(block.encode(errors="replace")), rows).as_py())


def _batches(file: OpenFile, line: int, dialect: _Dialect, headers: list[str]) -> Iterator[Batch]:
    escapes = 0
    for block in _blocks(file, BLOCK * min(4, 1 + len(headers) // _COLUMNS_PER_BLOCK)):
        batch, line = _by_arrow(block, line, dialect, headers) or _strictly(
            file, block, line, dialect, headers
        )
        if "'" in block and _ESCAPED_CELL.search(block):
            escapes += _unescape(batch)
        check_limit(line, MAX_LINES, "lines")
        yield batch
    if escapes:
        file.warnings.append(
            f"Removed from {counted(escapes, 'cell')}: the apostrophe that keeps a spreadsheet "
            "from running text as a formula, as in '=1+1."
        )


def _by_arrow(
    block: str, line: int, dialect: _Dialect, headers: list[str]
) -> tuple[Batch, int] | None:
    """The block's rows and the next line's number, unless something needs a closer look."""
    quoting, separator = "quoting" not in dialect, dialect["delimiter"]
    if "skipinitialspace" in dialect or block[0] == "\ufeff" or len(block) > 2 * MAX_ROW_LENGTH:
        return None
    if quoting and not _regular(block, separator):
        return None
    try:
        data = block.encode()
        table = arrow_csv.read_csv(
            pa.BufferReader(data),
            arrow_csv.ReadOptions(column_names=headers, block_size=len(data), use_threads=False),
            arrow_csv.ParseOptions(
                delimiter=separator,
                quote_char=quoting and '"',
                newlines_in_values=True,
                ignore_empty_lines=False,
            ),
            arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(headers, pa.string()), check_utf8=False
            ),
        )
    except (pa.ArrowInvalid, UnicodeError):
        return None
    columns = {header: table[header].chunk(0) for header in headers}
    heights, lines = np.ones(len(table), np.int64), data.count(b"\n", 0, -1) + 1
    for cells in columns.values():
        if heights.sum() < lines:
            heights += pc.count_substring(cells, "\n").to_numpy()
    return Batch(columns, line + heights.cumsum() - heights, "line"), line + int(heights.sum())


def _strictly(
    file: OpenFile, block: str, line: int, dialect: _Dialect, headers: list[str]
) -> tuple[Batch, int]:
    lines = io.StringIO(block, newline="").readlines()
    rows, done = {}, 0

    def and_beyond() -> Iterable[str]:
        """A bare quote, as in 5" nail, can make a block end inside a quoted cell."""
        yield from lines
        length = sum(map(len, lines[done:]))
        while more := file.read(MAX_ROW_LENGTH, one_line=True):
            check_row(length := length + len(more), line + done)
            yield more
        check_row(length, line + done)

    reader = csv.reader(and_beyond(), strict=True, **dialect)
    try:
        while done < len(lines):
            check_row(len(lines[done]), line + done)
            if any(map(str.strip, row := next(reader))):
                if len(row) < len(headers) or any(map(str.strip, row[len(headers) :])):
                    raise _ragged(line + done, row, headers, dialect["delimiter"])
                rows[line + done] = row
            done = reader.line_num
    except csv.Error:
        raise TableError(
            f"At line {line + done}: a quoted cell is not closed properly in "
            f"{quoted(lines[done].strip())}. Quotes must enclose the whole cell, and a quote "
            'inside one is written twice ("").'
        ) from None
    columns = {name: [row[at] for row in rows.values()] for at, name in enumerate(headers)}
    batch = Batch(dict(columns), np.array(list(rows), np.int64), "line")
    batch.columns = {name: batch.text(name) for name in headers}
    return batch, line + done


def _ragged(line: int, row: list[str], headers: list[str], separator: str) -> TableError:
    if len(row) < len(headers):
        advice = f"It ends at {quoted(row[-1])}, before column {quoted(headers[len(row)])}."
    else:
        name = _SEPARATORS.get(separator, quoted(separator))
        extra = next(cell for cell in row[len(headers) :] if cell.strip())
        advice = (
            f"{quoted(extra)} comes after the last column, {quoted(headers[-1])}. "
            f"Put quotes around any cell that holds a {name}."
        )
    return TableError(
        f"At line {line}: the row has {counted(len(row), 'field')} where the header has "
        f"{len(headers)}. {advice}"
    )


def _unescape(batch: Batch) -> int:
    """Undo the formula escape, and return how many cells had it."""
    count = 0
    for header in batch.columns:
        cells = batch.text(header)
        if pc.any(pc.starts_with(cells, "'")).as_py():
            escaped = pc.match_substring_regex(cells, f"^'+{FORMULA_START}")
            batch.columns[header] = pc.if_else(escaped, pc.utf8_slice_codeunits(cells, 1), cells)
            count += escaped.true_count
    return count
