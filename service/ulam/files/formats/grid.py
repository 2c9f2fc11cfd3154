"""What CSV files and sheets have in common: a header to find, and rows that are not data."""

import re
from collections.abc import Generator, Iterable, Sequence
from statistics import median_low

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ulam.files.batch import Batch
from ulam.files.errors import TableError, check_limit, counted, quoted
from ulam.files.labels import folded
from ulam.files.limits import MAX_COLUMNS
from ulam.files.roles import Roles, is_prefixed

HEAD_ROWS = 40  # the header is looked for among this many rows that are not empty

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


def header_names(cells: Sequence[str], place: str) -> list[str]:
    """Trimmed and distinct; a column with no header is named for its position."""
    check_limit(len(cells), MAX_COLUMNS, "columns")
    names = [cell.strip() or _unnamed(index) for index, cell in enumerate(cells)]
    seen: dict[str, int] = {}
    for index, name in enumerate(names):
        if (other := seen.setdefault(folded(name), index)) != index:
            raise TableError(
                f"At {place}: columns {other + 1} and {index + 1} are both called {quoted(name)}. "
                "The first row must be a header, with another name for each column."
            )
    return names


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
            _warn_once(warnings, f"Column {index + 1} has values but no header.")
        else:
            del batch.columns[name]
    return batch


def _warn_once(warnings: list[str], warning: str) -> None:
    if warning not in warnings:
        warnings.append(warning)
