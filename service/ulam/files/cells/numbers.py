"""Numbers as people write them, with a decimal point or a decimal comma but never a guess.

Babel will not do: strictly it refuses "+1,234" and "1 234,5", and otherwise it reads "1,5" as 15.
"""

import re
import unicodedata
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ulam.files.batch import Batch, first
from ulam.files.errors import TableError, quoted

_MISSING = pa.array(["", "na", "n/a", "#n/a", "<na>", "nan", "null", "none"])
_BOOLEANS = {"true": "1", "false": "0"}
_OTHER = {".": ",", ",": "."}
_NAMES = {".": "point", ",": "comma"}
# Either 1234 or a little more than 1.
_AMBIGUOUS = r"^[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}$"
_ASK = 'Give `decimal` as "." or ",".'


def _pattern(mark: str) -> re.Pattern[str]:
    grouped = rf"[1-9][0-9]{{0,2}}(?:[{_OTHER[mark]} '’][0-9]{{3}})+"
    return re.compile(rf"[+-]?(?=[{mark}]?[0-9])({grouped}|[0-9]*)([{mark}][0-9]*)?(e[+-]?[0-9]+)?")


_PATTERNS = {mark: _pattern(mark) for mark in _OTHER}


class NumberReader:
    """Reads each cell's mark as a decimal mark if it can be one; `finish` checks that it was."""

    def __init__(self, decimal: str | None, comma_likely: bool) -> None:
        self._marks = [decimal] if decimal else [".", ","]
        self._comma_likely = comma_likely
        # For each decimal mark, a cell that proves it and a cell that could be read either way.
        self._proof: dict[str, str] = {}
        self._doubt: dict[str, str] = {}

    def column(self, batch: Batch, header: str) -> NDArray[np.float64]:
        cells = batch.columns[header]
        if isinstance(cells, list):
            values = self._mixed(batch, header, cells)
        elif pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type):
            values = cells.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
        else:
            values = self._written(batch, header, batch.text(header))
        if np.isinf(values).any():
            raise batch.error(int(np.isinf(values).argmax()), header, "the number is infinite.")
        return values

    def finish(self) -> None:
        if len(self._marks) == 1:
            return
        seen = self._doubt | self._proof
        if len(seen) == 2:
            raise TableError(
                f"The numbers mix a decimal point, {seen['.']}, with a decimal comma, "
                f"{seen[',']}. If one of the marks separates thousands, say which does not. {_ASK}"
            )
        for mark, cell in self._doubt.items():
            if mark not in self._proof and (mark == "," or self._comma_likely):
                raise TableError(
                    f"The {_NAMES[mark]} in {cell} could mark decimals or thousands. {_ASK}"
                )

    def _mixed(self, batch: Batch, header: str, cells: list[Any]) -> NDArray[np.float64]:
        """JSON's own floats are taken as they are, whatever mark the text beside them uses."""
        floats = np.array([cell if type(cell) is float else np.nan for cell in cells])
        others = [None if type(cell) is float else cell for cell in cells]
        texts = Batch({header: others}, batch.positions, batch.unit, batch.ids).text(header)
        return np.where(np.isnan(floats), self._written(batch, header, texts), floats)

    def _written(self, batch: Batch, header: str, cells: pa.Array) -> NDArray[np.float64]:
        if self._marks[0] == "." and (values := _cast(cells)) is not None:
            self._note(batch, header, cells, ".")
            return values
        cells = pc.utf8_trim_whitespace(cells)
        cells = pc.if_else(pc.is_in(pc.ascii_lower(cells), _MISSING), None, cells)
        for mark in self._marks:
            if not pc.any(pc.match_substring(cells, _OTHER[mark])).as_py():
                values = _cast(pc.replace_substring(cells, mark, "."))
                if values is not None:
                    self._note(batch, header, cells, mark)
                    return values
        rows = enumerate(cells.to_pylist())
        return np.array([self._one(batch, row, header, text) for row, text in rows])

    def _note(self, batch: Batch, header: str, cells: pa.Array, mark: str) -> None:
        if mark in self._proof:
            return
        doubtful = pc.match_substring_regex(cells, _AMBIGUOUS)
        proving = pc.and_not(pc.match_substring(cells, mark), doubtful)
        for notes, mask in (self._proof, proving), (self._doubt, doubtful):
            if (row := first(mask)) is not None:
                notes.setdefault(mark, f"{quoted(cells[row])} at {batch.place(row, header)}")

    def _one(self, batch: Batch, row: int, header: str, text: str | None) -> float:
        if text is None:
            return np.nan
        plain = _BOOLEANS.get(text.lower()) or _plain(text.lower())
        marks = [mark for mark in self._marks if _PATTERNS[mark].fullmatch(plain)]
        if not marks:
            written = f" with a decimal {_NAMES[self._marks[0]]}" if len(self._marks) == 1 else ""
            raise batch.error(row, header, f"{quoted(text)} is not a number{written}.")
        mark = next((mark for mark in marks if mark in plain), marks[0])
        notes = self._proof if len(marks) == 1 else self._doubt
        if mark not in notes and (len(marks) == 1 or mark in plain):
            notes[mark] = f"{quoted(text)} at {batch.place(row, header)}"
        return float(re.sub(f"[{_OTHER[mark]} '’]", "", plain).replace(mark, "."))


def _plain(text: str) -> str:
    """Undo typography: wide digits, special spaces, the long minus and accountants' brackets."""
    text = "".join(
        unicodedata.normalize("NFKC", letter) if letter.isspace() or letter > "\uff00" else letter
        for letter in text.replace("−", "-")
    )
    return f"-{text[1:-1]}" if text.startswith("(") and text.endswith(")") else text


def _cast(cells: pa.Array) -> NDArray[np.float64] | None:
    try:
        values: NDArray[np.float64] = cells.cast(pa.float64()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None
    return values
