"""The record of why each query was asked, and the fair sample that rests on it."""

import io
import shutil
import zipfile
from collections import Counter
from contextlib import closing

import pytest
from sqlalchemy import select, update

from tests.release.facts import RELEASES, recorded
from tests.service.drivers import TINY, Driver, one_clear_winner, parity, refusal, table
from tests.service.test_exports import repacked
from tests.support import wait_until
from tests.support.jobs import checked
from ulam.store import asks, jobs, schema
from ulam.store.database import Database
from ulam.store.migrate import migrate

FIRST_RELEASE = RELEASES[0]


def logged(database_url, job_id):
    with closing(Database(database_url)) as database:
        return [event for event, _ in asks.log(database, jobs.load(database, job_id))]


def story(job):
    events = logged(job.server.database_url, job.id)
    return [(event.annotator, event.item, event.event, event.purpose) for event in events]


def test_each_asking_is_kept_with_its_skips_and_expiries(new_job):
    pool = "id,text,pred:m1,pred:m2\na,odd,neg,pos\n"
    job = new_job(pool, lease_seconds=0.3, certify=False)
    annotator = job.annotator("x")
    query = annotator.query()
    wait_until(lambda: len(story(job)) == 2, "the lease to expire with nobody asking")
    checked(job.change(lease_seconds=300))
    assert annotator.query()["id"] == query["id"]
    for _ in range(2):
        annotator.skip(query)
    job.annotator("y").query()
    job.admin.patch(f"{job.path}/annotators/y", json={"excluded": True})
    assert story(job) == [
        ("x", 0, "ask", "search"),
        ("x", 0, "expiry", None),
        ("x", 0, "ask", "search"),
        ("x", 0, "skip", None),
        ("y", 0, "ask", "search"),
        ("y", 0, "expiry", None),
    ]


def test_an_answer_has_the_purpose_of_the_asking_that_it_answered(new_job):
    job = new_job("id,text,pred:m1,pred:m2\nb,odd,neg,pos\n", budget=1, lease_seconds=0.3)
    annotator = job.annotator("x")
    query = annotator.query()
    wait_until(lambda: len(story(job)) == 2, "the lease to expire")
    # Gold settles the search, so the same query comes back for teaching.
    sure = table(
        ["id", "text", "pred:m1", "pred:m2", "gold"],
        [[n, n, "neg", "pos", "pos"] for n in range(30)],
    )
    checked(job.upload("items", sure))
    checked(job.change(lease_seconds=300))
    assert annotator.query()["id"] == query["id"]
    annotator.answer(query, "pos")
    first, _, second = (purpose for *_, purpose in story(job))
    assert (first, second in ("teaching", "measurement")) == ("search", True)
    assert [answer["purpose"] for answer in job.lines("answers")] == [second]


@pytest.mark.slow
def test_only_what_ulam_drew_is_a_fair_sample(server, postgres_server):
    job = Driver.create(server, one_clear_winner(), train_after=100)
    job.annotator().work(parity)
    [model] = job.finished_models()
    drawn = sum(answer["purpose"] == "measurement" for answer in job.lines("answers"))
    # The shuffle also comes upon items that teaching has labelled meanwhile.
    fair = model["report"]["scores"][0]["items"]
    assert 20 < drawn <= fair < 100 - job.get("convergence")["converged"]["answers"]

    told = Driver.create(server, one_clear_winner(), train_after=100)
    checked(told.upload("answers", job.admin.get(f"{job.path}/answers").content))
    assert story(told) == []
    assert told.finished_models()[0]["report"]["scores"] == []

    archive = job.admin.get(f"{job.path}/archive").content
    made = checked(postgres_server.admin.post("/v1/archives", files={"file": archive}))
    moved = Driver(postgres_server, made["id"])
    assert story(moved) == story(job)
    checked(moved.admin.post(f"{moved.path}/models"))
    assert moved.finished_models()[0]["report"]["scores"][0]["items"] == fair


def test_an_archive_with_a_damaged_record_is_refused(new_sqlite_job, server):
    job = new_sqlite_job(TINY)
    job.annotator().query()
    archive = server.admin.get(f"{job.path}/archive").content
    for old, new in [(b'"search"', b"null"), (b'"search"', b'"fun"'), (b'"item": ', b'"item": 9')]:
        damaged = repacked(archive, "asks.jsonl", lambda d, o=old, n=new: d.replace(o, n))
        assert "damaged" in refusal(server.admin.post("/v1/archives", files={"file": damaged}), 422)


def test_the_migration_believes_ulam_and_not_a_file(tmp_path):
    shutil.unpack_archive(FIRST_RELEASE / "data-folder.zip", tmp_path)
    url, said = f"sqlite:///{tmp_path / 'ulam.db'}", recorded(FIRST_RELEASE)
    queries = schema.queries
    with closing(Database(url)) as database:
        with database.write() as connection:
            from_file = queries.c.annotator == "from a file"
            assert connection.execute(
                update(queries).where(from_file).values(purpose="judge")
            ).rowcount
        migrate(database)
        with database.write() as connection:
            asked = connection.execute(select(queries).where(~from_file)).all()
    events = [event for job in said["jobs"].values() for event in logged(url, job)]
    assert {e.query_id: e.purpose for e in events if e.event == "ask"} == {
        query.id: query.purpose for query in asked
    }
    assert [e.query_id for e in events if e.event == "skip"] == [said["skipped"]["id"]]
    assert [e.annotator for e in events if e.event == "expiry"] == ["careless"]


def test_an_archive_of_format_1_keeps_the_draws_that_were_ulams(server):
    def purposes_kept(name):
        archive = (FIRST_RELEASE / f"{name}.zip").read_bytes()
        assert "asks.jsonl" not in zipfile.ZipFile(io.BytesIO(archive)).namelist()
        claimed = repacked(archive, "log.jsonl", lambda d: d.replace(b'"import"', b'"judge"'))
        job = Driver(
            server, checked(server.admin.post("/v1/archives", files={"file": claimed}))["id"]
        )
        return Counter(p for *_, p in story(job)), Counter(
            a["purpose"] for a in job.lines("answers")
        )

    kept, stated = purposes_kept("teaching")
    assert (kept["measurement"], kept["teaching"]) == (stated["measurement"], stated["teaching"])
    assert kept["measurement"] + kept["teaching"] == 3
    kept, stated = purposes_kept("best")
    assert (kept["measurement"], stated["measurement"]) == (0, 30)
