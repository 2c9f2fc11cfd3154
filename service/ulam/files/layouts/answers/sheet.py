"""A whole file of answers, and the steps that put it under Ulam's headers."""

import re
from collections.abc import Iterable, Sequence
from itertools import compress
from typing import Any

from ulam.files.batch import Batch, scalar_text
from ulam.files.errors import TableError, listed
from ulam.files.labels import folded
from ulam.files.roles import Roles
from ulam.wording import counted


def squashed(header: str) -> str:
    return re.sub(r"[\s_-]", "", folded(header))


class Sheet:
    def __init__(
        self, batch: Batch, roles: Roles, classes: Sequence[str], warnings: list[str]
    ) -> None:
        self.batch, self.roles, self.classes, self.warnings = batch, roles, classes, warnings
        self.settled = False  # whether the columns that hold the answers are known already

    def header(self, key: str) -> str | None:
        return next((one for one in self.batch.columns if self.roles.key_of(one) == key), None)

    def has(self, key: str) -> bool:
        return key in self.roles.mapped or self.header(key) is not None

    def spare(self, pattern: str = ".*") -> list[str]:
        """The headers that have no role and match, once their words are run together."""
        matching = (one for one in self.batch.columns if re.fullmatch(pattern, squashed(one)))
        return [header for header in matching if self.roles.key_of(header) == "metadata"]

    def words(self, header: str) -> list[str]:
        return [folded(scalar_text(cell) or "") for cell in self.batch.values(header)]

    def adopt(self, **patterns: str) -> None:
        """Give each key that has no column the first spare one that matches."""
        for key, pattern in patterns.items():
            if not self.has(key) and (headers := self.spare(pattern)):
                self.roles.give(headers[0], key)

    def put(self, **columns: list[Any]) -> None:
        """In place of whatever had these keys."""
        for key, cells in columns.items():
            self.drop([self.header(key)])
            self.roles.take(key)
            self.batch.columns[key] = cells

    def drop(self, headers: Iterable[str | None]) -> None:
        for header in filter(None, headers):
            del self.batch.columns[header]
            self.roles.forget(header)

    def leave_out(self, marks: list[bool], why: str = "") -> None:
        if rows := list(compress(range(len(marks)), marks)):
            place = f"{counted(len(rows), 'row')}, the first at {self.batch.place(rows[0])}"
            self.warnings += [f"Left out {why}: {place}."] * bool(why)
            self.batch = self.batch.take([row for row, out in enumerate(marks) if not out])

    def spread(self, said: list[tuple[int, Any, Any]]) -> None:
        """Make a row of each of these: a row that there is, an annotator and a label."""
        self.batch = self.batch.take([row for row, _, _ in said])
        self.put(annotator=[name for _, name, _ in said], label=[label for _, _, label in said])

    def holding_classes(self, columns: dict[str, list[Any]]) -> str | None:
        """Which of these is about the job's classes, since a project may ask several questions."""
        found = [name for name, cells in columns.items() if self.roles.holds_classes(cells)]
        if len(found) > 1:
            raise TableError(
                f"Several columns hold the job's classes: {listed(found)}. "
                'Pick one with `columns`, as in {"label": "its header"}.'
            )
        return next(iter(found), None)
