"""Step through JSON of any size, handing each record to the standard library's parser.

ijson will not do: it refuses the NaN that Python writes, and turns half an emoji into "?".
"""

import json
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import count
from typing import Any

from pydantic_core import from_json

from ulam.files.batch import Record
from ulam.files.errors import TableError, TooLarge, quoted, too_deep
from ulam.files.formats.decoding import BLOCK, OpenFile, check_row
from ulam.files.limits import MAX_ROW_LENGTH

_SPACE = re.compile(r"[ \t\r\n]*")
_CONTEXT = 20  # characters on either side of an error
_GLANCE = 2**20  # characters that are enough to know a file by
_LONGEST_TOKEN = 16  # a syntax error this near the buffer's end may be a token cut in two


class JsonStream:
    """`buffer[at:]` has been read and not yet parsed, and starts on `line`."""

    def __init__(self, file: OpenFile) -> None:
        file.rewind(newline=None)
        self._file = file
        self.buffer, self.at, self.line = "", 0, 1
        self.decoder = json.JSONDecoder(object_pairs_hook=_without_repeats)

    def peek(self) -> str:
        """The next character that is not a space, or "" at the end."""
        while True:
            self.advance(_SPACE.match(self.buffer, self.at).end())  # type: ignore[union-attr]
            if self.at < len(self.buffer) or not self.fill():
                return self.buffer[self.at : self.at + 1]

    def advance(self, to: int) -> None:
        self.line += self.buffer.count("\n", self.at, to)
        self.at = to

    def fill(self) -> bool:
        check_row(len(self.buffer) - self.at, self.line)
        if more := self._file.read(BLOCK):
            kept = min(self.at, _CONTEXT)
            self.buffer, self.at = self.buffer[self.at - kept :] + more, kept
        return bool(more)

    def value(self) -> Any:
        self.peek()
        while True:
            try:
                value, end = self.decoder.raw_decode(self.buffer, self.at)
            except json.JSONDecodeError as error:
                cut = error.pos > len(self.buffer) - _LONGEST_TOKEN or "Unterminated" in error.msg
                if not (cut and self.fill()):
                    cause = error.msg.removesuffix(" at").removesuffix(" starting")
                    raise self.invalid(cause[0].lower() + cause[1:], error.pos) from None
            except RecursionError:
                raise too_deep(f"line {self.line}") from None
            except TableError as error:
                raise TableError(f"At line {self.line}: {error}") from None
            except ValueError:
                raise TooLarge(f"At line {self.line}: a number has too many digits.") from None
            else:
                if type(value) in (int, float) and end > len(self.buffer) - 3 and self.fill():
                    continue  # The next block may have more of the number.
                self.advance(end)
                return value

    def skip(self) -> Any:
        """Pass over a value of any size."""
        try:
            self.value()
        except TooLarge:
            if self.peek() not in "[{" or len(self.buffer) - self.at <= MAX_ROW_LENGTH:
                raise
            for _ in self.elements() if self.peek() == "[" else self.members():
                self.skip()

    def members(self) -> Iterator[str]:
        """Give each key of the object that comes next, for the caller to read its value."""
        for _ in self.elements(closing="}"):
            key = self.value()
            if not isinstance(key, str) or self.peek() != ":":
                raise self.invalid("expecting a key and a colon", self.at)
            self.at += 1
            yield key

    def elements(self, closing: str = "]") -> Iterator[None]:
        """Stop before each element of the array that comes next, for the caller to read it."""
        self.at += 1
        for index in count():
            if self.peek() == closing:
                break
            if index and self.peek() != ",":
                raise self.invalid("expecting a comma or the closing bracket", self.at)
            self.at += bool(index)
            yield
        self.at += 1

    def lines(self) -> Iterator[None]:
        """Likewise for JSON Lines, in which files that were joined may each have a mark."""
        ended = 0
        while start := self.peek():
            if start == "\ufeff":
                self.at += 1
            elif self.line == ended:
                raise self.invalid("there is more on the line after its object", self.at)
            else:
                yield
                ended = self.line

    def invalid(self, cause: str, at: int) -> TableError:
        line = self.line + self.buffer.count("\n", self.at, at)
        near = self.buffer[max(0, at - _CONTEXT) : at + _CONTEXT].strip()
        return TableError(f"At line {line}: this is not valid JSON: {cause}, near {quoted(near)}.")


def first_record(file: OpenFile) -> Record:
    """As much of a JSON file's first object as its start holds. Empty for any other file."""
    if file.start.lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n")[:1] in b"[{":
        file.rewind()
        start = file.read(_GLANCE).lstrip("[ \t\r\n")
        with suppress(ValueError):  # The parser refuses half an emoji, so none is left in.
            first = from_json(re.sub(r"\\u[dD]", r"\\u0", start), allow_partial=True)
            return first if isinstance(first, dict) else {}
    return {}


def objects(file: OpenFile, *path: str, without: Collection[str] = ()) -> Iterator[Record]:
    """The lines or elements of a file that a program wrote, or of the value under these keys.

    An object that is too long to hold is given `without` those keys.
    """
    stream = JsonStream(file)
    stream.decoder = json.JSONDecoder()
    for wanted in path:
        for key in stream.members() if stream.peek() == "{" else ():
            if key == wanted:
                break
            stream.skip()
        else:
            return
    is_array = stream.peek() == "["
    for _ in stream.elements() if is_array else [None] if path else stream.lines():
        try:
            record = stream.value()
        except TooLarge:
            if not without:
                raise
            pairs = (
                (k, stream.skip() if k in without else stream.value()) for k in stream.members()
            )
            record = dict(pairs)
        if record is not None:
            yield record
    if is_array and not path and stream.peek():
        raise stream.invalid("there is more after the closing bracket", stream.at)


def _without_repeats(pairs: list[tuple[str, Any]]) -> Record:
    record = dict(pairs)
    if len(record) < len(pairs):
        for key, value in pairs:
            if value != record[key]:
                raise TableError(f"the key {quoted(key)} is given twice, with two values.")
    return record
