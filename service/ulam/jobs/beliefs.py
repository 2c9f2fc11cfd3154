"""What a job's posterior says of each hypothesis and annotator, in the form that is stored."""

import numpy as np

from ulam.jobs.live import LiveJob
from ulam.search import ranking
from ulam.store.beliefs import Belief
from ulam.store.jobs import JobRecord

TOP = 10  # as many as a summary lists


def belief_of(live: LiveJob, job: JobRecord, *, whole: bool = False) -> Belief:
    """Of a wide pool it holds only those that a summary needs, unless asked for the `whole`."""
    engine, columns = live.engine, np.arange(len(live.hypotheses))
    if not whole and (top := ranking.top_columns(engine, TOP)) is not None:
        columns = np.union1d(top, np.argsort(-live.unread)[:TOP])
    errors = np.column_stack(engine.annotator_errors()).tolist()
    by_name = dict(zip(engine.ledger.names, errors, strict=True))
    records = ranking.records_of(engine, columns, live.unread)
    return Belief(job.revision, job.outline.arrays, records, by_name)
