"""What each hypothesis wrote for each item, and what each hypothesis is to be called."""

import math
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ulam.files.batch import check_shape
from ulam.files.cells.beside import CONTEXT
from ulam.files.errors import TableError, check_limit, listed, quoted
from ulam.files.labels import folded
from ulam.files.limits import MAX_CELLS, MAX_COLUMNS, MAX_NAME_LENGTH, MAX_TOTAL_TEXT
from ulam.wording import counted

# A code is the index of a text, or one of these.
NO_OUTPUT = -1
FIRST_OPTION = -2  # and downwards

OWN_CONTEXT = "context:"

_MOST_WARNINGS = 10
_DETAIL_LENGTH = 60


@dataclass
class OutputColumn:
    """One hypothesis's outputs in one file."""

    header: str
    details: Sequence[str]  # what may tell it from another of that name, the likeliest first
    file: PurePosixPath
    run: str | None  # None for a table
    rows: "array[int]" = field(default_factory=lambda: array("i"))
    codes: "array[int]" = field(default_factory=lambda: array("i"))
    prices: list[float] = field(default_factory=list)
    # By row: under "context" and "judge:NAME", and under headers that may turn out to be contexts.
    beside: defaultdict[str, dict[int, Any]] = field(default_factory=lambda: defaultdict(dict))


class Outputs:
    """`shorten` gives the part of an output that is needed, since all would not fit in memory."""

    def __init__(self, shorten: Callable[[str], str]) -> None:
        self.columns: list[OutputColumn] = []
        self.texts: dict[str, int] = {}
        self.shorten = shorten
        self.costs: dict[str, float] = {}  # which `matrix` fills in
        self._named: list[tuple[str, list[OutputColumn]]] = []  # and this

    def add_column(self, column: OutputColumn) -> OutputColumn:
        self.columns.append(column)
        check_limit(len(self.columns), MAX_COLUMNS, "hypotheses")
        return column

    def code(self, text: str) -> int:
        """Of a text that has been shortened."""
        return self.texts.setdefault(text, len(self.texts))

    def check_size(self) -> None:
        check_limit(sum(len(column.rows) for column in self.columns), MAX_CELLS, "predictions")
        contexts = (
            cells
            for one in self.columns
            for key, cells in one.beside.items()
            if "judge:" not in key
        )
        check_limit(
            sum(sum(map(len, each.values())) for each in contexts),
            MAX_TOTAL_TEXT,
            "characters of context",
        )
        check_limit(sum(map(len, self.texts)), MAX_TOTAL_TEXT, "characters of outputs")

    def matrix(self, ids: Sequence[str]) -> tuple[list[str], NDArray[np.int32]]:
        """The headers, and the codes as items × hypotheses."""
        alike = defaultdict(list)
        for column in self.columns:
            alike[folded(column.header)].append(column)
        named = self._named = [pair for columns in alike.values() for pair in _told_apart(columns)]
        check_shape(len(ids), len(named))
        matrix = np.full((len(ids), len(named)), NO_OUTPUT, np.int32, order="F")
        for index, (header, columns) in enumerate(named):
            prices = [price for column in columns for price in column.prices]
            if prices and 0 <= (mean := sum(prices) / len(prices)) < math.inf:
                self.costs[_name(header).strip()] = float(f"{mean:.6g}")
            for column in columns:
                rows = np.asarray(column.rows)
                matrix[rows, index] = column.codes
                if len(twice := rows[matrix[rows, index] != column.codes]):
                    raise TableError(
                        f"{quoted(column.file)} has two different predictions by "
                        f"{quoted(_name(header))} for the item {quoted(ids[twice[0]])}. "
                        "Give each run a name of its own."
                    )
        return [header for header, _ in named], matrix

    def beside(self) -> tuple[dict[str, dict[int, Any]], set[str]]:
        """The columns `context:` and `judge:` by row, and the headers that the contexts came from.

        A field that is the same for all of an item's hypotheses is the item's, and no context.
        """
        firsts, varying = dict[tuple[str, int], str](), set[str]()
        for column in self.columns:
            for key in filter(CONTEXT.fullmatch, column.beside):
                texts = column.beside[key].items()
                if any(firsts.setdefault((key, row), text) != text for row, text in texts):
                    varying.add(key)
        rows = {key: {r for k, r in firsts if k == key} for key in {k for k, _ in firsts}}
        for column in self.columns:  # One that retrieves nothing differs from one that does.
            varying |= {k for k in rows if rows[k] & ({*column.rows} - column.beside[k].keys())}
        found: defaultdict[str, dict[int, Any]] = defaultdict(dict)
        for header, columns in self._named:
            for key, cells in (pair for column in columns for pair in column.beside.items()):
                if key.startswith("judge:"):
                    found[f"{key}:{_name(header)}"] |= cells
                elif key in varying or key == OWN_CONTEXT:
                    contexts = found[f"context:{_name(header)}"]
                    for row, text in cells.items():
                        contexts[row] = "\n\n".join(dict.fromkeys([contexts.get(row, text), text]))
        return found, varying


def _told_apart(columns: list[OutputColumn]) -> Iterator[tuple[str, list[OutputColumn]]]:
    """Columns of one name are one hypothesis if they cover different items, and else several."""
    header = columns[0].header
    if _are_one(columns):
        yield header, columns
        return
    depth = min(len(column.details) for column in columns)
    ways = [
        (*one.details[:depth], one.file.parent.name, one.file.stem, str(one.file), str(number))
        for number, one in enumerate(columns, 1)
    ]
    for details in zip(*ways, strict=True):
        groups = defaultdict(list)
        for detail, column in zip(details, columns, strict=True):
            groups[" ".join(detail.split())[:_DETAIL_LENGTH]].append(column)
        if "" not in groups and all(map(_are_one, groups.values())):
            break
    room = MAX_NAME_LENGTH - _DETAIL_LENGTH - 3
    for detail, group in groups.items():
        yield f"pred:{_name(header)[:room]} ({detail})", group


def _are_one(columns: list[OutputColumn]) -> bool:
    """Tables may also repeat a column, as long as they agree."""
    if len(columns) == 1:
        return True
    rows = np.concatenate([np.unique(column.rows) for column in columns])
    items = len(np.unique(rows))
    if items == len(rows) or any(column.run is not None for column in columns):
        return items == len(rows)
    cells = np.hstack([[column.rows, column.codes] for column in columns])
    return bool(np.unique(cells, axis=1).shape[1] == items)


def _name(header: str) -> str:
    return header.removeprefix("pred:")


def lacking_warnings(headers: list[str], matrix: NDArray[np.int32], ids: list[str]) -> list[str]:
    lacking = np.flatnonzero((matrix == NO_OUTPUT).any(axis=0)).tolist()
    warnings = []
    for index in lacking[:_MOST_WARNINGS]:
        items = [ids[row] for row in np.flatnonzero(matrix[:, index] == NO_OUTPUT)]
        warnings.append(
            f"{quoted(_name(headers[index]))} lacks an output for {counted(len(items), 'item')}, "
            f"and abstains there: {listed(items, 5)}."
        )
    if others := [_name(headers[index]) for index in lacking[_MOST_WARNINGS:]]:
        warnings.append(f"These lack some items too: {listed(others)}.")
    return warnings
