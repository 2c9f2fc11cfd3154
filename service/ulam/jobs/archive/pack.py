"""Writing an archive."""

import io
import json
from collections.abc import Iterable, Iterator
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
from pydantic import BaseModel

from ulam.auth.access import Access
from ulam.claims.shuffle import Shuffle
from ulam.jobs.archive import layout
from ulam.jobs.labelling.shuffling import latest_shuffle
from ulam.jobs.live import LiveJob
from ulam.jobs.pools.columns import Array, with_classes
from ulam.jobs.reports.moment import of_one_moment
from ulam.jobs.service import Service
from ulam.store import answers, asks, beliefs, certificates, models, outputs, parts
from ulam.store.jobs import JobRecord

_CHUNK_BYTES = 1 << 16


class _Outbox:
    """Takes a zip's bytes until they are sent. With no temporary file, it needs no free disk."""

    def __init__(self) -> None:
        self.held = bytearray()

    def write(self, data: bytes, /) -> int:
        self.held += data
        return len(data)

    def flush(self) -> None: ...
    def close(self) -> None: ...


@of_one_moment
def export_archive(service: Service, access: Access) -> Iterator[bytes]:
    outbox = _Outbox()
    with ZipFile(outbox, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for name, pieces in _members(service, access.job.id):
            with archive.open(name, "w", force_zip64=True) as member:
                for piece in pieces:
                    member.write(piece)
                    if len(outbox.held) >= _CHUNK_BYTES:
                        yield bytes(outbox.held)
                        outbox.held.clear()
    yield bytes(outbox.held)


def _members(service: Service, job_id: str) -> Iterator[tuple[str, Iterable[bytes]]]:
    database = service.database
    # The models are read first, so that the log holds every answer that they name.
    ready = {
        model.id: layout.ArchivedModel(
            version=model.version,
            created_at=model.created_at.timestamp(),
            answer_revisions=models.answers_seen(database, model.id),
        )
        for model in models.of_job(database, job_id)
        if model.state == "ready"
    }
    with service.live(job_id) as (job, live):
        manifest = _manifest(job, live, list(ready.values()))
        manifest.certificates, shuffle = certificates.of_job(database, job_id), live.shuffle
        if shuffle is None and (void := latest_shuffle(database, job)):
            manifest.tries = _tries(void)
    # These two can grow while the job's revision stays, so they are read before anything is sent.
    asked, history = asks.log(database, job), beliefs.load_history(database, job_id)
    yield layout.MANIFEST, [manifest.model_dump_json().encode()]
    if shuffle:
        yield layout.SHUFFLE, [shuffle.to_json().encode()]
    for number in (issued.number for issued in manifest.certificates):
        yield layout.certificate_file(number), [certificates.load(database, job_id, number)]
    if len(live.columns.seen_by):
        yield layout.SEEN_BY, _array(live.columns.origins().seen_by)
    if live.columns.header.judges:
        yield layout.SCORES, _array(live.columns.scores)
    for name in layout.ARRAYS:
        yield f"{name}.npy", _array(getattr(live.columns, name))
    if (sums := live.columns.probabilities).size:
        yield layout.PROBABILITIES, _array(with_classes(sums, len(job.classes)))
    items = (
        item._asdict()
        | {name: json.loads(getattr(item, name) or "null") for name in ("metadata", "content")}
        for item in parts.items_between(database, job_id, 0, manifest.items)
    )
    yield layout.ITEMS, _lines(layout.ArchivedItem, items)
    if manifest.outputs:
        texts = (output._asdict() for output in outputs.first(database, job_id, manifest.outputs))
        yield layout.OUTPUTS, _lines(layout.ArchivedOutput, texts)
    log = (
        entry._asdict() for page in answers.pages(database, job, standing=False) for entry in page
    )
    yield layout.LOG, _lines(layout.LogRow, log)
    events = ({**event._asdict(), "repeat": repeat} for event, repeat in asked)
    yield layout.ASKS, _lines(layout.AskRow, events)
    by_then = ((at, point) for at, point in history.items() if at <= job.revision)
    points = ({"revision": at, "point": point.model_dump_json()} for at, point in by_then)
    yield layout.HISTORY, _lines(layout.HistoryRow, points)
    for model_id, model in ready.items():
        yield layout.model_file(model.version), [models.file_of(database, model_id)]


def _manifest(job: JobRecord, live: LiveJob, ready: list[layout.ArchivedModel]) -> layout.Manifest:
    return layout.Manifest(
        format=layout.FORMAT,
        settings=job.settings,
        paused=job.paused,
        claim=job.claim,
        certificate=job.summary.certificate,
        audits=job.audits,
        **job.outline.model_dump(include={"items", "outputs", "features", "has_text", "uploads"}),
        **live.columns.header.model_dump(exclude={"format"}),
        excluded=sorted(live.excluded),
        machines=sorted(live.machines),
        experts=sorted({*live.engine.ledger.experts, *live.excluded_experts}),
        trained_items=job.trained_items if ready else 0,
        trained_on_all=job.trained_on == live.evidence,
        models=ready,
    )


def _tries(void: Shuffle) -> layout.Tries:
    columns = zip(void.seeds, void.earlier.tolist(), void.retries.tolist(), strict=True)
    return layout.Tries(had_experts=void.had_experts, columns=list(columns))


def _lines(kind: type[BaseModel], rows: Iterable[dict[str, Any]]) -> Iterator[bytes]:
    names = list(kind.model_fields)
    for row in rows:
        yield json.dumps({name: row[name] for name in names}, ensure_ascii=False).encode() + b"\n"


def _array(array: Array) -> Iterator[bytes]:
    """As a .npy file."""
    array, header = np.ascontiguousarray(array), io.BytesIO()
    np.lib.format.write_array_header_1_0(header, np.lib.format.header_data_from_array_1_0(array))
    yield header.getvalue()
    cells = array.ravel()
    for start in range(0, cells.size, _CHUNK_BYTES):
        yield cells[start : start + _CHUNK_BYTES].tobytes()
