"""What CSV files and sheets have in common: a header to find, and rows that are not data."""

import re
from collections.abc import Generator, Iterable, Sequence
from statistics import median_low

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ulam.files.batch import Batch, scalar_text
from ulam.files.errors import TableError, check_limit, quoted
from ulam.files.labels import folded
from ulam.files.limits import MAX_COLUMNS
from ulam.files.model import Source
from ulam.files.roles import Roles, is_prefixed
from ulam.wording import counted

HEAD_ROWS = 40  # the header is looked for among this many rows that are not empty
INDEX_HEADER = "unnamed column 1"

_NUMBERED = re.compile(r"column [0-9]+")
_KINDS_OF_VALUE = re.compile(r"[0-9]"), re.compile(r"\S \S")
_TOTAL = re.compile(r"(grand )?totals?:?|sum:?|summe|gesamt|totale|totaal|итого|合计|合計")


def find_header(rows: Sequence[Sequence[str]], roles: Roles) -> tuple[int, int]:
    """Return the header's index among rows that are not empty, and how many names it knows."""
    cells = [[cell for cell in row[: MAX_COLUMNS + 1] if cell.strip()] for row in rows]
    known = [sum(map(roles.knows, set(row))) for row in cells]
    best = known.index(max(known))
    # A row of data can hold a word such as "text" too, so a full row above it comes first.
    certain = known[best] > 2 or any(map(is_prefixed, cells[best]))
    if known[best] and (certain or all(len(row) < len(cells[best]) for row in cells[:best])):
        return best, known[best]
    usual = median_low(map(len, cells))
    index = next(index for index, row in enumerate(cells) if 2 * len(row) > usual)
    return index, known[index]


def title_warnings(above: Sequence[Sequence[str]], place: str) -> list[str]:
    if not above:
        return []
    title = " ".join(cell.strip() for cell in above[0] if cell.strip())
    return [
        f"The header was found at {place}, and {counted(len(above), 'row')} above it left out, "
        f"starting with {quoted(title)}."
    ]


def stated_header(source: Source, roles: Roles) -> bool | None:
    """Whether the user says that there is a header. Naming "column 2" says that there is none."""
    if source.header is not None or not roles.mapped:
        return source.header
    return not any(_NUMBERED.fullmatch(folded(name)) for name in roles.mapped_names())


def is_headless(rows: Sequence[Sequence[str]], roles: Roles, stated: bool | None) -> bool:
    """Unless the user says, the first row is data only if it holds the same values as the rest."""
    first, *others = [[cell.strip() for cell in row[: MAX_COLUMNS + 1]] for row in rows]
    if stated is not None:
        return not (stated or any(_NUMBERED.fullmatch(folded(cell)) for cell in first))
    numbers = [cell for cell in first if cell]  # pandas numbers the columns of an array.
    if numbers == list(map(str, range(len(numbers)))) or any(map(roles.knows, first)):
        return False
    below = [row for row in others if row != first]
    columns = [
        (cell, column)
        for at, cell in enumerate(first)
        if cell and (column := [row[at] for row in below if at < len(row) and row[at]])
    ]
    is_met_again = any(
        cell in column or (roles.is_class(cell) and roles.holds_classes(column))
        for cell, column in columns
    )
    return is_met_again and not any(_stands_out(cell, column) for cell, column in columns)


def _stands_out(cell: str, column: list[str]) -> bool:
    """A name above numbers or sentences. A column "spam" may well hold the value "spam"."""
    return any(all(map(kind.search, column)) and not kind.search(cell) for kind in _KINDS_OF_VALUE)


def numbered_names(count: int, roles: Roles, place: str, warnings: list[str]) -> list[str]:
    """For a table with no header."""
    check_limit(count, MAX_COLUMNS, "columns")
    if not roles.mapped:
        how = "each row is a text" if count == 1 else "the columns are numbered"
        warnings.append(
            f"The first row, at {place}, was read as an item, and {how}. "
            "If it is the header, set `header` to true."
        )
    is_text = count == 1 and not roles.mapped
    return ["text"] if is_text else [f"column {number + 1}" for number in range(count)]


