"""Lists and an answer's details, from text or a format's own types. An empty cell gives None."""

import ast
import json
import math
import re
from contextlib import suppress
from typing import Any

from ulam.files.batch import scalar_text
from ulam.files.errors import TableError, TooLarge, quoted
from ulam.files.labels import is_missing, label_key
from ulam.files.limits import MAX_NOTE_VECTOR, MAX_TEXT_LENGTH

_AS_NUMPY_PRINTS = re.compile(r"\[[-+.e0-9\s]+\]")
# In what NumPy prints: a string, the end of an inner list or object, and `array(…, dtype=…)`.
_PRINTED_PART = re.compile(
    r"""('(?:[^'\\]|\\.)*+'?|"(?:[^"\\]|\\.)*+"?|[]}])(\s+(?=['"[{]))?"""
    r"|\barray(?=\()|,\s*dtype=[^)]{1,20}"
)
_FLAGS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def nested(cell: object) -> object:
    """In a CSV file a list is JSON or, where pandas wrote it, Python's own notation."""
    if not isinstance(cell, str):
        return cell if cell == cell else None
    text = cell.strip()
    if text.startswith(("[", "{")):
        with suppress(ValueError, RecursionError):
            return json.loads(text)
        if _AS_NUMPY_PRINTS.fullmatch(text):
            text = f"[{', '.join(text[1:-1].split())}]"
        if len(text) <= MAX_TEXT_LENGTH:
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                return ast.literal_eval(_PRINTED_PART.sub(_as_python, text))
    return text


def _as_python(part: re.Match[str]) -> str:
    """NumPy puts no comma between strings, and Python would join them into one."""
    return (part[1] or "") + ("," if part[2] else "")


def vector(value: object) -> list[float] | None:
    if not isinstance(value, list) and not _text(value):
        return None
    try:
        numbers: Any = nested(value)
        valid = isinstance(numbers, list) and all(
            type(number) in (int, float) and math.isfinite(number) for number in numbers
        )
    except (ValueError, OverflowError, RecursionError):
        valid = False
    if not valid:
        raise TableError(f"{quoted(value)} is not a list of numbers, such as [0.5, 1].")
    if len(numbers) > MAX_NOTE_VECTOR:
        raise TooLarge(
            f"the vector has {len(numbers):,} numbers; the limit is {MAX_NOTE_VECTOR:,}."
        )
    return [float(number) for number in numbers] or None


def flag(value: object) -> bool | None:
    if not (text := _text(value)):
        return None
    if (key := label_key(text)) not in _FLAGS:
        raise TableError(f"{quoted(text)} is neither true nor false.")
    return _FLAGS[key]


def _text(value: object) -> str:
    text = (scalar_text(value) or "").strip()
    return "" if is_missing(text) else text
