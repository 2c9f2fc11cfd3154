"""The ranking and its history. Both come from the database, unless that lags behind the answers."""

from contextlib import suppress
from itertools import groupby

from ulam.auth.access import Access
from ulam.errors import Unavailable
from ulam.jobs import beliefs
from ulam.jobs.pools.columns import load_header
from ulam.jobs.service import Service
from ulam.schemas.reports import HistoryPoint, Hypothesis
from ulam.store import jobs, posteriors
from ulam.store.jobs import JobRecord
from ulam.store.posteriors import Belief

_MOST_HISTORY_POINTS = 500


def current_belief(service: Service, job: JobRecord, *, whole: bool = False) -> Belief:
    """The stored one, unless it lacks an answer because a round is under way or was cut short."""
    stored = posteriors.load_belief(service.database, job)
    if stored and (not whole or len(stored.hypotheses) == job.outline.hypotheses):
        return stored
    with service.live(job.id) as (job, live):
        belief = beliefs.belief_of(live, job, whole=whole)
    with suppress(Unavailable), service.database.write() as connection:
        if jobs.load(connection, job.id, lock=True).revision == belief.revision:
            posteriors.save_belief(connection, job.id, belief)
    return belief


def ranking(service: Service, access: Access) -> list[Hypothesis]:
    if access.job.is_draft:
        return []
    belief = current_belief(service, access.job, whole=True)
    names = load_header(service.database, belief.part_id).hypotheses
    return beliefs.ranking(belief.hypotheses, names, access.job.settings)


def history_points(service: Service, access: Access) -> list[HistoryPoint]:
    points = posteriors.load_history(service.database, access.job.id, _MOST_HISTORY_POINTS)
    return [point for point, _ in groupby(points.values())]