def header_names(cells: Sequence[str]) -> tuple[list[str], dict[str, str]]:
    """Distinct names, and for each that repeats a header, the first of that name.

    A column with no header, or with one that came before, is named for its position.
    """
    check_limit(len(cells), MAX_COLUMNS, "columns")
    names, repeats, seen = [], dict[str, str](), dict[str, str]()
    for index, cell in enumerate(cells):
        name = cell.strip() or _unnamed(index)
        while (first := seen.get(folded(name))) is not None:
            name = f"{name} (column {index + 1})"
            repeats[name] = repeats.get(first, first)
        seen[folded(name)] = name
        names.append(name)
    return names, {name: repeats[name] for name in names if name in repeats}


def without_repeats(
    batches: Iterable[Batch], repeats: dict[str, str], roles: Roles
) -> Generator[Batch]:
    """A join repeats columns. One that differs from the first can stay only as metadata."""
    for batch in batches:
        for name, first in repeats.items():
            one, other = (list(map(_plain, batch.values(header))) for header in (first, name))
            if one == other:
                del batch.columns[name]
            elif roles.key_of(first) != "metadata":
                row = next(row for row in range(len(batch)) if one[row] != other[row])
                raise TableError(
                    f"At {batch.place(row)}: two columns are both called {quoted(first)}, and "
                    f"hold {quoted(one[row])} and {quoted(other[row])}. Rename or remove one."
                )
        yield batch


def _plain(cell: object) -> str:
    return (scalar_text(cell) or "").strip()


def data_rows(batches: Iterable[Batch], warnings: list[str]) -> Generator[Batch]:
    """Leave out empty rows, repeats of the header, a closing total and empty unnamed columns."""
    held: Batch | None = None
    for batch in batches:
        batch = _without(batch, _rows_matching(batch, header=False))
        if len(repeats := _rows_matching(batch, header=True)):
            _warn_once(warnings, "Rows that repeat the header were left out.")
            batch = _without(batch, repeats)
        if len(batch):
            if held is not None:
                yield _named_columns(held, warnings)
            held = batch
    if held is not None:
        if _ends_with_total(held):
            warnings.append(f"The row of totals at {held.place(len(held) - 1)} was left out.")
            held = _without(held, np.array([len(held) - 1]))
        if len(held):
            yield _named_columns(held, warnings)


def _unnamed(index: int) -> str:
    return f"unnamed column {index + 1}"


def _trimmed(cells: pa.Array) -> pa.Array:
    return pc.utf8_trim_whitespace(cells.fill_null(""))


def _rows_matching(batch: Batch, header: bool) -> NDArray[np.intp]:
    """The rows equal to the header, or else the empty ones. One column usually settles it."""
    rows = np.arange(len(batch) if not header or len(batch.columns) > 1 else 0)
    for index, name in enumerate(batch.columns):
        if not len(rows):
            break
        wanted = name if header and name != _unnamed(index) else ""
        same = pc.equal(_trimmed(batch.text(name).take(rows)), wanted)
        rows = rows[same.to_numpy(zero_copy_only=False)]
    return rows


def _without(batch: Batch, rows: NDArray[np.intp]) -> Batch:
    if not len(rows):
        return batch
    return batch.take(np.delete(np.arange(len(batch)), rows).tolist())


def _ends_with_total(batch: Batch) -> bool:
    """A word such as "Total", then only sums, and a gap under a column that is full of words."""
    columns = [_trimmed(batch.text(name)[-2:]).to_pylist() for name in batch.columns]
    filled = [cells[-1] for cells in columns if cells[-1]]
    if not _TOTAL.fullmatch(folded(filled[0])) or any(map(_has_letters, filled[1:])):
        return False
    return any(_has_letters(cells[0]) and not cells[-1] for cells in columns)


def _has_letters(text: str) -> bool:
    return any(map(str.isalpha, text))


def _named_columns(batch: Batch, warnings: list[str]) -> Batch:
    for index, name in enumerate(list(batch.columns)):
        if name != _unnamed(index):
            continue
        if pc.any(pc.not_equal(_trimmed(batch.text(name)), "")).as_py():
            if name != INDEX_HEADER:  # which its own layout looks into
                _warn_once(warnings, f"Column {index + 1} has values but no header.")
        else:
            del batch.columns[name]
    return batch


def _warn_once(warnings: list[str], warning: str) -> None:
    if warning not in warnings:
        warnings.append(warning)
