"""How a table in text is written: its separator, its quoting, and R's row names."""

import csv
import re
from collections.abc import Iterator
from itertools import islice
from statistics import median_high
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from ulam.files.errors import TableError
from ulam.files.formats import grid
from ulam.files.formats.decoding import OpenFile
from ulam.files.labels import folded
from ulam.files.roles import Roles

Dialect = dict[str, Any]  # the options of csv.reader

SEPARATORS = {",": "comma", ";": "semicolon", "\t": "tab", "|": "bar"}
_NO_SEPARATOR = "\x1f"  # for one text a line
_SPACED_NAMES = re.compile(r'"[^"]*"( "[^"]*")+')
_LOWER_CASE_WORD = re.compile(r"[a-z]{3}")


def first_rows(lines: list[str], dialect: Dialect) -> dict[int, list[str]]:
    """The first rows that are not empty, by their last lines."""
    reader = csv.reader(lines, **dialect)
    rows = ((reader.line_num, row) for row in reader if any(map(str.strip, row)))
    if head := dict(islice(rows, grid.HEAD_ROWS)):
        return head
    raise TableError("The file is empty: it has no header and no rows.")


def separator(lines: list[str], roles: Roles, headless: bool) -> str:
    """The one that gives the most known headers, or else splits the rows from the earliest on."""
    heads = {one: list(first_rows(lines, {"delimiter": one}).values()) for one in SEPARATORS}
    if headless:  # Commas with a space after them are punctuation.
        even = (one for one, rows in heads.items() if _is_even(rows))
        return max(even, key=lambda one: len(heads[one][0]), default=_NO_SEPARATOR)
    words = next(line for line in lines if line.strip()).split()
    are_headers = 2 * sum(map(roles.knows, words)) > len(words) > 1
    if are_headers or _SPACED_NAMES.fullmatch(" ".join(words)):
        heads[" "] = list(first_rows(lines, {"delimiter": " "}).values())

    def merit(separator: str) -> tuple[int, bool, int, int]:
        index, known = grid.find_header(rows := heads[separator], roles)
        width = min(len(rows[index]), median_high(map(len, rows)))
        return known, width > 1, -index if width > 1 else 0, width

    best = max(heads, key=merit)
    return best if len(heads[best][grid.find_header(heads[best], roles)[0]]) > 1 else _NO_SEPARATOR


def _is_even(rows: list[list[str]]) -> bool:
    return len(set(map(len, rows))) == 1 and any(c[:1].strip() for row in rows for c in row[1:])


def settle_quoting(file: OpenFile, dialect: Dialect) -> bool:
    """Switch quoting off if the file has none, and return whether R's backslashes escape quotes."""
    separator, quotes_names = dialect["delimiter"], file.head.startswith('"')
    may_be_bare = separator in ("\t", _NO_SEPARATOR)
    if not (may_be_bare or quotes_names) or _is_regular(file.blocks(), separator):
        return False
    if quotes_names and _is_regular(map(without_backslashes, file.blocks()), separator):
        return True
    if may_be_bare:
        # Many programs write tab-separated text with no quoting; one stray quote gives them away.
        dialect["quoting"] = csv.QUOTE_NONE
        file.warnings.append("Quotation marks do not enclose cells here, so all are kept as text.")
    return False


def without_backslashes(text: str) -> str:
    return text.replace('\\"', '""')


def _is_regular(blocks: Iterator[str], separator: str) -> bool:
    """Whether every quote opens a cell, closes one or is doubled."""
    edge = rf"[\x{ord(separator):02x}\r\n]"
    rows = rf'^(([^"]*{edge})?("[^"]*")+({edge}|$))*[^"]*$'
    left_open = ""
    for block in blocks:
        block = left_open + block
        left_open = '"' * (block.count('"') % 2)
        closed = pa.scalar((block + left_open).encode(errors="replace"))
        if '"' in block and not pc.match_substring_regex(closed, rows).as_py():
            return False
    return not left_open


def has_row_names(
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
    return gain > 0 and roles.is_optional(names[-1])
