from typing import Annotated

from fastapi import APIRouter, Query

from ulam.api.dependencies import Admitting, DownloadTurn, Manager, Ulam, Watcher
from ulam.jobs import members
from ulam.jobs.reports import annotators, breakdowns, free_text, pool, ranking
from ulam.schemas.base import Name
from ulam.schemas.decisions import SlicedRanking
from ulam.schemas.pools import Items
from ulam.schemas.ratings import Criteria, HeadToHead, Judges
from ulam.schemas.reports import (
    AnnotatorChange,
    Annotators,
    Disputes,
    History,
    PoolReport,
)

router = APIRouter(prefix="/v1/jobs/{job}", tags=["progress"])


@router.get("/history")
def read_history(service: Ulam, access: Watcher) -> History:
    """Confidence and P(best) over answers, thinned to at most 500 points."""
    return History(points=ranking.history_points(service, access))


@router.get("/hypotheses")
async def list_hypotheses(
    service: Ulam,
    admission: Admitting,
    access: Watcher,
    by: Name | None = None,
    criterion: Name | None = None,
) -> SlicedRanking:
    """Every hypothesis, best first. With `by`, also within each value of that metadata column."""
    lane = admission.tallies if by is criterion is None else admission.analyses
    return await lane.shared(breakdowns.sliced_ranking, service, access, by, criterion)


@router.get("/criteria")
async def list_criteria(service: Ulam, admission: Admitting, access: Watcher) -> Criteria:
    """A ranking for each of the job's criteria."""
    found = await admission.analyses.shared(breakdowns.by_criterion, service, access)
    return Criteria(criteria=found)


@router.get("/head-to-head")
async def read_head_to_head(service: Ulam, admission: Admitting, access: Watcher) -> HeadToHead:
    """Each of the top hypotheses against each, and people's leans to the first or longer output."""
    return await admission.tallies.shared(free_text.head_to_head, service, access)


@router.get("/judges")
async def list_judges(service: Ulam, admission: Admitting, access: Watcher) -> Judges:
    """How well each judge of free text tracks people, and whom it alone would pick."""
    return Judges(judges=await admission.analyses.shared(free_text.judges, service, access))


@router.get("/items")
def list_items(
    service: Ulam,
    access: Watcher,
    _: DownloadTurn,
    limit: Annotated[int, Query(ge=1, le=10_000)] = 100,
    cursor: Annotated[str, Query(pattern=r"^([0-9]{1,9}(-[0-9]{1,18})?)?$")] = "",
) -> Items:
    """The items, in file order. Pass `next_cursor` as `cursor` until it is null.

    If the pool is replaced between two pages, the second gets 409.
    """
    return pool.list_items(service, access, cursor, limit)


@router.get("/annotators")
async def list_annotators(service: Ulam, admission: Admitting, access: Watcher) -> Annotators:
    """Each annotator's answers, estimated error, agreement and speed."""
    return Annotators(
        annotators=await admission.tallies.shared(annotators.annotators, service, access)
    )


@router.patch("/annotators/{name:path}", status_code=204)
def change_annotator(service: Ulam, access: Manager, name: Name, change: AnnotatorChange) -> None:
    """Exclude an annotator, or mark them as a machine or an expert, or take any of that back.

    Spaces around the name are ignored, which lets a browser send the names `.` and `..`.
    """
    members.change_annotator(service, access, name, change)


@router.get("/disputes")
async def list_disputes(
    service: Ulam,
    admission: Admitting,
    access: Watcher,
    limit: Annotated[int, Query(ge=1, le=200)] = 10,
) -> Disputes:
    """The items on which annotators differ most, then those whose answer is probably wrong."""
    return Disputes(
        disputes=await admission.tallies.shared(annotators.disputes, service, access, limit)
    )


@router.get("/report")
async def read_pool_report(
    service: Ulam,
    admission: Admitting,
    access: Watcher,
    alpha: Annotated[
        float | None, Query(ge=0, lt=0.5, description="A bound on the annotators' error.")
    ] = None,
) -> PoolReport:
    """The pool's structure, and what Nowak's Theorem 2 guarantees for it."""
    return await admission.analyses.shared(pool.pool_report, service, access, alpha)
