"""An annotator's own answers, to look back on and correct."""

from datetime import UTC, datetime

from ulam.auth.access import Access
from ulam.jobs import forms
from ulam.jobs.pools.columns import shown_items
from ulam.jobs.service import Service
from ulam.schemas.queries import OwnAnswer, OwnAnswers
from ulam.store import answers


def own_answers(service: Service, access: Access, limit: int, query: str | None) -> OwnAnswers:
    job = access.job
    count, newest = answers.newest_by(service.database, job.id, access.member_name, limit, query)
    items = shown_items(service.database, job, {entry.item for entry in newest})
    recent = [
        OwnAnswer(
            query=entry.query_id,
            **items[entry.item],
            **forms.said(job, entry.given),
            note=entry.note,
            answered_at=datetime.fromtimestamp(entry.created_at, UTC),
        )
        for entry in newest
    ]
    return OwnAnswers(count=count, recent=recent)
