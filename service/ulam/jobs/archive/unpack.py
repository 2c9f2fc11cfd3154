"""Reading an archive into a new job. Its contents are checked like any other upload's."""

import json
import zlib
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import TypeVar
from zipfile import BadZipFile, ZipFile

import numpy as np
from pydantic import BaseModel, TypeAdapter, ValidationError

from ulam.claims.certificate import Sealed
from ulam.claims.duels import MOST_TRUST
from ulam.claims.shuffle import Shuffle
from ulam.errors import Invalid
from ulam.files import TooLarge, limits
from ulam.jobs import capabilities, lifecycle
from ulam.jobs.archive import layout
from ulam.jobs.archive.layout import Manifest
from ulam.jobs.archive.replay import asks_of_format_1, replay, require
from ulam.jobs.labelling.rounds import refresh
from ulam.jobs.live import evidence
from ulam.jobs.pools.columns import Array, Columns, Header, prior_weights, summed
from ulam.jobs.service import Service
from ulam.schemas.jobs import Job, JobSettings
from ulam.schemas.users import User
from ulam.search.outputs import check_size
from ulam.search.population import NEVER
from ulam.store import beliefs, certificates, jobs, models, parts, shuffles
from ulam.store.inserting import slices
from ulam.store.models import Trained
from ulam.store.outputs import StoredOutput
from ulam.store.records import Issued, Outline, Summary

Line = TypeVar("Line", bound=BaseModel)
_MOST_BYTES_READ_WHOLE = 256 << 20
_POINT_BYTES = 500  # of history, with its ten hypotheses


def import_archive(service: Service, caller: User, path: Path) -> Job:
    try:
        with ZipFile(path) as archive:
            job_id = _unpack(service, caller, archive)
    except TooLarge:
        raise
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, (error.title, *fault["loc"])))
        raise Invalid(f"The archive is damaged at {place}: {fault['msg']}.") from error
    except (BadZipFile, zlib.error, KeyError, EOFError, ValueError, RuntimeError) as error:
        raise Invalid(f"This is not a whole Ulam job archive: {error}.") from error
    return lifecycle.view(refresh(service, job_id))


def _unpack(service: Service, caller: User, archive: ZipFile) -> str:
    if (size := sum(member.file_size for member in archive.infolist())) > limits.MAX_BYTES:
        raise TooLarge(f"The archive unpacks to more than {limits.MAX_BYTES:,} bytes.")
    manifest = _manifest(archive)
    service.database.check_room(size)
    log = list(_lines(archive, layout.LOG, layout.LogRow))
    points = {row.revision: row.point for row in _lines(archive, layout.HISTORY, layout.HistoryRow)}
    if manifest.format == 1:
        events = asks_of_format_1(log, points)
    else:
        events = list(_lines(archive, layout.ASKS, layout.AskRow))
    ready = {model.version: (model.created_at, _model(archive, model)) for model in manifest.models}
    require(len(ready) == len(manifest.models), "a model's version repeats")
    issued = [(one, _certificate(archive, manifest, one)) for one in manifest.certificates]
    with parts.Staging(service.database) as staging:
        columns = _columns(archive, manifest)
        if manifest.outputs:
            staging.add_outputs(written := _outputs(archive, manifest, columns))
            lengths = np.array([len(output.text) for output in written], np.int32)
            columns = replace(columns, scores=_scores(archive, manifest), lengths=lengths)
        outline = Outline(
            **manifest.model_dump(include={"items", "outputs", "features", "has_text", "uploads"}),
            arrays=columns.stage(staging),
            hypotheses=len(manifest.hypotheses),
            classes_inferred=False,
        )
        shuffle = _shuffle(archive, manifest, outline)
        staging.add_items(_items(archive, manifest))
        job = staging.add_job(caller.id, manifest.settings, outline)
        job_id, note_width = job.id, replay(staging, job, manifest, log, events)
        for some in slices(points.items(), lambda _: _POINT_BYTES):
            with staging.writing(len(some) * _POINT_BYTES) as connection:
                beliefs.add_history(connection, job_id, dict(some))
        for certificate, file in issued:
            with staging.writing(len(file)) as connection:
                certificates.save(connection, job_id, certificate, file)
        for version, (created_at, trained) in ready.items():
            with staging.writing(len(trained.file)) as connection:
                models.insert_ready(connection, job_id, version, created_at, trained)
        revision = max([0, *points, *(row.revision for row in (*log, *events))]) + 1
        left_out = {*manifest.excluded, *manifest.machines}
        counted = (r for r in log if r.action != "skip" and r.annotator not in left_out)
        last_change = max((row.revision for row in counted), default=0)
        with service.database.write() as connection:
            staging.attach(connection, job_id)
            jobs.update(
                connection,
                job_id,
                paused=manifest.paused,
                note_width=note_width,
                revision=revision,
                summary=Summary(
                    state="draft",
                    certificate=manifest.certificate,
                    certificates=manifest.certificates,
                ),
                audits=manifest.audits,
                claim=manifest.claim,
                trained_items=manifest.trained_items,
                trained_on=evidence(0, last_change) if manifest.trained_on_all else None,
            )
            if shuffle:
                job = jobs.load(connection, job_id)
                shuffles.add(connection, job, shuffle.attempt, shuffle.to_json())
            elif manifest.tries:
                void = _void_shuffle(manifest.tries, manifest.audits)
                shuffles.add(
                    connection, jobs.load(connection, job_id), void.attempt, void.to_json()
                )
                jobs.void_shuffle(connection, job_id)
    return job_id


