"""Cells that hold more than one value: a map of probabilities, a list of features, a picture."""

from collections.abc import Generator, Iterable
from typing import Any

from ulam.files.batch import Batch, scalar_text
from ulam.files.cells.media import address
from ulam.files.cells.values import nested
from ulam.files.errors import check_limit, quoted
from ulam.files.labels import is_missing
from ulam.files.limits import MAX_COLUMNS
from ulam.files.roles import Roles, own_name

_PREDICTING = ("hypotheses", "probabilities", "prediction")
_MAY_BE_PACKED = (*_PREDICTING, "features", "image", "audio")
_NOT_CLASSES = {"label", "score", "confidence", "answer"}
_GLANCE = 8


def unpacked(batches: Iterable[Batch], roles: Roles, maps: bool) -> Generator[Batch]:
    """A column's first value says whether it is packed. `maps` is whether to look for those."""
    packed: dict[str, str | None] = {}  # by header, the key of one that is
    lengths: dict[str, int] = {}  # of the lists of features
    for batch in batches:
        for header in list(batch.columns):
            if header not in packed:
                if (key := roles.key_of(header)) not in _MAY_BE_PACKED:
                    packed[header] = None
                elif (cell := _first_value(batch, header)) is not None:
                    packed[header] = key if _is_packed(nested(cell), key, maps) else None
            if found := packed.get(header):
                _unpack(batch, header, found, roles, lengths)
                check_limit(len(batch.columns), MAX_COLUMNS, "columns")
        yield batch


def _first_value(batch: Batch, header: str) -> Any:
    for rows in _GLANCE, None:
        for cell in batch.values(header, rows):
            if not _is_empty(cell):
                return cell
    return None


def _is_empty(cell: object) -> bool:
    if isinstance(cell, dict | list | bytes):
        return not cell
    return not (text := (scalar_text(cell) or "").strip()) or is_missing(text)


def _is_packed(cell: object, key: str, maps: bool) -> bool:
    if key in _PREDICTING:
        return maps and _chances(cell, any_numbers=key == "probabilities") is not None
    return isinstance(cell, list if key == "features" else (dict, bytes))


def _chances(cell: object, any_numbers: bool) -> dict[Any, Any] | None:
    """A map of class to probability, also in the form that Transformers' pipelines give."""
    scored: list[Any] = cell if isinstance(cell, list) else [cell]
    if all(isinstance(one, dict) and one.keys() == {"label", "score"} for one in scored):
        cell = {scalar_text(one["label"]): one["score"] for one in scored}
    if not isinstance(cell, dict) or not _NOT_CLASSES.isdisjoint(cell):
        return None
    values = (value for value in cell.values() if not _is_empty(value))
    fit = all(type(value) in (int, float) and (any_numbers or 0 <= value <= 1) for value in values)
    return cell if fit else None


def _unpack(batch: Batch, header: str, key: str, roles: Roles, lengths: dict[str, int]) -> None:
    cells = [None if _is_empty(cell) else nested(cell) for cell in batch.values(header)]
    if key in ("image", "audio"):
        batch.columns[header] = cells
        batch.columns[header] = batch.converted(header, address)
        return
    name = own_name(header, key)
    prefix = {"features": f"feature:{name}.", "prediction": "prob:"}.get(key, f"prob:{name}:")
    columns: dict[object, list[Any]] = {}
    for row, cell in enumerate(cells):
        if cell is None:
            continue
        if key != "features":
            parts, shape = _chances(cell, any_numbers=True), "a map of class to probability"
        else:
            fits = isinstance(cell, list) and lengths.setdefault(header, len(cell)) == len(cell)
            parts, shape = dict(enumerate(cell)) if fits else None, "a list as long as the first"  # type: ignore[arg-type]
        if parts is None:
            raise batch.error(row, header, f"{quoted(cell)} is not {shape}.")
        for part, value in parts.items():
            if part not in columns:
                check_limit(len(columns) + 1, MAX_COLUMNS, "columns")
                columns[part] = [None] * len(cells)
            columns[part][row] = value
    batch.columns[header] = _stated_labels(cells)
    if key in ("features", "probabilities"):
        del batch.columns[header]
        roles.forget(header)
    batch.columns |= {f"{prefix}{scalar_text(part)}": values for part, values in columns.items()}


def _stated_labels(cells: list[Any]) -> list[Any]:
    """A pipeline's top label stands whatever its score, which may be another class's."""
    tops = [cell[0] if isinstance(cell, list) and len(cell) == 1 else cell for cell in cells]
    if all(top is None or (isinstance(top, dict) and "label" in top) for top in tops):
        return [top and top["label"] for top in tops]
    return [None] * len(cells)
