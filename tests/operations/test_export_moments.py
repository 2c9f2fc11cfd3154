"""Exports of every kind of job are of one moment, and are read a page at a time."""

import io
import random
import tracemalloc
from zipfile import ZipFile

import pytest

from tests.operations.in_process import take_turn
from tests.support.jobs import made_up_texts
from ulam import files
from ulam.errors import Conflict
from ulam.files.writing import tables
from ulam.jobs import lifecycle, members
from ulam.jobs.archive import pack
from ulam.jobs.labelling.batching import Submission
from ulam.jobs.pools import importing
from ulam.jobs.reports import exports
from ulam.schemas.queries import Answer
from ulam.schemas.reports import AnnotatorChange
from ulam.schemas.users import NewInvitation
from ulam.store import answers

CRITERIA = ["true", "kind"]
JOBS = {
    "grade": ({"task": "grade"}, ["wrong", "right"]),
    "checklist": ({"task": "grade", "criteria": CRITERIA}, ["wrong", "right"]),
    "rate": ({"task": "rate", "criteria": CRITERIA}, ["1", "5"]),
    "prefer": ({"task": "prefer"}, []),
}


def work(ulam, job, pool, name, count, error):
    turn, criteria = take_turn(ulam.service, job, name), ulam.access(job).job.settings.criteria
    for _ in range(count):
        label = pool.answer(turn.query.model_dump(), random.Random(0), error)
        answer = Answer(labels=dict.fromkeys(criteria, label)) if criteria else Answer(label=label)
        turn = take_turn(ulam.service, job, name, Submission(turn.query.id, "answer", answer))


def begun(ulam, job):
    service, access = ulam.service, ulam.access(job)
    tabled = exports.export_answers, exports.export_labels, exports.export_pool
    return [pack.export_archive(service, access), *(one(service, access, "csv") for one in tabled)]


def finished(downloads):
    archive, *others = map(b"".join, downloads)
    with ZipFile(io.BytesIO(archive)) as zipped:
        return [*others, *map(zipped.read, zipped.namelist())]


@pytest.mark.slow
@pytest.mark.parametrize(("settings", "classes"), JOBS.values(), ids=JOBS)
def test_an_export_of_free_text_shows_one_moment_or_fails(
    ulam, tmp_path, monkeypatch, settings, classes
):
    for module, name in (
        (tables, "_CHUNK_LENGTH"),
        (answers, "_PAGE"),
        (exports, "_UNITS_AT_ONCE"),
        (pack, "_CHUNK_BYTES"),
    ):
        monkeypatch.setattr(module, name, 2)
    pool = made_up_texts(12, 3, classes)
    job, _ = ulam.create(pool, classes=None, **settings)
    for name in "first", "second":
        members.invite(ulam.service, ulam.access(job), NewInvitation(name=name))
    work(ulam, job, pool, "first", 6, error=0)
    before, downloads = finished(begun(ulam, job)), begun(ulam, job)

    work(ulam, job, pool, "second", 6, error=1)
    members.change_annotator(ulam.service, ulam.access(job), "first", AnnotatorChange(expert=True))
    (path := tmp_path / "more").write_text("id,text,pred:h0,pred:h1,pred:h2\nnew,hm,a,b,c\n")
    importing.add_items(ulam.service, ulam.access(job), [files.Source(path, "more")], False)
    assert finished(downloads) == before

    downloads = begun(ulam, job)
    lifecycle.delete_job(ulam.service, ulam.access(job))
    for download in downloads:
        with pytest.raises(Conflict, match="deleted"):
            b"".join(download)


def test_a_download_of_labels_does_not_hold_every_output(ulam, monkeypatch):
    monkeypatch.setattr(exports, "_UNITS_AT_ONCE", 100)
    job, _ = ulam.create(made_up_texts(4000, 3, []), classes=None, task="grade")
    next(exports.export_labels(ulam.service, ulam.access(job), "csv"))
    tracemalloc.start()
    try:
        download = exports.export_labels(ulam.service, ulam.access(job), "csv")
        held = tracemalloc.get_traced_memory()[0]
    finally:
        tracemalloc.stop()
    assert b"".join(download).count(b"\n") == 1 + 12_000
    assert held < 100 * 12_000
