"""An open file, and its text."""

import codecs
import io
import re
from functools import cached_property
from itertools import islice
from typing import BinaryIO

import chardet

from ulam.files.errors import TableError, TooLarge, quoted
from ulam.files.limits import MAX_ROW_LENGTH
from ulam.files.model import Source

BLOCK = 4 * 2**20

_ENCODINGS = ["utf-8", "utf-16", "utf-32", "cp1252", "gb18030", "cp932"]
_TELLING_LINES = 200
_WHOLE_WORD = re.compile(rb"[\xc0-\xff]{3}")  # without one, "déjà vu" would pass for Russian


class OpenFile:
    def __init__(self, source: Source, binary: BinaryIO) -> None:
        self.source, self.binary = source, binary
        self.start = binary.read(16)
        self.warnings: list[str] = []

    @cached_property
    def encoding(self) -> str:
        name = self.source.encoding or self._guess()
        try:
            "a".encode(name)  # Unlike a look-up, this refuses codecs such as zlib.
        except (LookupError, ValueError):
            raise TableError(f"There is no encoding called {quoted(name)}.") from None
        return codecs.lookup(name).name

    @cached_property
    def text(self) -> io.TextIOWrapper:
        return io.TextIOWrapper(self.binary, self.encoding)

    def rewind(self, newline: str | None = "") -> None:
        """Go to the first character after any byte-order marks. `newline` is as for `open`."""
        self.text.seek(0)
        start = self.read(4)
        self.text.seek(0)
        self.text.reconfigure(newline=newline)
        self.read(len(start) - len(start.lstrip("\ufeff")))

    def read(self, length: int, one_line: bool = False) -> str:
        try:
            return self.text.readline(length) if one_line else self.text.read(length)
        except UnicodeError as error:
            unread = len(getattr(error, "object", b"")) - getattr(error, "start", 0)
            end = self.binary.tell() - unread
            self.binary.seek(0)
            blocks = (self.binary.read(min(BLOCK, end - at)) for at in range(0, end, BLOCK))
            line = 1 + sum(block.count(b"\n") for block in blocks)
            raise TableError(
                f"At line {line}: the file is not in the encoding {self.encoding}. Save it as "
                "UTF-8, or give its `encoding`, such as cp1252, cp1251, gb18030 or shift_jis."
            ) from None

    def _guess(self) -> str:
        """Only what is not ASCII tells, and in a large file that may come late."""
        self.binary.seek(0)
        while (block := self.binary.read(BLOCK)) and block.isascii():
            pass
        lines = io.BytesIO(block + self.binary.readline(BLOCK))
        sample = b"".join(islice((line for line in lines if not line.isascii()), _TELLING_LINES))
        candidates = _ENCODINGS + ["cp1251"] * bool(_WHOLE_WORD.search(sample))
        name = chardet.detect(sample, include_encodings=candidates)["encoding"] or "utf-8"
        if not name.lower().startswith("utf"):
            words = re.search(r".{0,25}[^\x00-\x7f].{0,25}", sample.decode(name, "replace"))
            self.warnings.append(
                f"The file is not UTF-8 and was read as {name}, which gives "
                f"{quoted(words and words[0].strip())}. If that is wrong, give its `encoding`."
            )
        return name


def check_row(length: int, line: int) -> None:
    if length > MAX_ROW_LENGTH:
        raise TooLarge(
            f"At line {line}: the row is longer than the limit of {MAX_ROW_LENGTH:,} "
            "characters, or a quote or bracket in it is never closed."
        )
