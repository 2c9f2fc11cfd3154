"""What a dashboard reads, beyond the stored convergence summary."""

from collections import defaultdict
from statistics import median

from sqlalchemy import func, select

from ulam.errors import Invalid
from ulam.jobs import progress, rounds
from ulam.jobs.access import Access
from ulam.jobs.answer_log import STANDING
from ulam.jobs.pool import shown_item
from ulam.jobs.service import Service
from ulam.schemas.pools import Items
from ulam.schemas.reports import (
    Annotator,
    Dispute,
    HistoryPoint,
    Hypothesis,
    Opinion,
    PoolReport,
)
from ulam.store import parts
from ulam.store.schema import answers, history, members, users

_MOST_HISTORY_POINTS = 500
_PAGE_BYTES = 32 << 20  # roughly, and whatever the caller's limit
_ESTIMATES = ("error", "error_low", "error_high", "agreement")


def list_items(service: Service, access: Access, start: int, limit: int) -> Items:
    if access.job.is_draft:
        return Items(items=[], next_cursor=None)
    with rounds.current(service, access.job.id) as (job, live):
        columns = live.columns
    outline, page, size = job.outline, [], 0
    for item in parts.items_between(
        service.database, job.id, start, min(start + limit, outline.items)
    ):
        page.append(columns.item(item, job.classes, outline.features))
        size += 30 * (outline.hypotheses + len(outline.features))
        size += sum(len(text or "") for text in (item.text, item.image, item.metadata))
        if size > _PAGE_BYTES:
            break
    stop = start + len(page)
    return Items(items=page, next_cursor=str(stop) if stop < outline.items else None)


def history_points(service: Service, access: Access) -> list[HistoryPoint]:
    """Evenly thinned when long, and always ending with the latest."""
    age = (func.row_number().over(order_by=history.c.revision.desc()) - 1).label("age")
    stride = (func.count().over() // _MOST_HISTORY_POINTS + 1).label("stride")
    numbered = select(history.c.point, age, stride).where(history.c.job_id == access.job.id).cte()
    kept = select(numbered.c.point).where(numbered.c.age % numbered.c.stride == 0)
    with service.database.read() as connection:
        stored = connection.scalars(kept.order_by(numbered.c.age.desc())).all()
    points = [HistoryPoint.model_validate_json(point) for point in stored]
    return [point for at, point in enumerate(points) if at == 0 or point != points[at - 1]]


def ranking(service: Service, access: Access) -> list[Hypothesis]:
    if access.job.is_draft:
        return []
    with rounds.current(service, access.job.id) as (_, live):
        return progress.ranking(live)


def annotators(service: Service, access: Access) -> list[Annotator]:
    job, estimates = access.job, {}
    if not job.is_draft:
        with rounds.current(service, job.id) as (_, live):
            estimates = {report.name: report for report in live.search.annotators()}
    seconds = defaultdict(list)
    with service.database.read() as connection:
        timed = STANDING.with_only_columns(answers.c.annotator, answers.c.seconds)
        for name, taken in connection.execute(timed, {"job": job.id}):
            seconds[name].append(taken)
        everyone = select(members, users.c.role).outerjoin(users).where(members.c.job_id == job.id)
        people = connection.execute(everyone.order_by(members.c.name)).all()
    reports = []
    for person in people:
        if not (seconds[person.name] or (person.admitted and person.role == "annotator")):
            continue
        estimate = estimates.get(person.name) if seconds[person.name] else None
        times = [taken for taken in seconds[person.name] if taken is not None]
        reports.append(
            Annotator(
                name=person.name,
                user=person.user_id,
                answers=len(seconds[person.name]),
                median_seconds=median(times) if times else None,
                flagged=bool(estimate and estimate.flagged),
                excluded=person.excluded,
                **{name: getattr(estimate, name, None) for name in _ESTIMATES},
            )
        )
    return reports


def disputes(service: Service, access: Access, limit: int) -> list[Dispute]:
    """The items on which answers conflict with each other or with the posterior, worst first."""
    if access.job.is_draft:
        return []
    with rounds.current(service, access.job.id) as (job, live):
        labels, probabilities = live.labels()
        votes, excluded = live.tally.rows(), live.excluded
    counts = defaultdict(list)
    for item, _, count in votes.tolist():
        counts[item].append(count)
    outvoted = {item: sum(given) - max(given) for item, given in counts.items()}
    doubted = set(votes[votes[:, 1] != labels[votes[:, 0]], 0].tolist())
    worst = sorted(doubted, key=lambda item: (-outvoted[item], probabilities[item], item))[:limit]
    opinions = defaultdict(list)
    with service.database.read() as connection:
        items = parts.items_at(connection, job.id, worst)
        about_worst = STANDING.where(answers.c.item.in_(worst)).order_by(answers.c.revision)
        for row in connection.execute(about_worst, {"job": job.id}):
            if row.annotator not in excluded:
                label = job.classes[row.label]
                opinions[row.item].append(
                    Opinion(annotator=row.annotator, label=label, note=row.note)
                )
    return [
        Dispute(
            item=shown_item(items[item], job.settings.show),
            label=job.classes[labels[item]],
            probability=probabilities[item],
            answers=opinions[item],
        )
        for item in worst
    ]


def pool_report(service: Service, access: Access, alpha: float | None) -> PoolReport:
    with rounds.current(service, access.job.id) as (job, live):
        search, names = live.search, live.hypotheses
    # The report reads only the pool, which never changes, so annotators need not wait for it.
    try:
        report = search.report(alpha, confidence=job.settings.confidence)
    except ValueError as error:
        raise Invalid(str(error)) from error
    return PoolReport(
        items=job.outline.items,
        hypotheses=len(names),
        cells=report.cells,
        duplicates=[[names[index] for index in group] for group in report.duplicates],
        complements=[[names[index] for index in pair] for pair in report.complements],
        neighborly=report.neighborly,
        c_star=report.c_star,
        guaranteed_answers=report.guaranteed_answers,
        notes=report.notes,
        **{"lambda": report.lambda_},
    )
