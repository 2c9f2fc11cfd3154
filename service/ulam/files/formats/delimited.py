"""CSV and TSV.

Arrow parses a block whose quoting and row lengths are regular, quickly and without the GIL. But
it forgives a stray quote by merging rows, so any other block goes to the strict parser of the
standard library, which can also say on which line the trouble is.
"""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import compress, count, islice, zip_longest
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from ulam.files.batch import Batch, Table
from ulam.files.errors import TableError, check_limit, counted, quoted
from ulam.files.escape import FORMULA_START, unescaped
from ulam.files.formats import grid
from ulam.files.formats.decoding import BLOCK, OpenFile, check_row
from ulam.files.labels import folded
from ulam.files.limits import MAX_LINES, MAX_ROW_LENGTH
from ulam.files.roles import ANSWER_DETAILS, Roles

_SEPARATORS = {",": "comma", ";": "semicolon", "\t": "tab", "|": "bar"}
_NO_SEPARATOR = "\x1f"  # for one text a line
_SPACED_NAMES = re.compile(r'"[^"]*"( "[^"]*")+')
_FOR_REVIEW = {"Approve", "Reject"}  # which Mechanical Turk has only in the header
_LOWER_CASE_WORD = re.compile(r"[a-z]{3}")
_OPTIONAL = {"metadata", "gold", "note", *ANSWER_DETAILS} - {"text", "image"}
_EXCEL_HINT = re.compile(r'"?sep=([,;\t|:^~])"?[,;\t ]*(?=[\r\n])', re.IGNORECASE | re.ASCII)
_ESCAPED_CELL = re.compile(rf"'(?<![\w']')'*{FORMULA_START}")
_HEAD_LENGTH = 2**21
_COLUMNS_PER_BLOCK = 256  # wide tables take more text at once, to spread the cost of a column

_Dialect = dict[str, Any]  # the options of csv.reader

csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_ROW_LENGTH))


@dataclass(frozen=True)
class _Shape:
    dialect: _Dialect
    headers: list[str]
    required: int  # A row may leave off the fields after these.
    backslashes: bool  # R writes a quote inside a cell as \".


def read(file: OpenFile, roles: Roles) -> Table:
    file.rewind()
    text = file.read(_HEAD_LENGTH)
    hint = _EXCEL_HINT.match(text)
    start = hint.end() if hint else 0
    written = io.StringIO(text[start:], newline="").readlines()
    dialect: _Dialect = {"delimiter": hint[1] if hint else _separator(written, roles)}
    backslashes = _settle_quoting(file, dialect, written[0] if written else "")
    lines = [line.replace('\\"', '""') for line in written] if backslashes else written
    head = _head(lines, dialect)
    index, _ = grid.find_header(list(head.values()), roles)
    line = list(head)[index]
    if {cell[0] for cell in head[line][1:] if cell} == {" "}:
        dialect["skipinitialspace"] = True
        head[line] = _head(lines, dialect)[line]
    rows, names = list(head.values()), list(map(unescaped, head[line]))
    if start + sum(map(len, written[:line])) == _HEAD_LENGTH or "\0" in "".join(names):
        raise TableError(
            "The file is not a table in text: it does not start with a header. If it is UTF-16 "
            "with no byte-order mark, give utf-16-le as its `encoding`."
        )
    file.warnings += grid.title_warnings(rows[:index], f"line {line}")
    if grid.is_headless(rows[index:], roles):
        names = grid.numbered_names(len(names), f"line {line}", file.warnings)
        line = [0, *head][index]
    elif _has_row_names(names, rows[index + 1 :], lines[line - 1 :], dialect["delimiter"], roles):
        names.insert(0, "")
        if not any(row[-1].strip() for row in rows[index + 1 :]):
            file.warnings.append(
                "Each row has a field more than the header, and the first was read as R's row "
                "name. If the extra one is a spare separator at the end, remove it."
            )
    headers, repeats = grid.header_names(names)
    shape = _Shape(dialect, headers, _required(headers, rows[index + 1 :], roles), backslashes)
    file.rewind()
    file.read(start + sum(map(len, written[:line])))
    batches = grid.without_repeats(_batches(file, line + 1, shape), repeats, roles)
    return Table(
        "tsv" if dialect["delimiter"] == "\t" else "csv",
        file.encoding,
        grid.data_rows(batches, file.warnings),
        file.warnings,
        decimal_comma_likely=dialect["delimiter"] == ";",
    )


