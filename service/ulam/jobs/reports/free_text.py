"""Reports on a pool of free text: its hypotheses head to head, and its judges."""

import numpy as np

from ulam.auth.access import Access
from ulam.jobs import capabilities
from ulam.jobs.reports.ranking import ranking
from ulam.jobs.service import Service
from ulam.schemas.decisions import Interval
from ulam.schemas.ratings import HeadToHead, Judge, Lean
from ulam.search import ranking as ranked
from ulam.search.judging import judge_reports

_MOST_HEAD_TO_HEAD = 12


def head_to_head(service: Service, access: Access) -> HeadToHead:
    access.job.check_started()
    capabilities.require(access.job, "head-to-head")
    top = [one.name for one in ranking(service, access) if not one.retired]
    with service.live(access.job.id) as (_, live):
        engine, names = live.engine, live.hypotheses
        top = [name for name in top if name in names][:_MOST_HEAD_TO_HEAD]
        table = np.dstack(ranked.head_to_head(engine, np.array(list(map(names.index, top)))))
        return HeadToHead(
            hypotheses=top,
            cells=[[Interval(value=v, low=a, high=b) for v, a, b in row] for row in table.tolist()],
            even=0.5 * engine.kind.scale.head_to_head,
            leans={name: Lean(**one._asdict()) for name, one in engine.posterior.leans().items()},
            circle=[names[engine.column(one)] for one in engine.posterior.circle()],
        )


def judges(service: Service, access: Access) -> list[Judge]:
    if access.job.is_draft:
        return []
    with service.live(access.job.id) as (_, live):
        reports, names = judge_reports(live.engine, live.columns.header.judges), live.hypotheses
    return [
        Judge(
            name=one.name,
            machine=one.machine,
            outputs=one.outputs,
            compared=one.compared,
            correlation=None
            if one.correlation is None
            else Interval(value=one.correlation, low=one.low, high=one.high),
            pick=None if one.pick is None else names[one.pick],
            picks_leader=one.picks_leader,
        )
        for one in reports
    ]
