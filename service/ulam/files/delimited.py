"""CSV and TSV.

Arrow parses a block whose quoting and row lengths are regular, quickly and without the GIL. But
it forgives a stray quote by merging rows, so any other block goes to the strict parser of the
standard library, which can also say on which line the trouble is.
"""

import csv
import re
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from ulam.files.batch import Batch, Table
from ulam.files.decoding import TextStream
from ulam.files.dialect import SEPARATORS, Dialect, read_head, regular_quotes, split_lines
from ulam.files.errors import TableError, check_limit, counted, quoted
from ulam.files.escape import FORMULA_START, unescaped
from ulam.files.grid import data_rows, header_names, title_warnings
from ulam.files.limits import MAX_LINES
from ulam.files.roles import Roles

_ESCAPED_CELL = re.compile(rf"'(?<![\w']')'*{FORMULA_START}")
_COLUMNS_PER_BLOCK = 256  # wide tables take more text at once, to spread the cost of a column


def read_delimited(stream: TextStream, roles: Roles) -> Table:
    head = read_head(stream, roles)
    place = f"line {head.line}"
    headers = header_names([unescaped(cell) for cell in head.header], place)
    stream.consume(head.length, head.line)
    warnings = stream.warnings + title_warnings(head.above, place)
    separator = head.dialect.separator
    return Table(
        "tsv" if separator == "\t" else "csv",
        stream.encoding,
        data_rows(_batches(stream, head.dialect, headers, warnings), warnings),
        warnings,
        decimal_comma_likely=separator == ";",
    )


def _batches(
    stream: TextStream, dialect: Dialect, headers: list[str], warnings: list[str]
) -> Iterator[Batch]:
    escapes = 0
    while True:
        if stream.ended and not stream.buffer.endswith("\n"):
            stream.buffer += "\n"
        may_have_escapes = _ESCAPED_CELL.search(stream.buffer)
        batch = _regular_block(stream, dialect, headers)
        if batch is None:
            batch = _irregular_block(stream, dialect, headers)
        if may_have_escapes:
            escapes += _unescape(batch)
        check_limit(stream.line, MAX_LINES, "lines")
        yield batch
        if stream.ended:
            break
        stream.fill(min(4, 1 + len(headers) // _COLUMNS_PER_BLOCK))
    if escapes:
        warnings.append(
            f"Removed from {counted(escapes, 'cell')}: the apostrophe that keeps a spreadsheet "
            "from running text as a formula, as in '=1+1."
        )


def _regular_block(stream: TextStream, dialect: Dialect, headers: list[str]) -> Batch | None:
    """Consume the buffer's whole rows, unless something in them needs a closer look."""
    if dialect.spaced or stream.buffer.startswith("\ufeff"):
        return None
    try:
        block = stream.buffer.encode()
    except UnicodeEncodeError:
        return None
    data = np.frombuffer(block, np.uint8)
    quotes = np.flatnonzero(data == ord('"')) if dialect.quoting else np.empty(0, np.intp)
    breaks = np.flatnonzero(data == ord("\n"))
    last_lines = np.flatnonzero(np.searchsorted(quotes, breaks) % 2 == 0)
    if not len(last_lines) or not regular_quotes(data, quotes, dialect.separator):
        return None
    ends = breaks[last_lines]
    end = int(ends[-1]) + 1
    if stream.ended and end < len(block):
        return None
    lengths = np.diff(ends, prepend=-1) - 1 - (data[ends - 1] == ord("\r"))
    first_lines = np.concatenate([[0], last_lines[:-1] + 1])[lengths > 0]
    table = _parse(pa.py_buffer(block)[:end], dialect, headers)
    if table is None or len(table) != len(first_lines):
        return None
    columns = {
        name: cells.chunk(0) if cells.num_chunks == 1 else cells.combine_chunks()
        for name, cells in zip(headers, table.columns, strict=True)
    }
    batch = Batch(columns, stream.line + first_lines, "line")
    stream.consume(len(stream.buffer) - len(block[end:].decode()), int(last_lines[-1]) + 1)
    return batch


def _parse(block: pa.Buffer, dialect: Dialect, headers: list[str]) -> pa.Table | None:
    names = [str(index) for index in range(len(headers))]
    try:
        return arrow_csv.read_csv(
            pa.BufferReader(block),
            arrow_csv.ReadOptions(column_names=names, block_size=len(block), use_threads=False),
            arrow_csv.ParseOptions(
                delimiter=dialect.separator,
                quote_char='"' if dialect.quoting else False,
                newlines_in_values=True,
            ),
            arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()), check_utf8=False
            ),
        )
    except pa.ArrowInvalid:
        return None


def _irregular_block(stream: TextStream, dialect: Dialect, headers: list[str]) -> Batch:
    lines = split_lines(stream.buffer)
    if not stream.ended:
        del lines[-1:]  # The next block may continue it.
    rows, positions, done = [], [], 0
    try:
        for row, end in dialect.rows(lines):
            if any(map(str.strip, row)):
                if len(row) < len(headers) or any(map(str.strip, row[len(headers) :])):
                    raise _ragged(stream.line + done, row, headers, dialect)
                rows.append(row)
                positions.append(stream.line + done)
            done = end
    except csv.Error as error:
        if stream.ended or "end of data" not in str(error):
            raise TableError(
                f"At line {stream.line + done}: a quoted cell is not closed properly in "
                f"{quoted(lines[done].strip())}. Quotes must enclose the whole cell, and a quote "
                'inside one is written twice ("").'
            ) from None
    stream.consume(sum(map(len, lines[:done])), done)
    cells = zip(*rows, strict=False) if rows else [()] * len(headers)
    columns = {name: list(column) for name, column in zip(headers, cells, strict=False)}
    batch = Batch(columns, np.array(positions, np.int64), "line")
    batch.columns = {name: batch.text(name) for name in headers}
    return batch


def _ragged(line: int, row: list[str], headers: list[str], dialect: Dialect) -> TableError:
    if len(row) < len(headers):
        advice = f"It ends at {quoted(row[-1])}, before column {quoted(headers[len(row)])}."
    else:
        separator = SEPARATORS.get(dialect.separator, quoted(dialect.separator))
        extra = next(cell for cell in row[len(headers) :] if cell.strip())
        advice = (
            f"{quoted(extra)} comes after the last column, {quoted(headers[-1])}. "
            f"Put quotes around any cell that holds a {separator}."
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