def _required(headers: list[str], rows: list[list[str]], roles: Roles) -> int:
    """How many fields a row must have. Answers may keep their labels under any header."""
    needed = [roles.key_of(h) not in _OPTIONAL or folded(h) == "id" for h in headers]
    if not any(needed) and "item" in roles.keys:
        columns = zip_longest(*rows, fillvalue="")
        needed = [roles.holds_classes(list(cells)) for cells in islice(columns, len(headers))]
    every = len(headers) - len(_FOR_REVIEW & {*headers[-2:]})
    return max(compress(count(1), needed), default=every)


def _separator(lines: list[str], roles: Roles) -> str:
    heads = {one: list(_head(lines, {"delimiter": one}).values()) for one in _SEPARATORS}
    words = next(line for line in lines if line.strip()).split()
    if (
        _SPACED_NAMES.fullmatch(" ".join(words))
        or 2 * sum(map(roles.knows, words)) > len(words) > 1
    ):
        heads[" "] = list(_head(lines, {"delimiter": " "}).values())
    best = max(heads, key=lambda separator: _merit(heads[separator], roles))
    return _NO_SEPARATOR if best != "\t" and _is_prose(heads[best], roles) else best


def _is_prose(rows: list[list[str]], roles: Roles) -> bool:
    """One text a line: most lines have no separator, or it is punctuation, with a space after."""
    is_wordy = not roles.mapped and any(len(cell.split()) > 2 for cell in rows[0])
    if grid.find_header(rows, roles)[1] or not (grid.is_headless(rows, roles) or is_wordy):
        return False
    after = [cell for row in rows for cell in row[1:]]
    if all(cell[:1] in " " for cell in after):
        are_labels = len(set(after)) < len(after) or any(map(roles.is_class, after))
        return len(set(map(len, rows))) > 1 or not are_labels
    return 2 * sum(len(row) == 1 for row in rows) > len(rows)


def _settle_quoting(file: OpenFile, dialect: _Dialect, first: str) -> bool:
    """Switch quoting off if the file has none, and return whether backslashes escape quotes."""

    def all_regular(backslashes: bool) -> bool:
        file.rewind()
        return all(_regular(block, separator) for block in _blocks(file, BLOCK, backslashes))

    separator, quotes_names = dialect["delimiter"], first.startswith('"')
    may_be_bare = separator in ("\t", _NO_SEPARATOR)
    if not (may_be_bare or quotes_names) or all_regular(backslashes=False):
        return False
    if quotes_names and all_regular(backslashes=True):
        return True
    if may_be_bare:
        # Many programs write tab-separated text with no quoting; one stray quote gives them away.
        dialect["quoting"] = csv.QUOTE_NONE
        file.warnings.append("Quotation marks do not enclose cells here, so all are kept as text.")
    return False


def _has_row_names(
    names: list[str], rows: list[list[str]], lines: list[str], sep: str, roles: Roles
) -> bool:
    """R gives its row names no header. A separator in every text would look much the same."""
    if {len(row) for row in rows} != {len(names) + 1}:
        return False
    if not any(row[-1].strip() for row in rows) and not _is_shifted(names, rows, roles):
        return False  # each row ends in a separator
    firsts = [row[0] for row in rows]
    if len(set(firsts)) < len(rows):
        return False
    # Moved one to the right, ids or texts that look like the labels show a field too many.
    labels = {row[-1] for row in rows}
    for at, name in enumerate(names[:-1], 1):
        cells = {row[at] for row in rows}
        has_words = folded(name) in ("id", "item", "text") and not all(map(str.isdecimal, cells))
        if has_words and (cells <= labels or roles.holds_classes(list(cells))):
            return False
    if lines[0].startswith('"') and lines[1].startswith('"'):
        # R quotes all text or none, so words outside quotes show a cell that was split.
        return not _LOWER_CASE_WORD.search(re.sub(r'"[^"]*("|$)', "", lines[1]))
    if sep not in "\t ":
        return False
    # With no quotes to go by, the ids must come second, or else the rows have none.
    if "id" in map(folded, names[:1]):
        return all(map(str.isdecimal, firsts)) and not any(" " in row[1] for row in rows)
    return sep == "\t" or all(map(str.isdecimal, firsts))


