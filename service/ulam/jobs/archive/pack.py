"""Writing an archive."""

import json
import tempfile
from collections.abc import Iterable, Iterator
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
from sqlalchemy import select

from ulam.jobs import answer_log, model_store, rounds
from ulam.jobs.access import Access
from ulam.jobs.archive import layout
from ulam.jobs.live import LiveJob
from ulam.jobs.records import JobRecord
from ulam.jobs.service import Service
from ulam.store import parts
from ulam.store.schema import answers, history, models


def export_archive(service: Service, access: Access) -> Iterator[bytes]:
    """Built whole on disk first, so that a failure is an error and not half a file."""
    file = tempfile.TemporaryFile()  # noqa: SIM115 - closed once it has been sent
    with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        _write(service, access.job.id, archive)
    return _send(file)


def _write(service: Service, job_id: str, archive: ZipFile) -> None:
    database = service.database
    # The models are read first, so that the log holds every answer that they name.
    with database.read() as connection:
        ready = connection.execute(
            select(*models.c["id", "version", "created_at", "answer_revisions"]).where(
                models.c.job_id == job_id, models.c.state == "ready"
            )
        ).all()
    with rounds.current(service, job_id) as (job, live):
        manifest = _manifest(job, live, ready)
    archive.writestr(layout.MANIFEST, manifest.model_dump_json())
    for name in layout.ARRAYS:
        with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
            np.save(member, getattr(live.columns, name), allow_pickle=False)
    items = (
        {"id": id, "text": text, "image": image, "metadata": json.loads(metadata or "null")}
        for _, id, text, image, metadata in parts.items_between(database, job_id, 0, manifest.items)
    )
    _write_lines(archive, layout.ITEMS, items)
    pages = answer_log.pages(
        database, job, answer_log.LOG.where(answers.c.revision <= job.revision)
    )
    fields = layout.LogRow.model_fields
    log = ({name: getattr(row, name) for name in fields} for page in pages for row in page)
    _write_lines(archive, layout.LOG, log)
    with database.read() as connection:
        points = select(history.c.revision, history.c.point).where(history.c.job_id == job_id)
        _write_lines(archive, layout.HISTORY, map(dict, connection.execute(points).mappings()))
    for model in ready:
        data = model_store.read_ready(database, model.id, "file")
        archive.writestr(layout.model_file(model.version), data)


def _manifest(job: JobRecord, live: LiveJob, ready: Iterable[Any]) -> layout.Manifest:
    archived = [
        layout.ArchivedModel(
            version=model.version,
            created_at=model.created_at,
            answer_revisions=json.loads(model.answer_revisions),
        )
        for model in ready
    ]
    return layout.Manifest(
        format=layout.FORMAT,
        settings=job.settings,
        paused=job.row.paused,
        claim=job.claim,
        **job.outline.model_dump(include={"items", "features", "has_text", "uploads"}),
        **live.columns.header.model_dump(include={"hypotheses", "halfspaces"}),
        excluded=sorted(live.excluded),
        trained_items=job.row.trained_items if archived else 0,
        trained_on_all=job.row.trained_on == model_store.evidence(live.epoch, live.last_change),
        models=archived,
    )


def _write_lines(archive: ZipFile, name: str, rows: Iterable[dict[str, Any]]) -> None:
    with archive.open(name, "w", force_zip64=True) as member:
        for row in rows:
            member.write(json.dumps(row, ensure_ascii=False).encode() + b"\n")


def _send(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        file.seek(0)
        while chunk := file.read(1 << 20):
            yield chunk
