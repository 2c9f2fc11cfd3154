"""A job's result taken apart: by a metadata column, and by class."""

from collections.abc import Callable
from functools import partial

import numpy as np

from ulam.auth.access import Access
from ulam.errors import Conflict, Invalid
from ulam.jobs import capabilities
from ulam.jobs.naming import column_of, costs_of, slices_of
from ulam.jobs.reports.ranking import ranking
from ulam.jobs.service import Service
from ulam.schemas.decisions import ClassReport, ClassResult, Interval, Slice, SlicedRanking
from ulam.schemas.ratings import CriterionRanking
from ulam.schemas.reports import Hypothesis
from ulam.search import ranking as ranked
from ulam.search.engine import Engine
from ulam.search.posterior import Estimate
from ulam.search.slices import Side, of_pool, of_slice, with_answers
from ulam.store.jobs import JobRecord

_MOST_CLASSES = 50
_PROBABLY = 0.8


def sliced_ranking(
    service: Service, access: Access, by: str | None, criterion: str | None = None
) -> SlicedRanking:
    job = access.job
    whole = SlicedRanking(hypotheses=ranking(service, access), warnings=job.summary.warnings, by=by)
    if criterion is not None:
        whole.hypotheses = _ranked_on(service, job, criterion)
    if by is not None:
        _check_hypotheses(job)
        whole.slices = slices(service, job, by, criterion)
    return whole


def by_criterion(service: Service, access: Access) -> list[CriterionRanking]:
    job = access.job
    rubric = capabilities.kind(job.settings).rubric
    if rubric is None or job.is_draft:
        return []
    return [
        CriterionRanking(name=name, weight=weight, hypotheses=_ranked_on(service, job, name))
        for name, weight in zip(rubric.criteria, rubric.weights, strict=False)
    ]


def _ranked_on(service: Service, job: JobRecord, criterion: str) -> list[Hypothesis]:
    _check_hypotheses(job)
    with service.live(job.id) as (job, live):
        names, unread = live.hypotheses, live.unread
    everything = partial(of_slice, items=np.arange(job.outline.items), criterion=criterion)
    try:
        records = ranked.records_of(_aside(service, job, everything), np.arange(len(names)), unread)
    except ValueError as error:
        raise Invalid(f"{error}.") from error
    return ranked.ranking(records, names, costs_of(job.settings, names))


def slices(service: Service, job: JobRecord, by: str, criterion: str | None = None) -> list[Slice]:
    with service.live(job.id) as (job, live):
        names, leader, predictions = live.hypotheses, live.engine.leader, live.columns.predictions
    found = []
    for value, items in slices_of(service.database, job, by).items():
        unread = (predictions[items] < 0).mean(0)
        result = Slice(
            value=value, items=len(items), labelled_items=0, other_leader=False, hypotheses=[]
        )
        if (unread < 1).any():
            side = _aside(service, job, partial(of_slice, items=items, criterion=criterion))
            within = int(side.pool.hypothesis_of[leader or 0])
            result.labelled_items = int(side.ledger.labelled.sum())
            result.other_leader = bool(
                result.labelled_items
                and side.posterior.confidence_in(within) < 1 - _PROBABLY
                and side.leader != leader
            )
            records = ranked.records_of(side, np.arange(len(names)), unread)
            result.hypotheses = ranked.ranking(records, names, costs_of(job.settings, names))
        found.append(result)
    return found


def class_report(service: Service, access: Access, hypothesis: str | None) -> ClassReport:
    job = access.job
    _check_hypotheses(job)
    capabilities.require(job, "classes")
    with service.live(job.id) as (job, live):
        names, column = live.hypotheses, live.engine.leader or 0
    if hypothesis is not None:
        column = column_of(hypothesis, names, "hypothesis")
    # A metric by class lets the label model find the classes uneven.
    side = _aside(service, job, partial(of_pool, metric="macro-f1"))
    found = side.posterior.by_class(int(side.pool.hypothesis_of[column]), _MOST_CLASSES)
    classes, predicted, precision, recall, confusion = found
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


def _aside(service: Service, job: JobRecord, make: Callable[[Engine], Side]) -> Engine:
    """Annotators wait only while the answers are copied."""
    with service.live(job.id) as (_, live):
        engine = live.engine
    side = make(engine)
    with service.live(job.id) as (now, live):
        if now.epoch != job.epoch:
            raise Conflict("The job's pool or settings changed meanwhile. Try again.")
        return with_answers(side, live.engine.ledger)


def _interval(estimate: Estimate, place: int) -> Interval:
    return Interval(value=estimate.mean[place], low=estimate.low[place], high=estimate.high[place])


def _check_hypotheses(job: JobRecord) -> None:
    job.check_started()
    if not job.outline.hypotheses:
        raise Conflict("The pool has no hypotheses to report on.")
