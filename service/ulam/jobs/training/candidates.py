"""What a model is told of the job's hypotheses."""

import numpy as np

from ulam.jobs import naming
from ulam.jobs.live import LiveJob
from ulam.jobs.training.own_hypotheses import OWN_NAME
from ulam.learn.examples import Aim, Candidates
from ulam.search.metrics.base import Counts
from ulam.store.jobs import JobRecord


def candidates_of(job: JobRecord, live: LiveJob) -> Candidates | None:
    """Those that a caller can run: neither the retired ones, nor the job's earlier models."""
    engine, names = live.engine, live.hypotheses
    if engine.leader is None:
        return None
    columns = [
        c
        for c in np.flatnonzero(engine.in_the_running).tolist()
        if not OWN_NAME.fullmatch(names[c])
    ]
    if not columns:
        return None
    if engine.leader in columns:
        winner = columns.index(engine.leader)
    else:
        winner = int(engine.posterior.scores(engine.pool.hypothesis_of[columns]).mean.argmax())
    costs, votes = naming.costs_of(job.settings, names), live.columns.predictions
    return Candidates(
        [names[column] for column in columns],
        votes if len(columns) == len(names) else votes[:, columns],
        winner,
        None if costs is None else costs[columns],
    )


def aim_of(job: JobRecord, live: LiveJob) -> Aim:
    settings, metric = job.settings, live.engine.settings.metric
    return Aim(
        settings.metric,
        lambda *counts: metric.scores(Counts(*counts)),
        settings.tolerance,
        settings.confidence,
    )
