"""A pool as a notebook's caller gave it, with its names and metadata."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

from ulam.arrays import Votes
from ulam.notebook.names import Naming
from ulam.search.pool import Pool
from ulam.search.population import Origins


class Described(NamedTuple):
    pool: Pool
    hypotheses: Naming
    classes: Naming
    ids: Sequence[str] | None
    predictions: Votes  # items × columns, with -1 for none
    outputs: Sequence[Any] = ()
    warnings: Sequence[str] = ()
    texts: Sequence[str] | None = None
    metadata: Sequence[str] | None = None  # a JSON object for each item

    def values(self, argument: str, column: Any) -> list[Any]:
        """One for each item: those given, or those of the metadata column with that name."""
        if isinstance(column, str):
            rows = [json.loads(one) for one in self.metadata or ()]
            if not any(column in row for row in rows):
                raise ValueError(f"{argument}: the pool has no metadata column {column!r}")
            return [row.get(column) for row in rows]
        if len(column) != self.pool.n_items:
            raise ValueError(f"{argument} needs a value for each of {self.pool.n_items} items")
        return list(column)

    def origins(self, group: Any) -> Origins:
        origins, firsts = Origins.plain(self.pool.n_items), dict[str, int]()
        for item, value in enumerate(() if group is None else self.values("group", group)):
            if str(value) not in ("", "None", "nan", "<NA>"):
                origins.groups[item] = firsts.setdefault(str(value), item)
        return origins
