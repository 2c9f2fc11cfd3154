"""A job's result taken apart: by a metadata column, and by class."""

from collections.abc import Callable
from functools import partial

import numpy as np

from ulam.auth.access import Access
from ulam.errors import Conflict
from ulam.jobs import beliefs
from ulam.jobs.naming import column_of, slices_of
from ulam.jobs.reports.ranking import ranking
from ulam.jobs.service import Service
from ulam.schemas.decisions import ClassReport, ClassResult, Interval, Slice, SlicedRanking
from ulam.search.posteriors.base import Estimate
from ulam.search.served import ServedSearch
from ulam.search.side_search import SideSearch
from ulam.store.jobs import JobRecord

_MOST_CLASSES = 50
_PROBABLY = 0.8


def sliced_ranking(service: Service, access: Access, by: str | None) -> SlicedRanking:
    job = access.job
    whole = SlicedRanking(hypotheses=ranking(service, access), warnings=job.summary.warnings, by=by)
    if by is not None:
        _check_hypotheses(job)
        whole.slices = slices(service, job, by)
    return whole


def slices(service: Service, job: JobRecord, by: str) -> list[Slice]:
    with service.live(job.id) as (job, live):
        names, leader, predictions = live.hypotheses, live.search.leader, live.columns.predictions
    found = []
    for value, items in slices_of(service.database, job, by).items():
        unread = (predictions[items] < 0).mean(0)
        result = Slice(
            value=value, items=len(items), labelled_items=0, other_leader=False, hypotheses=[]
        )
        if (unread < 1).any():
            side = _aside(service, job, partial(SideSearch.of_slice, items=items))
            result.labelled_items = int(side.ledger.labelled.sum())
            result.other_leader = bool(
                result.labelled_items
                and side.chances_within()[leader] < 1 - _PROBABLY
                and side.leader != leader
            )
            result.hypotheses = beliefs.ranking(
                beliefs.records_of(side, np.arange(len(names)), unread), names, job.settings
            )
        found.append(result)
    return found


def class_report(service: Service, access: Access, hypothesis: str | None) -> ClassReport:
    job = access.job
    _check_hypotheses(job)
    if job.grades:
        raise Conflict("A grade job has no classes to report on: its outputs are right or wrong.")
    with service.live(job.id) as (job, live):
        names, column = live.hypotheses, live.search.leader or 0
    if hypothesis is not None:
        column = column_of(hypothesis, names, "hypothesis")
    # A metric by class lets the label model find the classes uneven.
    side = _aside(service, job, partial(SideSearch.of_pool, metric="macro-f1"))
    classes, predicted, precision, recall, confusion = side.class_scores(column, _MOST_CLASSES)
    results = [
        ClassResult(
            name=job.classes[label],
            predicted=round(predicted[place]),
            precision=_interval(precision, place) if predicted[place] else None,
            recall=_interval(recall, place),
        )
        for place, label in enumerate(classes)
    ]
    return ClassReport(
        hypothesis=names[column],
        labelled_items=int(side.ledger.labelled.sum()),
        classes=results,
        confusion=np.round(confusion, 1).tolist(),
    )


def _aside(
    service: Service, job: JobRecord, make: Callable[[ServedSearch], SideSearch]
) -> SideSearch:
    """Annotators wait only while the answers are copied."""
    with service.live(job.id) as (_, live):
        search = live.search
    side = make(search)
    with service.live(job.id) as (now, live):
        if now.epoch != job.epoch:
            raise Conflict("The job's pool or settings changed meanwhile. Try again.")
        side.hear(live.search.ledger)
    return side


def _interval(estimate: Estimate, place: int) -> Interval:
    return Interval(value=estimate.mean[place], low=estimate.low[place], high=estimate.high[place])


def _check_hypotheses(job: JobRecord) -> None:
    job.check_started()
    if not job.outline.hypotheses:
        raise Conflict("The pool has no hypotheses to report on.")
