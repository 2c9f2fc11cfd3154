"""A file's columns as they stand, so that they can be mapped even if reading it fails."""

from ulam.files.batch import flaw, scalar_text
from ulam.files.errors import check_limit
from ulam.files.formats import FORMATS
from ulam.files.layouts import label_studio, opened
from ulam.files.layouts.logs import read_log
from ulam.files.limits import MAX_COLUMNS
from ulam.files.model import Source
from ulam.files.roles import ANSWER_KEYS, POOL_KEYS, ROLE_OF_KEY, Roles

_ROWS = 3
_CHARACTERS = 100


def read_headers(source: Source) -> list[tuple[str, str, list[str | None]]]:
    """Each header, the role that its name gives it, and its first values. A log has none."""
    roles = Roles(None, POOL_KEYS + ANSWER_KEYS)
    with opened(source) as file:
        if read_log(file):
            return []
        table = next(filter(None, (read(file, roles) for read in FORMATS)))
        batches = (label_studio.read(table, roles) or table).batches
        first = next(batches, None)
        batches.close()
    if first is None:
        return []
    check_limit(len(first.columns), MAX_COLUMNS, "columns")
    keys = {header: roles.key_of(header) for header in first.columns}
    return [
        (header, ROLE_OF_KEY.get(key, key), [_brief(cell) for cell in first.values(header, _ROWS)])
        for header, key in keys.items()
        if not flaw(header)
    ]


def _brief(cell: object) -> str | None:
    text = scalar_text(cell)
    return text[:_CHARACTERS].encode(errors="replace").decode() if text else None
