"""A file's columns as they stand, so that they can be mapped even if reading it fails."""

from collections.abc import Sequence

from ulam.files.batch import flaw, scalar_text
from ulam.files.errors import check_limit
from ulam.files.formats import FORMATS
from ulam.files.labels import folded
from ulam.files.layouts import label_studio, opened
from ulam.files.layouts.logs import read_log
from ulam.files.limits import MAX_COLUMNS
from ulam.files.model import Source
from ulam.files.roles import ANSWER_KEYS, LONG_KEYS, POOL_KEYS, ROLE_OF_KEY, Roles

_ROLES = ROLE_OF_KEY | {"hypothesis": "hypothesis_name"}
_ROWS = 3
_CHARACTERS = 100


def read_headers(sources: Source | Sequence[Source]) -> list[tuple[str, str, list[str | None]]]:
    """Each header, the role that its name gives it, and its first values. A log has none."""
    roles, found = Roles(None, POOL_KEYS + LONG_KEYS + ANSWER_KEYS), {}
    for source in [sources] if isinstance(sources, Source) else sources:
        with opened(source) as file:
            if read_log(file):
                continue
            table = next(filter(None, (read(file, roles) for read in FORMATS)))
            first = (label_studio.read(table, roles) or table).first()
        for header in first.columns if first else ():
            if first and folded(header) not in found and not flaw(header):
                role = _ROLES.get(key := roles.key_of(header), key)
                found[folded(header)] = header, role, list(map(_brief, first.values(header, _ROWS)))
        check_limit(len(found), MAX_COLUMNS, "columns")
    return list(found.values())


def _brief(cell: object) -> str | None:
    text = scalar_text(cell)
    return text[:_CHARACTERS].encode(errors="replace").decode() if text else None
