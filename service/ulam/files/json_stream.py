"""The objects of a JSON array or of JSON Lines, without holding the whole file."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.json as arrow_json

from ulam.files.batch import Batch
from ulam.files.decoding import BLOCK, TextStream
from ulam.files.errors import TableError, TooLarge, check_limit, quoted
from ulam.files.limits import MAX_NESTING, MAX_ROWS

Record = dict[str, Any]

_GAP = re.compile(r"[\s,\ufeff]*")
_LONGEST_TOKEN = 16  # a syntax error this near the buffer's end may be a token cut in two


class JsonStream:
    """Positions are lines in JSON Lines. An array may all be on one, so there they are records."""

    def __init__(self, text: TextStream) -> None:
        self.text = text
        self._at = 0  # in the buffer, whose line number is kept up to here
        self._count = 0
        self._decoder = json.JSONDecoder(object_pairs_hook=_object)
        self._open = self._next_character() == "["
        self._at += self._open
        self.unit = "record" if self._open else "line"
        self.format = "json" if self._open else "jsonl"

    def __iter__(self) -> Iterator[tuple[int, Record]]:
        return self

    def __next__(self) -> tuple[int, Record]:
        if self._at_end():
            raise StopIteration
        self._count += 1
        check_limit(self._count, MAX_ROWS, "rows")
        position = self._count if self.unit == "record" else self.text.line
        value = self._decode(f"{self.unit} {position}")
        if not isinstance(value, dict):
            raise TableError(
                f"At {self.unit} {position}: {quoted(value)} is not a JSON object. "
                'Each row must be one, such as {"id": "a1", "text": "…"}.'
            )
        return position, value

    def allow_repeated_keys(self) -> None:
        """For deeply nested files that programs wrote, where the check costs most."""
        self._decoder = json.JSONDecoder()

    def regular_block(self, schema: pa.Schema) -> Batch | None:
        """Let Arrow parse the next records, if they are flat and all fit the schema."""
        if self._at_end():
            return None
        self._fill()
        buffer = self.text.buffer
        # No string can contain this unescaped; a nested object can, but then fails the schema.
        first_key = re.escape(json.dumps(schema.names[0], ensure_ascii=False))
        gaps = list(re.finditer(rf"\}}[\s,]*(?=\{{\s*{first_key}\s*:)", buffer))
        if not gaps:
            return None
        starts = [0, *(gap.end() for gap in gaps)]
        records = (buffer[at : gap.start() + 1] for at, gap in zip(starts, gaps, strict=False))
        table = _parse("\n".join(records), schema)
        if table is None or len(table) != len(gaps):
            return None
        if self.unit == "record":
            positions = self._count + 1 + np.arange(len(gaps))
        else:
            breaks = [buffer.count("\n", *span) for span in pairwise(starts[:-1])]
            positions = np.cumsum([self.text.line, *breaks])
        self._count += len(gaps)
        self._advance(starts[-1])
        columns = {name: table[name].combine_chunks() for name in schema.names}
        return Batch(columns, positions, self.unit)

    def _at_end(self) -> bool:
        character = self._next_character()
        if self._open and character == "]":
            self._open = False
            self._at += 1
            if self._next_character():
                raise self._invalid("there is more after the closing bracket", self._at)
            return True
        if self._open and not character:
            raise self._invalid("the file ends before the closing bracket", self._at)
        return not character

    def _next_character(self) -> str:
        while True:
            gap = _GAP.match(self.text.buffer, self._at)
            self._advance(gap.end() if gap else self._at)
            if self._at < len(self.text.buffer) or self.text.ended:
                return self.text.buffer[self._at : self._at + 1]
            self._fill()

    def _advance(self, to: int) -> None:
        self.text.line += self.text.buffer.count("\n", self._at, to)
        self._at = to

    def _fill(self, needed: bool = False) -> None:
        self.text.consume(self._at, 0)
        self._at = 0
        if not self.text.ended and (needed or len(self.text.buffer) < BLOCK // 2):
            self.text.fill()

    def _decode(self, place: str) -> Any:
        while True:
            try:
                value, end = self._decoder.raw_decode(self.text.buffer, self._at)
            except json.JSONDecodeError as error:
                near_end = error.pos > len(self.text.buffer) - _LONGEST_TOKEN
                if self.text.ended or not (near_end or error.msg.startswith("Unterminated")):
                    cause = error.msg.removesuffix(" at").removesuffix(" starting")
                    raise self._invalid(cause[0].lower() + cause[1:], error.pos) from None
                self._fill(needed=True)
            except RecursionError:
                raise too_deep(place) from None
            except TableError as error:
                raise TableError(f"At {place}: {error}") from None
            except ValueError:
                raise TooLarge(f"At {place}: a number has too many digits.") from None
            else:
                self._advance(end)
                return value

    def _invalid(self, cause: str, at: int) -> TableError:
        line = self.text.line + self.text.buffer.count("\n", self._at, at)
        near = self.text.buffer[max(self._at, at - 20) : at + 20].strip()
        return TableError(
            f"At line {line}: this is not valid JSON: {cause}"
            + (f", near {quoted(near)}." if near else ".")
        )


def too_deep(place: str) -> TooLarge:
    return TooLarge(f"At {place}: the nesting is deeper than the limit of {MAX_NESTING} levels.")


def _object(pairs: list[tuple[str, Any]]) -> Record:
    record = dict(pairs)
    if len(record) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise TableError(f"the key {quoted(key)} is given twice.")
    return record


def _parse(text: str, schema: pa.Schema) -> pa.Table | None:
    try:
        block = text.encode()
        table = arrow_json.read_json(
            pa.BufferReader(block),
            arrow_json.ReadOptions(use_threads=False, block_size=len(block)),
            arrow_json.ParseOptions(
                explicit_schema=schema, newlines_in_values=True, unexpected_field_behavior="error"
            ),
        )
        table.validate(full=True)  # An escaped lone surrogate comes out as invalid UTF-8.
    except (pa.ArrowException, UnicodeError):
        return None
    return table
