"""Dotted paths into nested data, such as `response.choices.0.text`."""

from collections.abc import Generator, Iterable
from typing import Any

from ulam.files.batch import Batch
from ulam.files.cells.values import nested
from ulam.files.labels import folded
from ulam.files.roles import Roles


def dig(value: Any, path: str) -> Any:
    """The value at the path, or None. At each level the longest key wins, dots and all."""
    while isinstance(value, dict | list):
        if isinstance(value, list):
            key, _, rest = path.partition(".")
            if not key.isdecimal() or int(key) >= len(value):
                return None
            value = value[int(key)]
        elif (found := _longest_key(value, path)) is None:
            return None
        else:
            value, rest = value[found], path[len(found) + 1 :]
        if not rest:
            return value
        path = rest
    return None


def with_paths(batches: Iterable[Batch], roles: Roles) -> Generator[Batch]:
    """Add a column for each path in `columns` that leads somewhere. `a.*` is every key of `a`."""
    paths = [name for name in roles.mapped_names() if "." in name]
    for batch in batches:
        headers = {folded(header): header for header in batch.columns} if paths else {}
        for path in paths:
            parent = _longest_key(headers, path.casefold())
            if parent is None or parent == path.casefold():
                continue
            cells = list(map(nested, batch.values(headers[parent])))
            for header in _expanded(path, len(parent) + 1, cells):
                values = [dig(cell, header[len(parent) + 1 :]) for cell in cells]
                if any(value is not None for value in values):
                    batch.columns.setdefault(header, values)
        yield batch


def _expanded(path: str, start: int, cells: list[Any]) -> Iterable[str]:
    if not path.endswith(".*"):
        return [path]
    inner = path[start:-2]
    holders = (dig(cell, inner) if inner else cell for cell in cells)
    return {path[:-1] + key: None for one in holders if isinstance(one, dict) for key in one}


def _longest_key(holder: dict[str, Any], path: str) -> str | None:
    while path and path not in holder:
        path = path.rpartition(".")[0]
    return path or None
