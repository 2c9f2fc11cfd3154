"""The summary: one page that stands alone, for a reader who has never seen Ulam."""

from datetime import UTC, datetime
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ulam.auth.access import Access
from ulam.jobs import capabilities, forms
from ulam.jobs.labelling.rounds import refresh
from ulam.jobs.pools.columns import shown_items
from ulam.jobs.reports import breakdowns, free_text
from ulam.jobs.reports.annotators import annotators
from ulam.jobs.reports.metadata import metadata_columns
from ulam.jobs.reports.ranking import ranking
from ulam.jobs.reports.requested import requested
from ulam.jobs.service import Service
from ulam.schemas.queries import Output, ShownItem
from ulam.schemas.reports import Convergence
from ulam.store.jobs import JobRecord
from ulam.wording import BECOME_THE_EXPERT, in_percent

if TYPE_CHECKING:
    from jinja2 import Template

_MOST_COLUMNS, _MOST_VALUES, _EXAMPLES = 3, 12, 4


class Difference(NamedTuple):
    item: ShownItem
    output: Output | None
    outputs: list[Output] | None
    leader: str
    runner_up: str
    label: str


def summary_page(service: Service, access: Access, by: list[str]) -> str:
    """Without `by`, it is sliced by the first metadata columns that have few values."""
    access.job.check_started()
    job = refresh(service, access.job.id)
    ranked = [one for one in ranking(service, access) if not one.retired]
    columns = (by or _coarse_columns(service, job)) if len(ranked) > 1 else []
    kind = capabilities.kind(job.settings)
    return _template().render(
        settings=job.settings,
        items=job.outline.items,
        words=kind.words,
        averages=kind.averages,
        scale=kind.scale,
        figure=lambda value: kind.scale.figure(value).replace("-", "−"),
        criteria=breakdowns.by_criterion(service, access),
        judges=free_text.judges(service, access),
        votes=kind.scale.head_to_head
        and len(ranked) > 1
        and free_text.head_to_head(service, access),
        now=Convergence.model_validate_json(job.convergence or ""),
        ranked=ranked,
        requests=requested(service, access),
        slices={name: breakdowns.slices(service, job, name) for name in dict.fromkeys(columns)},
        differences=_differences(service, job, [one.name for one in ranked[:2]]),
        annotators=[one for one in annotators(service, access) if one.answers],
        date=datetime.now(UTC).date().isoformat(),
    )


@cache
def _template() -> "Template":
    import jinja2

    loader = jinja2.PackageLoader("ulam.jobs.reports", ".")
    environment = jinja2.Environment(
        loader=loader, autoescape=True, undefined=jinja2.StrictUndefined
    )
    environment.filters |= {
        "chance": in_percent,
        "for_readers": lambda text: text.replace(f" {BECOME_THE_EXPERT}", ""),
        "number": "{:,}".format,
    }
    return environment.get_template("summary.html")


def _coarse_columns(service: Service, job: JobRecord) -> list[str]:
    columns = metadata_columns(service.database, job)
    coarse = [one.name for one in columns if 1 < len(one.values or ()) <= _MOST_VALUES]
    return coarse[:_MOST_COLUMNS]


def _differences(service: Service, job: JobRecord, top: list[str]) -> list[Difference]:
    """Labelled items on which the top two differ, taken without regard to who is right."""
    if len(top) < 2:
        return []
    with service.live(job.id) as (job, live):
        pool, labels = live.engine.pool, live.engine.ledger.consensus().current
        pair = pool.hypothesis_of[[live.hypotheses.index(name) for name in top]]
    rows = np.flatnonzero(pool.between(*pair) & (labels >= 0))
    chosen = np.random.default_rng(job.settings.seed).permutation(rows)[:_EXAMPLES].tolist()
    shown, kind = shown_items(service.database, job, chosen), live.engine.kind
    said, found = kind.words.votes or [*job.classes, "nothing"], []
    for row in chosen:
        first, second = pool.votes_on((*kind.outputs_of(row), row)[0])[pair]
        label = forms.agreed(job, pool, int(labels[row]))["label"]
        found.append(
            Difference(**shown[row], leader=said[first], runner_up=said[second], label=label)
        )
    return found
