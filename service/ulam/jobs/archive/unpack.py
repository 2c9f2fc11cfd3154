"""Reading an archive into a new job. Its contents are checked like any other upload's."""

import json
import time
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeVar
from zipfile import BadZipFile, ZipFile

import numpy as np
from pydantic import BaseModel, ValidationError
from sqlalchemy import Connection, insert

from ulam.errors import Invalid
from ulam.files import TooLarge, limits
from ulam.jobs import answer_log, lifecycle, model_store, rounds
from ulam.jobs.archive import layout
from ulam.jobs.archive.layout import Manifest
from ulam.jobs.pool import Array, Columns, Header, prior_weights
from ulam.jobs.records import JobRecord, Outline, load_job, new_id, update_job
from ulam.jobs.service import Service
from ulam.schemas.jobs import Job
from ulam.schemas.users import User
from ulam.store import parts, schema

Line = TypeVar("Line", bound=BaseModel)
Rows = list[dict[str, Any]]
_MOST_BYTES_READ_WHOLE = 256 << 20


def import_archive(service: Service, caller: User, path: Path) -> Job:
    try:
        with service.import_slots, ZipFile(path) as archive:
            job_id = _unpack(service, caller, archive)
    except TooLarge:
        raise
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, (error.title, *fault["loc"])))
        raise Invalid(f"The archive is damaged at {place}: {fault['msg']}.") from error
    except (BadZipFile, zlib.error, KeyError, EOFError, ValueError, RuntimeError) as error:
        raise Invalid(f"This is not a whole Ulam job archive: {error}.") from error
    return rounds.refresh(service, job_id).view()


def _unpack(service: Service, caller: User, archive: ZipFile) -> str:
    if sum(member.file_size for member in archive.infolist()) > limits.MAX_BYTES:
        raise TooLarge(f"The archive unpacks to more than {limits.MAX_BYTES:,} bytes.")
    manifest = _manifest(archive)
    log = list(_lines(archive, layout.LOG, layout.LogRow))
    points = {row.revision: row.point for row in _lines(archive, layout.HISTORY, layout.HistoryRow)}
    ready = [_model(archive, model) for model in manifest.models]
    _require(len({model["version"] for model in ready}) == len(ready), "a model's version repeats")
    with parts.Staging(service.database) as staging:
        outline = Outline(
            **manifest.model_dump(include={"items", "features", "has_text", "uploads"}),
            arrays=_columns(archive, manifest).stage(staging),
            hypotheses=len(manifest.hypotheses),
            classes_inferred=False,
        )
        staging.add_items(_items(archive, manifest))
        with service.database.write() as connection:
            job_id = lifecycle.insert_job(connection, caller, manifest.settings).id
            staging.attach(connection, job_id)
            update_job(connection, job_id, outline=outline.model_dump_json())
            note_width = _replay(connection, load_job(connection, job_id), manifest, log)
            history = [{"revision": at, "point": p.model_dump_json()} for at, p in points.items()]
            _insert(connection, schema.history, job_id, history)
            _insert(connection, schema.models, job_id, ready)
            revision = max([0, *points, *(row.revision for row in log)]) + 1
            counted = [
                r for r in log if r.action != "skip" and r.annotator not in manifest.excluded
            ]
            evidence = model_store.evidence(0, counted[-1].revision if counted else 0)
            update_job(
                connection,
                job_id,
                paused=manifest.paused,
                note_width=note_width,
                revision=revision + 1,
                summary_revision=revision,  # the claim has already survived the log's corrections
                claim=manifest.claim.model_dump_json() if manifest.claim else None,
                trained_items=manifest.trained_items,
                trained_on=evidence if manifest.trained_on_all else None,
            )
    return job_id


def _manifest(archive: ZipFile) -> Manifest:
    content = json.loads(_whole(archive, layout.MANIFEST))
    _require(isinstance(content, dict), f"{layout.MANIFEST} is not an object")
    if content.get("format") != layout.FORMAT:
        raise Invalid(f"The archive has format {content.get('format')!r}; upgrade Ulam to read it.")
    manifest = Manifest.model_validate(content)
    _require(manifest.settings.classes is not None, "it names no classes")
    lifecycle.check_settings(manifest.settings)
    prior_weights(manifest.settings.prior, manifest.hypotheses)
    for name, plane in manifest.halfspaces.items():
        fits = name in manifest.hypotheses and len(plane) == len(manifest.features) + 1
        _require(fits, f"the halfspace {name!r} does not fit the pool")
    return manifest