def _is_shifted(names: list[str], rows: list[list[str]], roles: Roles) -> bool:
    """Whether an optional last column is empty, and texts or labels stand one to the right."""

    def fits(name: str, at: int) -> bool:
        cells = [row[at] for row in rows]
        if folded(name) == "text":
            return any(" " in cell or not cell.isascii() for cell in cells)
        return roles.key_of(name) in ("label", "hypotheses") and roles.holds_classes(cells)

    gain = sum(fits(name, at + 1) - fits(name, at) for at, name in enumerate(names))
    return gain > 0 and roles.key_of(names[-1]) in _OPTIONAL


def _head(lines: list[str], dialect: _Dialect) -> dict[int, list[str]]:
    """The first rows that are not empty, by their last lines."""
    reader = csv.reader(lines, **dialect)
    rows = ((reader.line_num, row) for row in reader if any(map(str.strip, row)))
    if head := dict(islice(rows, grid.HEAD_ROWS)):
        return head
    raise TableError("The file is empty: it has no header and no rows.")


def _merit(rows: list[list[str]], roles: Roles) -> tuple[int, bool, float, int]:
    """How convincing a header a separator gives. Sniffers are misled by titles and by prose."""
    index, known = grid.find_header(rows, roles)
    width = len(rows[index])
    return known, width > 1, sum(len(row) == width for row in rows[index:]) / len(rows), width


def _blocks(file: OpenFile, size: int, backslashes: bool) -> Iterator[str]:
    """Whole lines, with more of them while a quote is open."""

    def to_end_of_line(start: str = "") -> str:
        text = start + file.read(2 * MAX_ROW_LENGTH, one_line=True)
        return text.replace('\\"', '""') if backslashes else text

    while lines := [to_end_of_line(file.read(size))]:
        quotes, end = lines[0].count('"') if '"' in lines[0] else 0, file.binary.tell() + size
        while quotes % 2 and lines[-1] and file.binary.tell() < end + MAX_ROW_LENGTH:
            lines.append(to_end_of_line())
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


def _batches(file: OpenFile, line: int, shape: _Shape) -> Iterator[Batch]:
    escapes, short = 0, list[int]()
    size = BLOCK * min(4, 1 + len(shape.headers) // _COLUMNS_PER_BLOCK)
    for block in _blocks(file, size, shape.backslashes):
        batch, line = _by_arrow(block, line, shape) or _strictly(file, block, line, shape, short)
        if "'" in block and _ESCAPED_CELL.search(block):
            escapes += _unescape(batch)
        check_limit(line, MAX_LINES, "lines")
        yield batch
    if short:
        file.warnings.append(
            f"Optional fields are left off the end of {counted(len(short), 'row')}, the first at "
            f"line {short[0]}. They were read as empty."
        )
    if escapes:
        file.warnings.append(
            f"Removed from {counted(escapes, 'cell')}: the apostrophe that keeps a spreadsheet "
            "from running text as a formula, as in '=1+1."
        )


def _by_arrow(block: str, line: int, shape: _Shape) -> tuple[Batch, int] | None:
    """The block's rows and the next line's number, unless something needs a closer look."""
    dialect, headers = shape.dialect, shape.headers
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
    file: OpenFile, block: str, line: int, shape: _Shape, short: list[int]
) -> tuple[Batch, int]:
    """`short` gains the lines of the rows that end early."""
    dialect, headers = shape.dialect, shape.headers
    lines = io.StringIO(block, newline="").readlines()
    rows, done = {}, 0
    cut_in_text: tuple[int, list[str]] | None = None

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
                if len(row) < shape.required or any(map(str.strip, row[len(headers) :])):
                    raise _ragged(line + done, row, headers, dialect["delimiter"])
                # Two short rows that make one whole are a text with a line break and no quotes.
                if (
                    cut_in_text
                    and len(cut_in_text[1]) + len(row) == len(headers) + 1
                    and " " in row[0]
                ):
                    raise _ragged(*cut_in_text, headers, dialect["delimiter"])
                cut_in_text = None
                if len(row) < len(headers):
                    if folded(headers[len(row) - 1]) == "text":
                        cut_in_text = line + done, row
                    short.append(line + done)
                rows[line + done] = row + [""] * (len(headers) - len(row))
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
    found = 0
    for header in batch.columns:
        cells = batch.text(header)
        if pc.any(pc.starts_with(cells, "'")).as_py():
            escaped = pc.match_substring_regex(cells, f"^'+{FORMULA_START}")
            batch.columns[header] = pc.if_else(escaped, pc.utf8_slice_codeunits(cells, 1), cells)
            found += escaped.true_count
    return found