def _void_shuffle(tries: layout.Tries, attempt: int) -> Shuffle:
    none, seeds = np.zeros(0, np.intp), tuple(column[0] for column in tries.columns)
    earlier, retries = (np.array([column[at] for column in tries.columns], int) for at in (1, 2))
    return Shuffle(
        "", attempt, none, np.zeros(0), none, none, earlier, none, seeds, retries, tries.had_experts
    )


def _manifest(archive: ZipFile) -> Manifest:
    content = json.loads(_whole(archive, layout.MANIFEST))
    require(isinstance(content, dict), f"{layout.MANIFEST} is not an object")
    if content.get("format") not in range(1, layout.FORMAT + 1):
        raise Invalid(f"The archive has format {content.get('format')!r}; upgrade Ulam to read it.")
    manifest = Manifest.model_validate(content)
    require(manifest.settings.classes is not None, "it names no classes")
    claimed = manifest.claim is None or manifest.claim.leader in manifest.hypotheses
    require(claimed, "its claim is about none of its hypotheses")
    JobSettings.model_validate(manifest.settings.model_dump(exclude={"certify_by_default"}))
    kind = capabilities.kind(manifest.settings)
    require(bool(kind.outputs) == bool(manifest.outputs), "its outputs do not fit its task")
    fixed = list(kind.classes) or manifest.settings.classes
    require(manifest.settings.classes == fixed, "its classes do not fit its task")
    lifecycle.check_settings(manifest.settings)
    prior_weights(manifest.settings.prior, manifest.hypotheses)
    for name, plane in manifest.halfspaces.items():
        fits = name in manifest.hypotheses and len(plane) == len(manifest.features) + 1
        require(fits, f"the halfspace {name!r} does not fit the pool")
    named = {*manifest.untuned, *manifest.absent} <= set(manifest.hypotheses)
    spans = (span for spans in manifest.absent.values() for span in spans)
    require(named and all(0 <= a < b <= manifest.items for a, b in spans), "it lacks what it names")
    return manifest


def _certificate(archive: ZipFile, manifest: Manifest, issued: Issued) -> bytes:
    data = _whole(archive, layout.certificate_file(issued.number))
    fields, hypotheses = TypeAdapter(Sealed).validate_json(data)
    named = all(one["name"] in manifest.hypotheses for one in hypotheses)
    require(named and isinstance(fields["items"], list), "a certificate does not fit its pool")
    return certificates.pack(data)


def _columns(archive: ZipFile, manifest: Manifest) -> Columns:
    rows, n_classes = manifest.items, len(manifest.settings.classes or [])
    shapes = ((rows, len(manifest.hypotheses)), (rows, len(manifest.features)), (rows,))
    predictions, features, gold = (
        _array(archive, f"{name}.npy", shape, kind)
        for name, shape, kind in zip(layout.ARRAYS, shapes, "ifi", strict=True)
    )
    limit = (manifest.outputs, 0) if manifest.outputs else (n_classes, n_classes)
    for labels, count in zip((predictions, gold), limit, strict=True):
        in_range = labels.min(initial=0) >= -1 and labels.max(initial=-1) < count
        require(in_range, "a label is none of the classes")
    header = Header(**manifest.model_dump(include=Header.model_fields.keys() - {"format"}))
    sums = summed(rows, ())
    if layout.PROBABILITIES in archive.namelist():
        sums = _array(archive, layout.PROBABILITIES, (rows, n_classes), "f")
        require(
            bool(((sums >= 0) & (sums <= limits.MAX_HYPOTHESES)).all()),
            "a probability is out of range",
        )
    seen_by = np.zeros(0, np.int32)
    if layout.SEEN_BY in archive.namelist():
        seen_by = _array(archive, layout.SEEN_BY, (rows,), "i")
        require(0 <= seen_by.min() <= seen_by.max() <= NEVER, f"{layout.SEEN_BY} is out of range")
    return Columns(header, predictions, features, gold, sums, seen_by)


def _scores(archive: ZipFile, manifest: Manifest) -> Array:
    shape = len(manifest.judges), manifest.outputs
    scores = _array(archive, layout.SCORES, shape, "f") if manifest.judges else np.zeros(shape)
    require(not np.isinf(scores).any(), "a judge's score is infinite")
    return scores


