"""Filling in a form of ratings in the terminal, one criterion after another."""

import math
import sys
from typing import TYPE_CHECKING

from ulam.cli.terminal import cell, say
from ulam.errors import Conflict

if TYPE_CHECKING:
    from ulam.schemas.jobs import Form


class Ratings:
    def __init__(self, form: "Form", keys: dict[str, str]) -> None:
        """`keys` has the point that each key gives, if the form is keyed."""
        self._form, self._keys = form, keys
        self.given: list[str] = []

    def prompt(self) -> None:
        criterion = self._form.criteria[len(self.given)]
        if criterion.name:
            say(": ".join(map(cell, filter(None, (criterion.name, criterion.words)))), "bold")
        key_of, line = {label: key for key, label in self._keys.items()}, []
        for label, words in ((point.label, point.words) for point in criterion.points):
            parts = dict.fromkeys(filter(None, (key_of.get(label), label, words)))
            line.append(" ".join(map(cell, parts)))
        if not self._form.keyed:
            line.insert(0, f"Type a number {self._reach}, and Enter.")
        say(("\n" if any(point.words for point in criterion.points) else "   ").join(line))

    def take(self, key: str) -> str | dict[str, str] | None:
        """The answer, once this key has completed it."""
        if (rating := self._read(key)) is None:
            return None
        self.given.append(rating)
        names = [criterion.name or "" for criterion in self._form.criteria]
        if len(self.given) < len(names):
            say(f"→ {cell(rating)}", "green")
            self.prompt()
            return None
        return dict(zip(names, self.given, strict=True)) if names[0] else rating

    def _read(self, key: str) -> str | None:
        points, typing = (
            [point.label for point in self._form.criteria[0].points],
            sys.stdin.isatty(),
        )
        if key in self._keys or (self._form.keyed and key in points):
            return self._keys.get(key, key)
        if typing and key != "/" and (self._form.keyed or key not in "-.0123456789"):
            return None
        typed = key.strip("/") + input(f"Rating: {key.strip('/')}").strip() if typing else key
        if typed in points or (
            _is_number(points) and self._form.low <= _number(typed) <= self._form.high
        ):
            return typed
        if not typing:  # Reading on would give every later line to the wrong output.
            raise Conflict(f"{typed!r} is neither a key nor a rating {self._reach}.")
        say(f"That is no rating {self._reach}.", "yellow")
        return None

    @property
    def _reach(self) -> str:
        return f"from {self._form.low:g} to {self._form.high:g}"


def _is_number(points: list[str]) -> bool:
    return not any(math.isnan(_number(point)) for point in points)


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan


def in_words(label: str | None, labels: dict[str, str] | None) -> str:
    return ", ".join(f"{name} {one}" for name, one in labels.items()) if labels else label or ""
