"""The columns that exports of free text have, in the form that an import reads back."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ulam.jobs import capabilities, forms
from ulam.jobs.pools.columns import Columns
from ulam.schemas.pools import Item
from ulam.store import outputs
from ulam.store.database import Database
from ulam.store.jobs import JobRecord
from ulam.store.outputs import StoredOutput


class OutputColumns:
    """Of an answer or a label: the outputs, their contexts if any has one, and each criterion."""

    def __init__(self, database: Database, job: JobRecord) -> None:
        shown = [column for column, _ in capabilities.kind(job.settings).outputs]
        self._contexts = bool(shown) and outputs.any_context(database, job.id)
        contexts = [f"{column}_context" for column in shown] if len(shown) > 1 else ["context"]
        criteria = [f"label:{name}" for name in job.settings.criteria or ()]
        self.fields: dict[str, type] = dict.fromkeys(
            [*shown, *contexts * self._contexts, *criteria], str
        )

    def cells(self, shown: list[StoredOutput], said: forms.Said) -> Iterator[str | None]:
        yield from (one.text for one in shown)
        yield from (one.context for one in shown if self._contexts)
        yield from (said["labels"] or {}).values()


class BesideColumns:
    """Of a pool: each hypothesis's context, and each judge's scores."""

    def __init__(self, database: Database, job: JobRecord, pool: Columns) -> None:
        names, self._pool = pool.header.hypotheses, pool
        self._with_context = names if outputs.any_context(database, job.id) else []
        judged = (f"judge:{judge}:{name}" for judge in pool.header.judges for name in names)
        self.fields: dict[str, type] = {f"context:{name}": str for name in self._with_context}
        self.fields |= dict.fromkeys(judged, float)

    def cells(self, position: int, item: Item) -> Iterator[Any]:
        yield from map(item.contexts.get, self._with_context)
        if self._pool.header.judges:
            written = self._pool.predictions[position]
            scores = np.where(written >= 0, self._pool.scores[:, written], np.nan)
            yield from (None if np.isnan(score) else float(str(score)) for score in scores.flat)
