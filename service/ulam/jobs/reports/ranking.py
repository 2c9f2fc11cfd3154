"""The ranking and its history. Both come from the database, unless that lags behind the answers."""

from contextlib import suppress
from itertools import groupby

from ulam.auth.access import Access
from ulam.errors import Unavailable
from ulam.jobs.beliefs import belief_of
from ulam.jobs.naming import costs_of
from ulam.jobs.pools.columns import load_header
from ulam.jobs.service import Service
from ulam.schemas.reports import HistoryPoint, Hypothesis
from ulam.search import ranking as ranked
from ulam.store import beliefs, jobs
from ulam.store.beliefs import Belief
from ulam.store.jobs import JobRecord

_MOST_HISTORY_POINTS = 500


def current_belief(service: Service, job: JobRecord, *, whole: bool = False) -> Belief:
    """The stored one, unless it lacks an answer because a round is under way or was cut short."""
    stored = beliefs.load_belief(service.database, job)
    if stored and (not whole or len(stored.hypotheses) == job.outline.hypotheses):
        return stored
    with service.live(job.id) as (job, live):
        belief = belief_of(live, job, whole=whole)
    with suppress(Unavailable), service.database.write() as connection:
        if jobs.load(connection, job.id, lock=True).revision == belief.revision:
            beliefs.save_belief(connection, job.id, belief)
    return belief


def ranking(service: Service, access: Access) -> list[Hypothesis]:
    if access.job.is_draft:
        return []
    belief = current_belief(service, access.job, whole=True)
    names = load_header(service.database, belief.part_id).hypotheses
    return ranked.ranking(belief.hypotheses, names, costs_of(access.job.settings, names))


def history_points(service: Service, access: Access) -> list[HistoryPoint]:
    points = beliefs.load_history(service.database, access.job.id, _MOST_HISTORY_POINTS)
    return [HistoryPoint(**point.model_dump()) for point, _ in groupby(points.values())]
