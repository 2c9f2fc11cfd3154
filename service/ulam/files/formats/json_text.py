"""JSON's values. JSON Lines is parsed a block at a time, and any other JSON whole."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from ulam.files.batch import Record
from ulam.files.errors import TableError, TooLarge, quoted, too_deep
from ulam.files.formats.decoding import OpenFile
from ulam.files.limits import MAX_DOCUMENT_BRACKETS, MAX_DOCUMENT_BYTES

# A comment or a code fence in front does not make it CSV: the JSON reader has the better error.
_JSON = re.compile(r"""\s*+(?:(?:```|//|/\*|\#).*\n\s*+)*+(?:\{\s*["'}/]|\[[\s,]*[][{"/])""")
_LINES = re.compile(r"\s*+(\{[^\r\n]*+)[\s\ufeff]++\{")
_GAP = re.compile(r"[ \t\r\n\ufeff]*")  # Files that were joined may each have a byte-order mark.
_CONTEXT = 20  # characters on either side of an error


def is_json(file: OpenFile) -> bool:
    named = file.source.name.lower().endswith((".json", ".jsonl", ".ndjson"))
    return bool(_JSON.match(file.head)) or (named and file.head.lstrip().startswith(("[", "{")))


def is_lines(file: OpenFile) -> bool:
    found = _LINES.match(file.head)
    return found is not None and found[1].rstrip().endswith("}")


def numbered_blocks(file: OpenFile) -> Iterator[tuple[int, str]]:
    """The blocks of JSON Lines, each with its first line."""
    line = 1
    for block in file.blocks():
        block = block if "\n" in block else block.replace("\r", "\n")
        yield line, block
        line += block.count("\n")


def values(file: OpenFile, checked: bool = False) -> Iterator[tuple[int, Any]]:
    """Each outermost value, with its line. Checking for repeated keys takes twice as long."""
    if is_lines(file):
        for line, block in numbered_blocks(file):
            yield from parsed(block, line, checked)
        return
    if file.document is None or checked:
        file.document = None  # to free it first
        file.document = list(parsed(_document(file), 1, checked))
    yield from file.document


def objects(file: OpenFile) -> Iterator[Record]:
    """The lines of JSON Lines, the elements of an array, or the one object."""
    for _, value in values(file):
        yield from value if isinstance(value, list) else [value]


def first_object(file: OpenFile) -> Record:
    """Empty if there is none. Whatever is wrong with the file, its format's reader will say."""
    with suppress(TableError):
        if is_json(file) and isinstance(first := next(objects(file), None), dict):
            return first
    return {}


def parsed(text: str, line: int, checked: bool = True) -> Iterator[tuple[int, Any]]:
    """Each value in a text that starts on `line`, with its own line."""
    decoder = json.JSONDecoder(object_pairs_hook=_without_repeats if checked else None)
    first_line, start, end = line, 0, 0
    while (after := _GAP.match(text, end).end()) < len(text):  # type: ignore[union-attr]
        line, start = line + text.count("\n", start, after), after
        try:
            if end and text[end - 1] == "]":
                raise json.JSONDecodeError("There is more after the closing bracket", text, start)
            if end and "\n" not in text[end:start]:
                raise json.JSONDecodeError("There is more on the line", text, start)
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            cause = error.msg.removesuffix(" at").removesuffix(" starting")
            if error.pos >= len(text):
                cause = "It ends before its closing bracket"
            near = text[max(0, error.pos - _CONTEXT) : error.pos + _CONTEXT].strip()
            raise TableError(
                f"At line {first_line + error.lineno - 1}: this is not valid JSON. "
                f"{cause}, near {quoted(near)}."
            ) from None
        except RecursionError:
            raise too_deep(f"line {line}") from None
        except TableError as error:
            raise TableError(f"In the value that starts at line {line}: {error}") from None
        except ValueError:
            raise TooLarge(f"At line {line}: a number has too many digits.") from None
        yield line, value


def _document(file: OpenFile) -> str:
    """Each bracket becomes an object many times its size, so those are counted too."""
    if file.source.path.stat().st_size <= MAX_DOCUMENT_BYTES:
        text = "".join(file.pieces())
        if text.count("[") + text.count("{") <= MAX_DOCUMENT_BRACKETS:
            return text if "\n" in text else text.replace("\r", "\n")
    raise TooLarge(
        f"The JSON is past the limit of {MAX_DOCUMENT_BYTES:,} bytes or {MAX_DOCUMENT_BRACKETS:,} "
        "opening brackets. Save it as JSON Lines, with one object a line, or convert a log of "
        "Inspect's to .eval."
    )


def _without_repeats(pairs: list[tuple[str, Any]]) -> Record:
    record = dict(pairs)
    if len(record) < len(pairs):
        for key, value in pairs:
            if value != record[key]:
                raise TableError(f"the key {quoted(key)} is given twice, with two values.")
    return record
