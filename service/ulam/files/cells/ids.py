"""A pool's ids: kept exactly, each present and each different. Row numbers stand in for none."""

import re

import numpy as np
from numpy.typing import NDArray

from ulam.files.batch import Batch
from ulam.files.errors import TableError, quoted
from ulam.files.limits import MAX_ID_LENGTH

# What a spreadsheet or a float column makes of a long or a whole number: 1.23457E+18, 17.0.
_THROUGH_A_FLOAT = re.compile(r"[0-9][.,][0-9]+[eE]\+[0-9]{2}|[0-9]+\.0")


class Ids:
    def __init__(self, are_index: bool = False) -> None:
        self._are_index, self.renumbered = are_index, False
        self.values: list[str] = []
        self._seen: set[str] = set()
        self._positions: list[NDArray[np.int64]] = []
        self._unit = ""
        self._spaced: str | None = None
        self._altered: str | None = None

    def add(self, batch: Batch, header: str | None) -> list[str]:
        start = len(self.values)
        self._positions.append(batch.positions)
        self._unit = batch.unit
        if header is None or self.renumbered:
            self.values += map(str, range(start + 1, start + len(batch) + 1))
            return self.values[start:]
        if start and not self._seen:
            raise TableError(f"At {self._place(0)}, column {quoted(header)}: the id is missing.")
        ids = batch.strings(header, MAX_ID_LENGTH)
        self._check_spelling(batch, header, ids)
        self.values += ids
        self._seen.update(ids)
        if len(self._seen) < len(self.values):
            if not self._are_index:
                raise self._repeated(header)
            self.values, self.renumbered = list(map(str, range(1, len(self.values) + 1))), True
            return self.values[start:]
        batch.ids = ids
        return ids

    def warnings(self) -> list[str]:
        doubts = {"has outer spaces": self._spaced, "seems to have been a float": self._altered}
        if self.renumbered:
            return ["Further down the index repeats itself, so rows are numbered from 1 instead."]
        return [
            f"Ids are kept exactly as written, and {quoted(id)} {doubt}."
            for doubt, id in doubts.items()
            if id
        ]

    def first_gap(self) -> str | None:
        """The first place between two rows that gave no item."""
        positions = np.concatenate(self._positions)
        gaps = positions[:-1][np.diff(positions) > 1]
        return f"{self._unit} {gaps[0] + 1}" if len(gaps) else None

    def _place(self, row: int) -> str:
        return f"{self._unit} {np.concatenate(self._positions)[row]}"

    def _check_spelling(self, batch: Batch, header: str, ids: list[str]) -> None:
        trimmed = list(map(str.strip, ids))
        if "" in trimmed:
            raise batch.error(trimmed.index(""), header, "the id is missing.")
        if trimmed != ids:
            self._spaced = self._spaced or next(id for id in ids if id != id.strip())
        if not self._altered and any(map("".join(ids).__contains__, ".,")):
            self._altered = next(filter(_THROUGH_A_FLOAT.fullmatch, ids), None)

    def _repeated(self, header: str) -> TableError:
        firsts: dict[str, int] = {}
        row, id = next(
            (row, id) for row, id in enumerate(self.values) if firsts.setdefault(id, row) != row
        )
        return TableError(
            f"At {self._place(row)}, column {quoted(header)}: the id {quoted(id)} is repeated "
            f"from {self._place(firsts[id])}. Each item needs an id of its own."
        )
