"""What the hypotheses wrote as free text: a row for each distinct output of an item."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from sqlalchemy import bindparam, select

from ulam.store.database import Readable, fetch
from ulam.store.parts import Pool, in_pool
from ulam.store.schema import outputs, parts

_AT_ONCE = 2_000


class StoredOutput(NamedTuple):
    position: int
    item: int
    text: str
    context: str | None = None  # equal texts with different contexts are different outputs


_OF_JOB = outputs.c.part_id.in_(select(parts.c.id).where(parts.c.job_id == bindparam("job")))
_FIELDS = select(*(outputs.c[name] for name in StoredOutput._fields))
_AT = _FIELDS.where(_OF_JOB, outputs.c.position.in_(bindparam("positions", expanding=True)))


def at(source: Readable, job_id: str, positions: Collection[int]) -> dict[int, StoredOutput]:
    wanted = list(positions)
    return {
        row.position: StoredOutput(*row)
        for start in range(0, len(wanted), _AT_ONCE)
        for row in fetch(source, _AT, job=job_id, positions=wanted[start : start + _AT_ONCE])
    }


def first(source: Readable, pool: Pool, count: int) -> Iterator[StoredOutput]:
    """In order. No connection is held while the caller works on them."""
    chosen = _FIELDS.where(in_pool(outputs, pool)).order_by(outputs.c.position)
    for start in range(0, count, _AT_ONCE):
        page = chosen.where(outputs.c.position.between(start, min(start + _AT_ONCE, count) - 1))
        rows = fetch(source, page)
        yield from (StoredOutput(*row) for row in rows)


def any_context(source: Readable, job_id: str) -> bool:
    return bool(
        fetch(source, _FIELDS.where(_OF_JOB, outputs.c.context.is_not(None)).limit(1), job=job_id)
    )