def _array(archive: ZipFile, name: str, shape: tuple[int, ...], kind: str) -> Array:
    with archive.open(name) as member:
        # numpy allocates whatever the header asks for, so the header is checked first.
        np.lib.format.read_magic(member)
        found, _, dtype = np.lib.format.read_array_header_1_0(member)
        fits = np.prod(shape) * dtype.itemsize <= archive.getinfo(name).file_size
        require(found == shape and dtype.kind == kind and fits, f"{name} has the wrong shape")
        member.seek(0)
        return np.ascontiguousarray(np.lib.format.read_array(member, allow_pickle=False))


def _shuffle(archive: ZipFile, manifest: Manifest, outline: Outline) -> Shuffle | None:
    if layout.SHUFFLE not in archive.namelist():
        return None
    kind = capabilities.kind(manifest.settings)
    n_units = kind.n_units(outline.items, outline.outputs)
    try:
        shuffle = Shuffle.from_json(_whole(archive, layout.SHUFFLE).decode())
    except (TypeError, AttributeError, OverflowError) as error:
        raise ValueError(error) from error
    known, guesses, trust, shares = shuffle.known, shuffle.guesses, shuffle.trust, shuffle.shares
    fits = (
        isinstance(shuffle.seed, str)
        and type(shuffle.attempt) is int
        and (shuffle.attempt - manifest.audits in (0, 1) or shuffle.had_experts)
        and shuffle.attempt >= 1
        and guesses.shape == trust.shape == shuffle.items.shape == (n_units,)
        and np.isin(shuffle.items, np.arange(n_units + manifest.items)).all()
        and shares.shape == shuffle.earlier.shape == shuffle.retries.shape
        and shares.shape == (len(manifest.hypotheses),) == (len(shuffle.seeds),)
        and all(isinstance(seed, str) for seed in shuffle.seeds)
        and (np.minimum(shuffle.earlier, shuffle.retries) >= 0).all()
        and np.array_equal(known, np.unique(known.clip(0)))
        and all(kind.is_question(unit, outline.items, outline.outputs) for unit in known.tolist())
        and np.isin(guesses, np.arange(len(manifest.settings.classes or []))).all()
        and np.isin(trust, np.arange(MOST_TRUST + 1)).all()
        and shares.dtype.kind == "f"
        and (shares > 0).all()
        and shares.sum() <= 1 + 1e-9
    )
    require(fits, "its shuffle does not fit its pool")
    return shuffle


def _items(archive: ZipFile, manifest: Manifest) -> Iterator[parts.StoredItem]:
    ids = set()
    for position, item in enumerate(_lines(archive, layout.ITEMS, layout.ArchivedItem)):
        require(item.id not in ids and position < manifest.items, "it has too many items")
        ids.add(item.id)
        metadata = None if item.metadata is None else json.dumps(item.metadata)
        content = item.content.model_dump_json(exclude_defaults=True) if item.content else None
        yield parts.StoredItem(position, item.id, item.text, item.image, metadata, content)
    require(len(ids) == manifest.items, "it has too few items")


def _outputs(archive: ZipFile, manifest: Manifest, columns: Columns) -> list[StoredOutput]:
    check_size(manifest.outputs, len(manifest.hypotheses))
    lines = islice(_lines(archive, layout.OUTPUTS, layout.ArchivedOutput), manifest.outputs + 1)
    stored = [
        StoredOutput(position, one.item, one.text, one.context)
        for position, one in enumerate(lines)
    ]
    written = columns.predictions >= 0
    given = columns.predictions[written]
    fits = (
        len(stored) == len({one[1:] for one in stored}) == len(np.unique(given)) == manifest.outputs
    )
    items = np.array([one.item for one in stored])
    require(
        fits and (items[given] == np.nonzero(written)[0]).all(), "its outputs do not fit its pool"
    )
    return stored


def _model(archive: ZipFile, archived: layout.ArchivedModel) -> Trained:
    from ulam.learn.model_file import load_model  # scikit-learn is slow to import

    data = _whole(archive, layout.model_file(archived.version))
    model = load_model(data)
    return Trained(model.method, model.report, data, archived.answer_revisions)


def _lines(archive: ZipFile, name: str, kind: type[Line]) -> Iterator[Line]:
    with archive.open(name) as member:
        while line := member.readline(4 * limits.MAX_ROW_LENGTH):
            yield kind.model_validate_json(line)


def _whole(archive: ZipFile, name: str) -> bytes:
    if archive.getinfo(name).file_size > _MOST_BYTES_READ_WHOLE:
        raise TooLarge(f"The archive's {name} is over {_MOST_BYTES_READ_WHOLE:,} bytes.")
    return archive.read(name)
