"""Another tool keeps an item's text under the name that it was given. It checks the ids."""

from collections.abc import Callable, Iterator
from typing import Any

from ulam.files.batch import Batch, Table
from ulam.files.labels import folded
from ulam.files.roles import Roles

ShownAs = Callable[[list[Any], str], str | None]
_Place = tuple[str, str | None]  # a header, and a key if its cells are objects

_SAMPLE_ROWS = 20


def with_shown(table: Table, roles: Roles, shown_as: ShownAs) -> Iterator[Batch]:
    """The batches, with whatever holds the items' text or image given that role."""
    first = table.first()
    places = _find(first, roles, shown_as) if first else {}
    for key, place in places.items():
        roles.give(_header(place), key)
    for batch in table.batches:
        for place in places.values():
            if place[1] and place[0] in batch.columns:
                batch.columns[_header(place)] = _cells(batch, place)
        yield batch


def _find(batch: Batch, roles: Roles, shown_as: ShownAs) -> dict[str, _Place]:
    taken, samples = {*roles.mapped, *map(roles.key_of, batch.columns)}, {}
    for header in () if "text" in taken else batch.columns:
        if roles.key_of(header) == "metadata" and folded(header) not in ("id", "query"):
            [cell] = batch.values(header, 1)
            for key in cell if isinstance(cell, dict) else [None]:
                samples[header, key] = _cells(batch, (header, key), _SAMPLE_ROWS)
    found: dict[str, _Place] = {}
    # Of an item's several texts, the one that tells most items apart.
    for place in sorted(samples, key=lambda place: -len(set(map(str, samples[place])))):
        cells, name = samples[place], place[1] or place[0]
        if not roles.holds_classes(cells) and (role := shown_as(cells, name)) and role not in taken:
            found.setdefault(role, place)
    return found


def _header(place: _Place) -> str:
    return ".".join(filter(None, place))


def _cells(batch: Batch, place: _Place, rows: int | None = None) -> list[Any]:
    header, key = place
    cells = batch.values(header, rows)
    return [cell.get(key) if isinstance(cell, dict) else None for cell in cells] if key else cells
