"""What CSV files and sheets have in common: a header to find, and rows that are not data."""

import re
from collections.abc import Generator, Iterable, Sequence
from statistics import median_low

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ulam.files.batch import Batch, scalar_text
from ulam.files.errors import TableError, check_limit, counted, quoted
from ulam.files.labels import folded
from ulam.files.limits import MAX_COLUMNS
from ulam.files.roles import Roles, is_prefixed

HEAD_ROWS = 40  # the header is looked for among this many rows that are not empty
INDEX_HEADER = "unnamed column 1"

_NUMBERED = re.compile(r"column [0-9]+")
_UNSPACED_WORDS = re.compile("[\u3040-\u9fff]{5}")  # Chinese and Japanese
_DIGITS = re.compile(r"[0-9]+")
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


def is_headless(rows: Sequence[Sequence[str]], roles: Roles) -> bool:
    """Whether the first of these rows, which would be the header, is data like the others."""
    first, *others = [[cell.strip() for cell in row[: MAX_COLUMNS + 1]] for row in rows]
    if any(_NUMBERED.fullmatch(folded(name)) for name in roles.mapped_names()):
        return not any(_NUMBERED.fullmatch(folded(cell)) for cell in first)
    # pandas numbers the columns of an array.
    counting = [cell for cell in first if cell] == list(
        map(str, range(len(first) - (not first[0])))
    )
    if (
        roles.mapped
        or (counting and len(first) > 1 and first not in others)
        or any(map(is_prefixed, first))
    ):
        return False
    columns = [
        (cell, [row[at] for row in others if at < len(row) and row != first])
        for at, cell in enumerate(first)
    ]
    if known := [(cell, column) for cell, column in columns if roles.knows(cell)]:
        # "text" and "image" can be labels too, and then they come again further down.
        return all(cell in column for cell, column in known) and any(map(_is_prose, first))
    if len(first) == 1 and (" " in first[0] or _UNSPACED_WORDS.search(first[0])):
        return True
    return any(cell and _is_like(cell, column, roles) for cell, column in columns)


def _is_like(cell: str, column: list[str], roles: Roles) -> bool:
    if roles.is_class(cell) or cell in column or _is_prose(cell):
        return True
    shape = _DIGITS.sub("0", cell)  # as of t1, t2 and t3
    return "0" in shape and bool(column) and all(_DIGITS.sub("0", one) == shape for one in column)


def _is_prose(cell: str) -> bool:
    return len(cell.split()) > 3 or cell.endswith((".", "!", "。", "！")) or "://" in cell


def numbered_names(count: int, place: str, warnings: list[str]) -> list[str]:
    """For a table with no header."""
    check_limit(count, MAX_COLUMNS, "columns")
    how = (
        "each row was read as a text"
        if count == 1
        else 'the columns are numbered. Map them with `columns`, as in {"text": "column 2"}'
    )
    warnings.append(f"The first row, at {place}, looks like an item and not a header, so {how}.")
    return ["text"] if count == 1 else [f"column {number + 1}" for number in range(count)]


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
