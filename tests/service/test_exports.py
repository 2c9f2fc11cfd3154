import csv
import io
import json
import zipfile
from contextlib import closing

import pytest

from tests.service.drivers import TINY, Driver, one_clear_winner, parity, refusal, table
from tests.support.jobs import checked
from ulam.store.answers import pages
from ulam.store.database import Database
from ulam.store.jobs import load as load_job

AWKWARD = table(
    ["id", "text", "gold", "feature:size", "pred:m1", "pred:m2", "source"],
    [
        ["007", "=1+1", "", "0.1", "pos", "neg", "web"],
        ["7", 'two\nlines, "quoted"', "neg", "", "neg", "", "@app"],
        ["-x", "NA", "", "1e-7", "neg", "pos", "web"],
    ],
)
NOTES = ["=HYPERLINK(1)", "'already quoted", "naïve ☕\r\nsecond line"]


def without_query(answers):
    return sorted(({**answer, "query": None} for answer in answers), key=lambda a: a["item"])


@pytest.fixture
def answered_job(new_sqlite_job):
    job = new_sqlite_job(AWKWARD, target="exact", noise=0.4)
    annotator = job.annotator("+name")
    notes = iter(NOTES)
    while (turn := annotator.ask())["status"] == "query":
        annotator.answer(turn["query"], "pos", note=next(notes), note_vector=[0.25, -1])
    return job


@pytest.mark.parametrize("format", ["jsonl", "csv", "parquet", "label-studio"])
def test_exports_import_again_without_loss(answered_job, new_sqlite_job, format):
    job = answered_job
    pool, answers = (
        job.admin.get(f"{job.path}/{route}", params={"format": format}).content
        for route in ("pool", "answers")
    )
    copy = new_sqlite_job(pool)
    checked(copy.upload("answers", answers))
    assert copy.get("items") == job.get("items")
    assert len(job.lines("answers")) >= 2
    assert without_query(copy.lines("answers")) == without_query(job.lines("answers"))
    assert checked(job.upload("answers", answers))["unchanged"] == len(job.lines("answers"))


def test_no_exported_cell_is_a_formula(answered_job):
    for route in ("pool", "answers", "labels"):
        text = answered_job.admin.get(f"{answered_job.path}/{route}?format=csv").text
        cells = [cell for row in csv.reader(io.StringIO(text)) for cell in row]
        assert cells
        assert not [cell for cell in cells if cell.startswith(("=", "+", "@", "-x"))]


def test_labels_and_ranking(new_job):
    job = new_job(TINY, target="exact", noise=0.1)
    checked(job.upload("answers", "item,annotator,label\nb,x,pos\n"))
    labels = job.lines("labels")
    assert [(row["item"], row["label"], row["answers"]) for row in labels] == [
        ("a", "pos", 0),
        ("b", "pos", 1),
        ("c", "neg", 0),
        ("d", "neg", 0),
    ]
    assert labels[2]["probability"] == pytest.approx(0.9)
    assert [(row["rank"], row["name"]) for row in job.lines("ranking")] == [(1, "m2"), (2, "m1")]
    assert len(job.get("labels", format="label-studio")) == 4


@pytest.mark.slow
def test_a_whole_job_moves_to_another_server(server, postgres_server):
    job = Driver.create(server, one_clear_winner(), train_after=30, instructions="Be fair")
    annotator = job.annotator()
    first = annotator.query()
    annotator.answer(first, "pos")
    annotator.undo(first)
    annotator.skip(annotator.query())
    annotator.work(parity, note="because")
    (model,) = job.finished_models()
    archive = job.admin.get(f"{job.path}/archive").content

    made = checked(postgres_server.admin.post("/v1/archives", files={"file": archive}))
    moved = Driver(postgres_server, made["id"])
    assert made | {"id": job.id, "created_at": None} == job.get() | {"created_at": None}
    assert moved.get("items", limit=200) == job.get("items", limit=200)
    assert without_query(moved.lines("answers")) == without_query(job.lines("answers"))
    assert moved.get("convergence")["converged"] == job.get("convergence")["converged"]
    old_points = job.get("history")["points"]
    assert moved.get("history")["points"][: len(old_points)] == old_points
    (moved_model,) = moved.get("models")["models"]
    assert moved_model["report"] == model["report"]
    seen = postgres_server.admin.get(f"/v1/models/{moved_model['id']}/answers")
    assert len(seen.text.splitlines()) == model["answers"]


def repacked(archive, name, change):
    file = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(archive)) as old, zipfile.ZipFile(file, "w") as new:
        for member in old.namelist():
            new.writestr(member, change(old.read(member)) if member == name else old.read(member))
    return file.getvalue()


def test_a_damaged_archive_is_refused_and_makes_no_job(answered_job, server):
    archive = server.admin.get(f"{answered_job.path}/archive").content

    def manifest(**changes):
        return repacked(archive, "job.json", lambda data: json.dumps(json.loads(data) | changes))

    jobs = checked(server.admin.get("/v1/jobs"))
    for damaged, named in [
        (archive[: len(archive) // 2], "not a whole"),
        (manifest(format=99), "upgrade"),
        (manifest(items=4), "wrong shape"),
        (repacked(archive, "items.jsonl", lambda data: data.split(b"\n", 1)[1]), "too few"),
        (repacked(archive, "log.jsonl", lambda d: d.replace(b'"label": 1', b'"label": 9')), "log"),
    ]:
        assert named in refusal(server.admin.post("/v1/archives", files={"file": damaged}), 422)
    assert checked(server.admin.get("/v1/jobs")) == jobs


def test_a_long_read_sees_the_answers_as_they_stood_when_it_began(new_job, any_server):
    job = new_job(TINY)
    with closing(Database(any_server.database_url)) as database:
        for rows in ("a,x,pos\nb,x,pos", "a,x,neg", "a,x,pos\nb,x,neg\nc,x,neg"):
            then = load_job(database, job.id)
            checked(job.upload("answers", f"item,annotator,label\n{rows}\n"))
        [page] = pages(database, then, standing=True)
    assert sorted((entry.item, entry.label) for entry in page) == [(0, 0), (1, 1)]
