"""A job's answers, labels, ranking and pool as streamed files."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from datetime import UTC, datetime
from typing import Any, Literal

import numpy as np

from ulam import files
from ulam.auth.access import Access
from ulam.files import folded
from ulam.jobs import capabilities, forms
from ulam.jobs.pools.columns import asked_about, load_columns, metadata_text, whole_items
from ulam.jobs.reports.moment import of_one_moment
from ulam.jobs.reports.output_columns import BesideColumns, OutputColumns
from ulam.jobs.reports.ranking import ranking
from ulam.jobs.service import Service
from ulam.schemas.content import Content, readable
from ulam.schemas.pools import Item
from ulam.schemas.reports import Hypothesis
from ulam.store import answers, members, parts
from ulam.store.answers import Entry
from ulam.store.jobs import JobRecord
from ulam.store.members import Member
from ulam.store.outputs import StoredOutput

TableFormat = Literal["jsonl", "csv", "parquet"]
Format = Literal["jsonl", "csv", "parquet", "label-studio"]

_ANSWER_FIELDS = {
    **dict.fromkeys(("query", "item", "annotator", "label", "note"), str),
    "note_vector": list,
    "seconds": float,
    "answered_at": str,
    "purpose": str,
    "excluded": bool,
    "machine": bool,
    "expert": bool,
}
_LABEL_FIELDS = {"item": str, "label": str, "probability": float, "answers": int}
_ROLE_HEADERS = ("id", "text", "image", "audio", "messages", "choices", "gold", "prediction")
_POSTERIOR_NAME = "ulam-posterior"
_UNITS_AT_ONCE = 1000


@of_one_moment
def export_answers(
    service: Service, access: Access, format: Format, revisions: Collection[int] | None = None
) -> Iterator[bytes]:
    """The standing answers, or those with the given revisions."""
    job = access.job
    if format == "label-studio":
        return export_pool(service, access, format)
    people, more = members.by_name(service.database, job.id), OutputColumns(service.database, job)

    def rows() -> Iterator[tuple[Any, ...]]:
        for page in answers.pages(service.database, job, standing=revisions is None):
            about = asked_about(service.database, job, {row.item for row in page})
            for row in page:
                if revisions is None or row.revision in revisions:
                    said = _annotation(row, job, people[row.annotator])
                    when = datetime.fromtimestamp(row.created_at, UTC).isoformat()
                    item, shown = about[row.item]
                    yield (
                        *(row.query_id, item.id, said.annotator, said.label, said.note),
                        *(said.note_vector, said.seconds, when, said.purpose, said.excluded),
                        *(
                            said.machine,
                            said.expert,
                            *more.cells(shown, forms.said(job, row.given)),
                        ),
                    )

    return files.write_table(_ANSWER_FIELDS | more.fields, rows(), format)


@of_one_moment
def export_labels(
    service: Service, access: Access, format: Format, with_metadata: bool = False
) -> Iterator[bytes]:
    _check_format(access.job, format)
    with service.live(access.job.id) as (job, live):
        (labels, probabilities), pool = live.labels(), live.engine.pool
        counts, kind = live.engine.ledger.answers_on.copy(), live.engine.kind
    names: list[str | None] = [*job.classes, None]

    def stored() -> Iterator[parts.StoredItem]:
        return parts.items_between(service.database, job.id, 0, job.outline.items)

    def metadata_of(item: parts.StoredItem) -> dict[str, Any]:
        return dict(json.loads(item.metadata)) if with_metadata and item.metadata else {}

    if format == "label-studio":
        return files.write_tasks(
            files.Task(
                item.id,
                readable(item.text, item.content),
                item.image,
                metadata=metadata_of(item) | {"probability": float(probabilities[item.position])},
                predictions={_POSTERIOR_NAME: names[labels[item.position]]},
            )
            for item in stored()
        )
    more = OutputColumns(service.database, job)
    fields = _LABEL_FIELDS | more.fields
    described = stored() if with_metadata else ()
    extras = list(dict.fromkeys(name for item in described for name in metadata_of(item)))
    headers = [f"metadata:{name}" if folded(name) in fields else name for name in extras]

    def units() -> Iterator[tuple[int, parts.StoredItem, list[StoredOutput]]]:
        if not kind.outputs:
            yield from ((item.position, item, []) for item in stored())
            return
        # Where answers are averaged, no label is guessed.
        listed = np.flatnonzero(labels >= 0) if pool.averages else np.arange(len(labels))
        for start in range(0, len(listed), _UNITS_AT_ONCE):
            page = listed[start : start + _UNITS_AT_ONCE].tolist()
            about = asked_about(service.database, job, page)
            yield from ((unit, *about[unit]) for unit in page)

    def rows() -> Iterator[tuple[Any, ...]]:
        for unit, item, shown in units():
            label, metadata = int(labels[unit]), metadata_of(item)
            said = forms.agreed(job, pool, max(label, 0))
            chance = None if pool.averages else probabilities[unit]
            yield (
                *((item.id, said["label"], chance) if label >= 0 else (item.id, None, None)),
                *(counts[unit], *more.cells(shown, said)),
                *(metadata_text(metadata.get(name)) for name in extras),
            )

    return files.write_table(fields | dict.fromkeys(headers, str), rows(), format)


@of_one_moment
def export_ranking(service: Service, access: Access, format: TableFormat) -> Iterator[bytes]:
    fields = dict.fromkeys(Hypothesis.model_fields, float) | {"name": str}
    fields |= dict.fromkeys(("contender", "retired"), bool)
    ranked = enumerate(ranking(service, access), 1)
    rows = [(rank, *hypothesis.model_dump().values()) for rank, hypothesis in ranked]
    return files.write_table({"rank": int, **fields}, rows, format)


@of_one_moment
def export_pool(service: Service, access: Access, format: Format) -> Iterator[bytes]:
    """As a table that uploads again; as Label Studio tasks, with the answers too."""
    job = access.job
    _check_format(job, format)
    columns = load_columns(service.database, job.outline)

    def stored() -> Iterator[parts.StoredItem]:
        return parts.items_between(service.database, job.id, 0, job.outline.items)

    items = (item for _, item in whole_items(service.database, job, columns, 0, job.outline.items))
    if format == "label-studio":
        return files.write_tasks(_tasks(service, job, items))
    has_images, beside = False, BesideColumns(service.database, job, columns)
    content: dict[str, None] = {}
    metadata: dict[str, None] = {}
    for item in stored():
        has_images |= item.image is not None
        if item.content:
            content |= dict.fromkeys(Content.from_stored(item.content).as_columns())
        metadata |= dict.fromkeys(json.loads(item.metadata or "{}"))
    present = {"id": True, "text": job.outline.has_text, "image": has_images}
    plain = [name for name, has in {**present, "gold": (columns.gold >= 0).any()}.items() if has]
    fields = {
        **dict.fromkeys([*plain, *content], str),
        **{f"pred:{name}": str for name in columns.header.hypotheses},
        **beside.fields,
        **{f"feature:{name}": float for name in job.outline.features},
        **{_metadata_header(name): str for name in metadata},
    }
    rows = (
        (
            *(getattr(item, name) for name in plain),
            *map(metadata_text, map(item.as_columns().get, content)),
            *item.predictions.values(),
            *beside.cells(position, item),
            *item.features.values(),
            *(metadata_text(item.metadata.get(name)) for name in metadata),
        )
        for position, item in enumerate(items)
    )
    return files.write_table(fields, rows, format)


def _check_format(job: JobRecord, format: Format) -> None:
    if format == "label-studio":
        capabilities.require(job, "label-studio")


def _tasks(service: Service, job: JobRecord, items: Iterable[Item]) -> Iterator[files.Task]:
    people, said = members.by_name(service.database, job.id), defaultdict(list)
    for page in answers.pages(service.database, job, standing=True):
        for row in page:
            said[row.item].append(_annotation(row, job, people[row.annotator]))
    for position, item in enumerate(items):
        features = {name: value for name, value in item.features.items() if value is not None}
        yield files.Task(
            item.id,
            item.as_text(item.text),  # which is all that Label Studio's set-up shows
            item.image,
            item.metadata,
            item.predictions,
            said.pop(position, ()),
            item.gold,
            features,
            item.as_columns(),
        )


def _annotation(row: Entry, job: JobRecord, member: Member) -> files.Annotation:
    return files.Annotation(
        annotator=row.annotator,
        label=forms.said(job, row.given)["label"],
        note=row.note,
        note_vector=json.loads(row.note_vector or "null"),
        seconds=row.seconds,
        answered_at=row.created_at,
        purpose=row.purpose,
        excluded=member.excluded,
        machine=member.machine,
        expert=member.expert,
    )


def _metadata_header(name: str) -> str:
    """A column that `columns` left as metadata must not take a role when it is read back."""
    has_role = folded(name) in _ROLE_HEADERS
    is_prefixed = folded(name).startswith(
        ("pred:", "prob:", "feature:", "field:", "context:", "judge:")
    )
    return f"metadata:{name}" if has_role or is_prefixed else name
