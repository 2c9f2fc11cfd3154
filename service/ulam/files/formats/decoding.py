"""An open file, and its text."""

import codecs
from collections.abc import Iterator
from functools import cached_property, partial
from typing import Any, BinaryIO

import webencodings

from ulam.files.errors import TableError, TooLarge, quoted
from ulam.files.limits import MAX_ROW_LENGTH
from ulam.files.model import Source

BLOCK = 2**20


class OpenFile:
    def __init__(self, source: Source, binary: BinaryIO) -> None:
        self.source, self.binary = source, binary
        self.start = binary.read(1024)
        self.encoding = source.encoding or "utf-8"  # until a byte-order mark says otherwise
        self.warnings: list[str] = []
        self.document: list[tuple[int, Any]] | None = None  # JSON that had to be parsed whole

    def pieces(self) -> Iterator[str]:
        """The text from its start, cut anywhere."""
        self.binary.seek(0)
        line, data = 1, iter(partial(self.binary.read, BLOCK), b"")
        try:
            pieces, encoding = webencodings.iter_decode(data, _named(self.encoding), "strict")
            self.encoding = encoding.name
            for piece in pieces:
                yield piece
                line += piece.count("\n")
        except UnicodeError as error:
            if isinstance(error, UnicodeDecodeError):
                line += error.object.count(b"\n", 0, error.start)
            raise TableError(
                f"At line {line}: the file is not in the encoding {self.encoding}. Save it as "
                "UTF-8, or give its `encoding`, such as cp1252 (Western European), cp1250 (Central "
                "European), cp1251 (Cyrillic), gb18030 (Chinese) or cp932 (Japanese)."
            ) from None

    def blocks(self) -> Iterator[str]:
        """The text from its start, cut between lines."""
        line, held = 1, ""
        for piece in self.pieces():
            held += piece
            end = 1 + (held.rfind("\n") if "\n" in held else held.rfind("\r", 0, -1))
            if end:
                yield held[:end]
            line, held = line + held.count("\n"), held[end:]
            check_row(len(held), line)
        if held:
            yield held

    @cached_property
    def head(self) -> str:
        """The start of the text, which holds any first row that is within the limit."""
        text = ""
        for piece in self.pieces():
            if len(text := text + piece) > MAX_ROW_LENGTH:
                break
        return text.lstrip("\ufeff")


def _named(name: str) -> webencodings.Encoding:
    try:
        "a".encode(name)  # Unlike a look-up, this refuses codecs such as zlib.
    except (LookupError, ValueError):
        raise TableError(f"There is no encoding called {quoted(name)}.") from None
    codec = codecs.lookup(name)
    return webencodings.Encoding(codec.name, codec)


def check_row(length: int, line: int) -> None:
    if length > MAX_ROW_LENGTH:
        raise TooLarge(
            f"At line {line}: the row is longer than the limit of {MAX_ROW_LENGTH:,} "
            "characters, or a quote or bracket in it is never closed."
        )
