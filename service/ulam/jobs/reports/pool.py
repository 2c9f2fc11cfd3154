"""A job's items, and the structure of its pool."""

from ulam.auth.access import Access
from ulam.jobs.pools.columns import whole_items
from ulam.jobs.reports.moment import same_pool
from ulam.jobs.service import Service
from ulam.schemas.pools import Items
from ulam.schemas.reports import PoolReport
from ulam.search.theory import bounds
from ulam.store import parts

_PAGE_BYTES = 32 << 20  # roughly, and whatever the caller's limit


def list_items(service: Service, access: Access, cursor: str, limit: int) -> Items:
    """A cursor is a position, and then what tells its pool from any that replaces it."""
    if access.job.is_draft:
        return Items(items=[], next_cursor=None)
    start, _, named = cursor.partition("-")
    part = int(named) if named else parts.first_of(service.database, access.job.id)
    with same_pool(service.database, access.job.id, part):
        return _page(service, access.job.id, part, int(start or 0), limit)


def _page(service: Service, job_id: str, part: int | None, start: int, limit: int) -> Items:
    with service.live(job_id) as (job, live):
        columns = live.columns
    outline, page, size = job.outline, [], 0
    stop = min(start + limit, outline.items)
    for item, whole in whole_items(service.database, job, columns, start, stop):
        page.append(whole)
        size += sum(map(len, filter(None, whole.predictions.values())))
        size += 30 * (outline.hypotheses + len(outline.features))
        size += sum(
            len(text or "") for text in (item.text, item.image, item.metadata, item.content)
        )
        if size > _PAGE_BYTES:
            break
    stop = start + len(page)
    return Items(items=page, next_cursor=f"{stop}-{part}" if stop < outline.items else None)


def pool_report(service: Service, access: Access, alpha: float | None) -> PoolReport:
    with service.live(access.job.id) as (job, live):
        engine, names = live.engine, live.hypotheses
    # The report reads only the pool, which never changes, so annotators need not wait for it.
    report = bounds.pool_report(engine, alpha, job.settings.confidence)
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
