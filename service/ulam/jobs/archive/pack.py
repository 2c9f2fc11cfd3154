"""Writing an archive."""

import json
import tempfile
from collections.abc import Iterable, Iterator
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
from pydantic import BaseModel

from ulam.auth.access import Access
from ulam.jobs.archive import layout
from ulam.jobs.live import LiveJob
from ulam.jobs.pools.columns import with_classes
from ulam.jobs.service import Service
from ulam.store import answers, asks, beliefs, models, outputs, parts, shuffles
from ulam.store.jobs import JobRecord


def export_archive(service: Service, access: Access) -> Iterator[bytes]:
    """Built whole on disk first, so that a failure is an error and not half a file."""
    file = tempfile.TemporaryFile()  # noqa: SIM115 - closed once it has been sent
    with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        _write(service, access.job.id, archive)
    return _send(file)


def _write(service: Service, job_id: str, archive: ZipFile) -> None:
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
    archive.writestr(layout.MANIFEST, manifest.model_dump_json())
    if job.shuffle is not None:
        archive.writestr(layout.SHUFFLE, shuffles.load(database, job))
    for name in layout.ARRAYS:
        with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
            np.save(member, getattr(live.columns, name), allow_pickle=False)
    if (sums := live.columns.probabilities).size:
        with archive.open(layout.PROBABILITIES, "w", force_zip64=True) as member:
            np.save(member, with_classes(sums, len(job.classes)), allow_pickle=False)
    items = (
        item._asdict()
        | {name: json.loads(getattr(item, name) or "null") for name in ("metadata", "content")}
        for item in parts.items_between(database, job_id, 0, manifest.items)
    )
    _write_lines(archive, layout.ITEMS, layout.ArchivedItem, items)
    if manifest.outputs:
        texts = (output._asdict() for output in outputs.first(database, job_id, manifest.outputs))
        _write_lines(archive, layout.OUTPUTS, layout.ArchivedOutput, texts)
    log = (
        entry._asdict() for page in answers.pages(database, job, standing=False) for entry in page
    )
    _write_lines(archive, layout.LOG, layout.LogRow, log)
    events = ({**event._asdict(), "repeat": repeat} for event, repeat in asks.log(database, job))
    _write_lines(archive, layout.ASKS, layout.AskRow, events)
    history = beliefs.load_history(database, job_id).items()
    points = ({"revision": at, "point": point.model_dump_json()} for at, point in history)
    _write_lines(archive, layout.HISTORY, layout.HistoryRow, points)
    for model_id, model in ready.items():
        archive.writestr(layout.model_file(model.version), models.file_of(database, model_id))


def _manifest(job: JobRecord, live: LiveJob, ready: list[layout.ArchivedModel]) -> layout.Manifest:
    return layout.Manifest(
        format=layout.FORMAT,
        settings=job.settings,
        paused=job.paused,
        claim=job.claim,
        certificate=job.summary.certificate,
        audits=job.audits,
        **job.outline.model_dump(include={"items", "outputs", "features", "has_text", "uploads"}),
        **live.columns.header.model_dump(include={"hypotheses", "halfspaces"}),
        excluded=sorted(live.excluded),
        machines=sorted(live.machines),
        trained_items=job.trained_items if ready else 0,
        trained_on_all=job.trained_on == live.evidence,
        models=ready,
    )


def _write_lines(
    archive: ZipFile, name: str, kind: type[BaseModel], rows: Iterable[dict[str, Any]]
) -> None:
    with archive.open(name, "w", force_zip64=True) as member:
        for row in rows:
            fields = {field: row[field] for field in kind.model_fields}
            member.write(json.dumps(fields, ensure_ascii=False).encode() + b"\n")


def _send(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        file.seek(0)
        while chunk := file.read(1 << 20):
            yield chunk
