"""What a job's posterior says of each hypothesis and annotator, in the form that is stored."""

import numpy as np

from ulam.jobs.live import LiveJob
from ulam.jobs.pools.columns import Array
from ulam.schemas.reports import Hypothesis
from ulam.search.posteriors.best.posterior import MANY_HYPOTHESES
from ulam.store.jobs import JobRecord
from ulam.store.posteriors import Belief

_FOREMOST = 10  # as many as a summary lists


def belief_of(live: LiveJob, job: JobRecord, *, whole: bool = False) -> Belief:
    """Of a wide pool it holds only those that a summary needs, unless asked for the `whole`."""
    search, columns = live.search, np.arange(len(live.hypotheses))
    if not whole and len(columns) > MANY_HYPOTHESES and job.settings.target == "best":
        columns = np.union1d(search.foremost(_FOREMOST), np.argsort(-live.unread)[:_FOREMOST])
    mean, low, high = search.accuracy(columns)
    figures: dict[str, Array] = {
        "column": columns.astype(np.int32),
        "p_best": search.p_best[columns],
        "accuracy": mean,
        "accuracy_low": low,
        "accuracy_high": high,
        "contender": np.isin(columns, search.contenders),
        "unread": live.unread[columns],
    }
    if live.hypotheses and (gaps := search.gaps(columns)):
        figures |= {"gap": gaps.mean, "gap_low": gaps.low, "gap_high": gaps.high}
    fields = [(name, values.dtype) for name, values in figures.items()]
    records = np.rec.fromarrays(list(figures.values()), fields)
    order = np.lexsort((-mean, -figures["p_best"], columns != search.leader))
    errors = np.column_stack(search.annotator_errors()).tolist()
    by_name = dict(zip(search.ledger.names, errors, strict=True))
    return Belief(job.revision, job.outline.arrays, records[order], by_name)


def ranking(belief: Belief, names: list[str], top: int | None = None) -> list[Hypothesis]:
    fields = belief.hypotheses.dtype.names or ()
    records = (dict(zip(fields, row, strict=True)) for row in belief.hypotheses[:top].tolist())
    return [
        Hypothesis(
            name=names[record.pop("column")],
            score=record["accuracy"],
            score_low=record["accuracy_low"],
            score_high=record["accuracy_high"],
            **record,
        )
        for record in records
    ]