def _columns(archive: ZipFile, manifest: Manifest) -> Columns:
    rows, n_classes = manifest.items, len(manifest.settings.classes or [])
    shapes = ((rows, len(manifest.hypotheses)), (rows, len(manifest.features)), (rows,))
    predictions, features, gold = (
        _array(archive, f"{name}.npy", shape, kind)
        for name, shape, kind in zip(layout.ARRAYS, shapes, "ifi", strict=True)
    )
    for labels in (predictions, gold):
        in_range = labels.min(initial=0) >= -1 and labels.max(initial=0) < n_classes
        _require(in_range, "a label is none of the classes")
    header = Header(hypotheses=manifest.hypotheses, halfspaces=manifest.halfspaces)
    return Columns(header, predictions, features, gold)


def _array(archive: ZipFile, name: str, shape: tuple[int, ...], kind: str) -> Array:
    with archive.open(name) as member:
        # numpy allocates whatever the header asks for, so the header is checked first.
        np.lib.format.read_magic(member)
        found, _, dtype = np.lib.format.read_array_header_1_0(member)
        fits = np.prod(shape) * dtype.itemsize <= archive.getinfo(name).file_size
        _require(found == shape and dtype.kind == kind and fits, f"{name} has the wrong shape")
        member.seek(0)
        return np.ascontiguousarray(np.lib.format.read_array(member, allow_pickle=False))


def _items(archive: ZipFile, manifest: Manifest) -> Iterator[parts.StoredItem]:
    ids = set()
    for position, item in enumerate(_lines(archive, layout.ITEMS, layout.ArchivedItem)):
        _require(item.id not in ids and position < manifest.items, "it has too many items")
        ids.add(item.id)
        metadata = None if item.metadata is None else json.dumps(item.metadata)
        yield parts.StoredItem(position, item.id, item.text, item.image, metadata)
    _require(len(ids) == manifest.items, "it has too few items")


def _model(archive: ZipFile, archived: layout.ArchivedModel) -> dict[str, Any]:
    from ulam.learn.model_file import load_model  # scikit-learn is slow to import

    data = _whole(archive, layout.model_file(archived.version))
    model, seen = load_model(data), archived.answer_revisions
    return {
        **archived.model_dump(include={"version", "created_at"}),
        **model_store.ready_values(model, data, seen),
        "id": new_id(),
    }


def _replay(
    connection: Connection, job: JobRecord, manifest: Manifest, log: list[layout.LogRow]
) -> int | None:
    """Store the log and the queries and members that it implies. Returns the notes' width."""
    n_classes, now = len(manifest.settings.classes or []), time.time()
    queries: dict[str, dict[str, Any]] = {}
    labels: dict[str, int | None] = {}
    answers: Rows = []
    width = None
    for row in log:
        place = f"revision {row.revision} of the log"
        in_order = row.revision > (answers[-1]["revision"] if answers else 0)
        has_label = row.label is not None and row.label < n_classes
        well_formed = has_label if row.action == "answer" else row.label is None
        _require(in_order and well_formed and row.item < manifest.items, f"{place} is wrong")
        width = answer_log.checked_width(width, row.note_vector, f"The note_vector at {place}")
        query_id = answer_log.query_id_for(job, row.annotator, row.item, row.repeat)
        asked = row.model_dump(include={"annotator", "item", "repeat", "purpose", "revision"})
        queries[query_id] = {**asked, "id": query_id, "asked_at": now}
        said = row.model_dump(exclude={"repeat", "purpose"})
        said["note_vector"] = answer_log.stored_vector(row.note_vector)
        answers.append({**said, "query_id": query_id, "replaces": labels.get(query_id)})
        labels[query_id] = row.label
    members = [
        {"name": name, "admitted": False, "excluded": name in manifest.excluded}
        for name in {row.annotator for row in log}
    ]
    _insert(connection, schema.members, job.id, members)
    _insert(connection, schema.queries, job.id, list(queries.values()))
    _insert(connection, schema.answers, job.id, answers)
    return width


def _insert(connection: Connection, table: Any, job_id: str, rows: Rows) -> None:
    if rows:
        connection.execute(insert(table).values(job_id=job_id), rows)


def _lines(archive: ZipFile, name: str, kind: type[Line]) -> Iterator[Line]:
    with archive.open(name) as member:
        while line := member.readline(4 * limits.MAX_ROW_LENGTH):
            yield kind.model_validate_json(line)


def _whole(archive: ZipFile, name: str) -> bytes:
    if archive.getinfo(name).file_size > _MOST_BYTES_READ_WHOLE:
        raise TooLarge(f"The archive's {name} is over {_MOST_BYTES_READ_WHOLE:,} bytes.")
    return archive.read(name)


def _require(holds: object, otherwise: str) -> None:
    if not holds:
        raise Invalid(f"The archive is damaged: {otherwise}.")
