"""A file's text, a block at a time."""

import codecs
import re
from typing import BinaryIO

import charset_normalizer

from ulam.files.errors import TableError, TooLarge, quoted
from ulam.files.limits import MAX_ROW_LENGTH

BLOCK = 4 * 2**20

_ASK = "Save it as UTF-8, or give its `encoding`, such as cp1252, cp1251, gb18030 or shift_jis."


class TextStream:
    """`buffer` holds the text that has been read and not yet consumed; it starts on `line`."""

    def __init__(self, file: BinaryIO, encoding: str | None) -> None:
        self.warnings: list[str] = []
        self.encoding = _named(encoding) if encoding else self._detect(file)
        self._file = file
        self.rewind()

    def rewind(self) -> None:
        self._file.seek(0)
        self._decoder = codecs.getincrementaldecoder(self.encoding)()
        self.buffer, self.line, self.ended = "", 1, False
        self.fill()
        self.buffer = self.buffer.lstrip("\ufeff")

    def fill(self, blocks: int = 1) -> None:
        """Read on. What is still in the buffer by then is one unfinished row."""
        if len(self.buffer) > MAX_ROW_LENGTH:
            raise TooLarge(
                f"At line {self.line}: the row is longer than the limit of {MAX_ROW_LENGTH:,} "
                "characters, or a quote or bracket in it is never closed."
            )
        data = self._file.read(blocks * BLOCK)
        self.ended = len(data) < blocks * BLOCK
        try:
            self.buffer += self._decoder.decode(data, self.ended)
        except UnicodeError as error:
            before = data[: getattr(error, "start", 0)]
            line = self.line + self.buffer.count("\n") + before.count(b"\n")
            raise TableError(
                f"At line {line}: the file is not in the encoding {self.encoding}. {_ASK}"
            ) from None

    def consume(self, characters: int, lines: int) -> None:
        self.buffer = self.buffer[characters:]
        self.line += lines

    def _detect(self, file: BinaryIO) -> str:
        sample = _telling_sample(file)
        match = charset_normalizer.from_bytes(
            sample, cp_isolation=["utf_8", "utf_16", "cp1252"]
        ).best()
        if match is None:
            raise TableError(f"The file is not UTF-8, and its encoding is unclear. {_ASK}")
        if match.encoding == "cp1252":
            words = re.search(r"[^\r\n]{0,25}[^\x00-\x7f][^\r\n]{0,25}", str(match))
            self.warnings.append(
                "The file is not UTF-8 and was read as Windows-1252, which gives "
                f"{quoted(words[0] if words else '')}. If that is wrong, give its `encoding`."
            )
        return codecs.lookup(match.encoding).name


def _telling_sample(file: BinaryIO) -> bytes:
    """The first block with more than ASCII in it, since a large file cannot be judged whole."""
    file.seek(0)
    while block := file.read(BLOCK):
        if not block.isascii():
            if block.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
                return block[:2]
            return block + file.readline(MAX_ROW_LENGTH)
    return b""


def _named(encoding: str) -> str:
    try:
        "a".encode(encoding)  # Unlike a look-up, this refuses codecs such as zlib.
    except (LookupError, ValueError):
        raise TableError(f"There is no encoding called {quoted(encoding)}.") from None
    return codecs.lookup(encoding).name
