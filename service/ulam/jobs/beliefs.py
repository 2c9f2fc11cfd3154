"""What a job's posterior says of each hypothesis and annotator, in the form that is stored."""

import numpy as np

from ulam.jobs.live import LiveJob
from ulam.jobs.naming import costs_of
from ulam.jobs.pools.columns import Array
from ulam.schemas.jobs import JobSettings
from ulam.schemas.reports import Hypothesis
from ulam.search.posteriors.best.posterior import MANY_HYPOTHESES
from ulam.search.served import ServedSearch
from ulam.store.jobs import JobRecord
from ulam.store.posteriors import Belief

FOREMOST = 10  # as many as a summary lists


def belief_of(live: LiveJob, job: JobRecord, *, whole: bool = False) -> Belief:
    """Of a wide pool it holds only those that a summary needs, unless asked for the `whole`."""
    search, columns = live.search, np.arange(len(live.hypotheses))
    if not whole and len(columns) > MANY_HYPOTHESES and job.settings.target == "best":
        columns = np.union1d(search.foremost(FOREMOST), np.argsort(-live.unread)[:FOREMOST])
    errors = np.column_stack(search.annotator_errors()).tolist()
    by_name = dict(zip(search.ledger.names, errors, strict=True))
    return Belief(
        job.revision, job.outline.arrays, records_of(search, columns, live.unread), by_name
    )


def records_of(search: ServedSearch, columns: Array, unread: Array) -> Array:
    """One for each of these columns, best first, with the figures of a `Hypothesis`."""
    accuracy, running = search.accuracy(columns), search.in_the_running[columns]
    score = search.scores(columns) if search.settings.by_class else accuracy
    figures: dict[str, Array] = {
        "column": columns.astype(np.int32),
        "p_best": search.p_best[columns],
        "contender": np.isin(columns, search.contenders) & running,
        "retired": ~running,
        "unread": unread[columns],
    }
    gaps = search.gaps(columns) if len(columns) else None
    for name, estimate in (("accuracy", accuracy), ("score", score), ("gap", gaps)):
        figures |= zip((name, f"{name}_low", f"{name}_high"), estimate or (), strict=False)
    fields = [(name, values.dtype) for name, values in figures.items()]
    records = np.rec.fromarrays(list(figures.values()), fields)
    order = (-score.mean, -figures["p_best"], figures["retired"], columns != search.leader)
    return records[np.lexsort(order)]


def ranking(
    records: Array, names: list[str], settings: JobSettings, top: int | None = None
) -> list[Hypothesis]:
    fields, costs = records.dtype.names or (), costs_of(settings, names)
    ranked = []
    for row in records[:top].tolist():
        figures = dict(zip(fields, row, strict=True))
        column = figures.pop("column")
        if costs is not None and not np.isnan(costs[column]):
            figures["cost"] = costs[column]
        ranked.append(Hypothesis(name=names[column], **figures))
    return ranked
