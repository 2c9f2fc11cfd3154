"""How a delimited file is written: its separator, its quoting and where its header is."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from ulam.files.decoding import TextStream
from ulam.files.errors import TableError
from ulam.files.grid import HEAD_ROWS, find_header
from ulam.files.limits import MAX_ROW_LENGTH
from ulam.files.roles import Roles

SEPARATORS = {",": "comma", ";": "semicolon", "\t": "tab", "|": "bar"}

_EXCEL_HINT = re.compile(r'"?sep=([,;\t|:^~])"?[,;\t ]*(\r\n|\r|\n)', re.IGNORECASE | re.ASCII)
_HEAD_LENGTH = 2**21

csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_ROW_LENGTH))


@dataclass(frozen=True)
class Dialect:
    separator: str
    spaced: bool = False  # a space follows each separator
    quoting: bool = True

    def rows(self, lines: list[str], strict: bool = True) -> Iterator[tuple[list[str], int]]:
        """Each row, with the number of lines read by its end."""
        reader = csv.reader(
            lines,
            delimiter=self.separator,
            skipinitialspace=self.spaced,
            quoting=csv.QUOTE_MINIMAL if self.quoting else csv.QUOTE_NONE,
            strict=strict,
        )
        return ((row, reader.line_num) for row in reader)


@dataclass(frozen=True)
class Head:
    dialect: Dialect
    above: list[list[str]]
    header: list[str]
    line: int  # the header's last
    length: int  # in characters, to the end of that line
    merit: tuple[int, bool, float, int]


def split_lines(text: str) -> list[str]:
    return io.StringIO(text, newline="").readlines()


def read_head(stream: TextStream, roles: Roles) -> Head:
    """Try each separator, and keep the one that gives the most convincing header."""
    text = stream.buffer[:_HEAD_LENGTH]
    lines = split_lines(text)
    hint = _EXCEL_HINT.match(text)
    if hint:
        lines[0] = " " * len(lines[0])
        separators = [hint[1]]
    else:
        separators = list(SEPARATORS)
    heads = [_head(Dialect(separator), lines, roles) for separator in separators]
    if None in heads:
        raise TableError("The file is empty: it has no header and no rows.")
    head = max(filter(None, heads), key=lambda head: head.merit)
    if head.length == _HEAD_LENGTH:
        raise TableError("The file does not start with a header: its first row has no end.")
    if any("\0" in cell for cell in head.header):
        raise TableError(
            "The file is not a table in text. If it is UTF-16 with no byte-order mark, "
            "give utf-16-le as its `encoding`."
        )
    if head.dialect.separator == "\t" and not _quotes_are_regular(stream):
        head = replace(head, dialect=replace(head.dialect, quoting=False))
        head = _head(head.dialect, lines, roles) or head
        stream.warnings.append(
            "Quotation marks do not enclose cells here, so all are kept as text."
        )
    return head


def regular_quotes(data: NDArray[np.uint8], quotes: NDArray[np.intp], separator: str) -> bool:
    """Whether every quote opens a cell, closes one or is doubled, in data that starts a row."""
    edge = np.zeros(256, dtype=bool)
    edge[list(f'{separator}"\r\n'.encode())] = True
    opening, closing = quotes[::2], quotes[1::2]
    before = data[opening[opening > 0] - 1]
    after = data[closing[closing < len(data) - 1] + 1]
    return bool(edge[before].all() and edge[after].all())


def _head(dialect: Dialect, lines: list[str], roles: Roles) -> Head | None:
    rows, ends = [], []
    for row, end in dialect.rows(lines, strict=False):
        if any(map(str.strip, row)):
            rows.append(row)
            ends.append(end)
            if len(rows) == HEAD_ROWS:
                break
    if not rows:
        return None
    index, known = find_header(rows, roles)
    header = rows[index]
    later = [cell for cell in header[1:] if cell]
    if later and not dialect.spaced and all(cell.startswith(" ") for cell in later):
        return _head(replace(dialect, spaced=True), lines, roles)
    even = sum(len(row) == len(header) for row in rows[index:]) / len(rows)
    length = sum(map(len, lines[: ends[index]]))
    merit = known, len(header) > 1, even, len(header)
    return Head(dialect, rows[:index], header, ends[index], length, merit)


def _quotes_are_regular(stream: TextStream) -> bool:
    """Many programs write tab-separated text with no quoting; one stray quote gives them away."""
    context = "\n"  # stands for the text already checked
    while True:
        data = np.frombuffer((context + stream.buffer).encode(errors="replace"), np.uint8)
        quotes = np.flatnonzero(data == ord('"'))
        regular, inside = regular_quotes(data, quotes, "\t"), len(quotes) % 2 == 1
        if not regular or stream.ended:
            stream.rewind()
            return regular and not inside
        last = stream.buffer[-1:]
        context = '"' if inside else '""' if last == '"' else last
        stream.consume(len(stream.buffer), stream.buffer.count("\n"))
        stream.fill()
