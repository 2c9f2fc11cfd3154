"""The metadata columns of a whole pool."""

import json
from collections import Counter, defaultdict

from ulam.jobs.naming import MOST_SLICES
from ulam.jobs.pools.columns import metadata_text
from ulam.schemas.decisions import MetadataColumn
from ulam.store import parts
from ulam.store.database import Database
from ulam.store.jobs import JobRecord


def metadata_columns(database: Database, job: JobRecord) -> list[MetadataColumn]:
    items = 0 if job.is_draft else job.outline.items
    seen: defaultdict[str, Counter[str | None]] = defaultdict(Counter)
    for item in parts.items_between(database, job.id, 0, items):
        for name, value in json.loads(item.metadata or "{}").items():
            # Past the limit only the fact is kept, since a column may hold a long text an item.
            if len(seen[name]) <= MOST_SLICES:
                seen[name][metadata_text(value)] += 1
    return [_column(name, counts, items) for name, counts in seen.items()]


def _column(name: str, counts: Counter[str | None], items: int) -> MetadataColumn:
    counts[None] += items - counts.total()
    values = [value for value, _ in (+counts).most_common()]
    return MetadataColumn(name=name, values=values if len(values) <= MOST_SLICES else None)
