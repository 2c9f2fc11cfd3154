"""The databases and archives of a release open whole, and their jobs go on."""

import gzip
import json
import shutil
import subprocess
from contextlib import closing

import pytest
from sqlalchemy import text
from standardwebhooks import Webhook

from tests.release import facts, pools
from tests.release.facts import assert_kept, pinned
from tests.support import Server, wait_until
from tests.support.jobs import checked, create_job, invite, made_up_pool
from tests.support.receiver import Receiver
from tests.support.server import run_ulam
from ulam import verify
from ulam.store.database import Database


@pytest.fixture
def receiver():
    with Receiver() as receiver:
        yield receiver


@pytest.mark.parametrize(
    ("source", "database"),
    [
        ("data folder", "sqlite"),
        pytest.param("dump", "postgresql", marks=pytest.mark.slow),
        pytest.param("backup", "sqlite", marks=pytest.mark.slow),
        pytest.param("backup", "postgresql", marks=pytest.mark.slow),
    ],
)
def test_a_database_opens_whole_and_goes_on(
    release, said, source, database, tmp_path, receiver, request
):
    url = f"sqlite:///{tmp_path / 'data' / 'ulam.db'}"
    if database == "postgresql":
        postgres = request.getfixturevalue("postgres")
        url = postgres.new_database()
    if source == "data folder":
        shutil.unpack_archive(release / "data-folder.zip", tmp_path / "data")
    elif source == "dump":
        dump = gzip.decompress((release / "postgresql.sql.gz").read_bytes())
        psql = [postgres.programs / "psql", "--no-psqlrc", "--set=ON_ERROR_STOP=1", url]
        subprocess.run(psql, input=dump, check=True, stdout=subprocess.DEVNULL)
    else:
        (tmp_path / "backup").write_bytes(gzip.decompress((release / "backup.gz").read_bytes()))
        run_ulam("restore", tmp_path / "backup", database_url=url)

    if "webhook" in said:
        with closing(Database(url)) as stored, stored.write() as connection:
            connection.execute(text("UPDATE webhooks SET url = :url"), {"url": receiver.url})

    with Server(tmp_path, database_url=url, env={"ULAM_WEBHOOK_NETWORKS": "127.0.0.1"}) as server:
        admin, jobs = server.admin, said["jobs"]
        assert_kept(said["users"], checked(admin.get("/v1/users"))["users"])
        assert_kept(said["people"], facts.people_facts(server, said["tokens"], jobs["best"]))
        for name, job in jobs.items():
            assert_job_kept(said, name, admin, job)

        people = {name: server.client(token) for name, token in said["tokens"].items()}
        assert_queries_go_on(said, people)
        assert_goes_on(admin, jobs["teaching"], people["teacher"])
        assert_pause_ends(people["eng"], jobs["paused"], people["waiting"])
        pool = made_up_pool(20, 3)
        checked(
            admin.put(f"/v1/jobs/{jobs['draft']}/pool", files={"file": ("a.parquet", pool.file)})
        )
        for job in (jobs["draft"], create_job(admin, pool)):
            assert_goes_on(admin, job, server.client(invite(admin, job, "newcomer")))
        training = checked(people["eng"].post(f"/v1/jobs/{jobs['best']}/models"))
        assert training["version"] in (2, 3)  # the undo above may have begun the second

        if "claims" in said:  # which the first release did not make
            assert_audit_goes_on(admin, jobs["auditing"], people["auditor"])
            assert_graded_job_goes_on(admin, jobs["graded"], people["grader"])
            assert_webhook_goes_on(said, admin, receiver)
            assert_import_can_be_undone(said, admin)
            assert_goes_on(admin, jobs["steered"], people["reader"])
            assert_goes_on(
                admin, jobs["killed"], server.client(invite(admin, jobs["killed"], "new"))
            )


def assert_job_kept(said, name, admin, job, ignoring=()):
    then = said["facts"][name]
    assert_kept(then, facts.job_facts(admin, job, said["inputs"]), name, ignoring)
    if name != "draft":
        assert_kept(said["labels"][name], facts.labels(admin, job))
        assert set(said["history"][name]) <= set(facts.history(admin, job))
        now = checked(admin.get(f"/v1/jobs/{job}/convergence"))
        assert now["answers"] == then["job"]["answers"]
        assert now["leader"] in then["hypotheses"]
    if claims := said.get("claims", {}).get(name):
        assert_kept(claims, facts.claims(admin, job), name)
        if claims.get("certificate", {}).get("state") == "certified":
            assert certified_leader(admin, job) == claims["certificate"]["leader"]
    if name == "steered":
        assert facts.probabilities(admin, job) == said["probabilities"]


def certified_leader(admin, job):
    assert checked(admin.get(f"/v1/jobs/{job}/convergence"))["verdict"]["kind"] == "certified"
    file = admin.get(f"/v1/jobs/{job}/certificate").raise_for_status().content
    return verify.check(file)["leader"]


def assert_goes_on(admin, job, annotator, label="pos"):
    before = checked(admin.get(f"/v1/jobs/{job}"))["answers"]
    query = checked(annotator.post(f"/v1/jobs/{job}/queries"))["query"]
    checked(annotator.put(f"/v1/queries/{query['id']}/answer", json={"label": label}))
    assert checked(admin.get(f"/v1/jobs/{job}/convergence"))["answers"] == before + 1
    return query


def assert_pause_ends(owner, job, annotator):
    assert checked(annotator.post(f"/v1/jobs/{job}/queries"))["paused"]
    checked(owner.post(f"/v1/jobs/{job}/resume"))
    assert_goes_on(owner, job, annotator)


def assert_audit_goes_on(admin, job, annotator):
    turn = checked(annotator.post(f"/v1/jobs/{job}/queries"))
    while query := turn.get("query"):
        body = {"label": pools.right_label(pools.AUDITED, query)}
        turn = checked(annotator.put(f"/v1/queries/{query['id']}/answer", json=body))["next"]
    assert certified_leader(admin, job) == "h0"
    assert facts.claims(admin, job)["certificate"]["attempt"] == 2


def assert_graded_job_goes_on(admin, job, annotator):
    checked(admin.patch(f"/v1/jobs/{job}", json={"on_converged": "continue"}))
    assert assert_goes_on(admin, job, annotator, "right")["output"]["text"]


def assert_webhook_goes_on(said, admin, receiver):
    """The message that was left undelivered arrives, signed with the same secret."""
    assert_kept(said["webhooks"], facts.webhooks(admin, said["jobs"]["steered"]))
    [(body, headers)] = wait_until(lambda: receiver.received, "the message")
    assert Webhook(said["webhook"]["secret"]).verify(body, headers) == json.loads(body)
    assert headers["webhook-id"] == said["undelivered"]


def assert_import_can_be_undone(said, admin):
    path = f"/v1/jobs/{said['jobs']['steered']}/imports/{said['import']['id']}"
    assert checked(admin.delete(path))["withdrawn"] == said["import"]["answers"]


def assert_queries_go_on(said, people):
    owner, first, job = people["eng"], people["annotator-1"], said["jobs"]["best"]
    assert assert_goes_on(owner, job, people["annotator-2"])["id"] == said["open"]["id"]

    def standing():
        return {row["query"]: row["label"] for row in facts.rows(owner, f"/v1/jobs/{job}/answers")}

    before, undone, corrected = standing(), said["undone"]["id"], said["corrected"]["id"]
    assert undone not in before
    checked(first.put(f"/v1/queries/{undone}/answer", json={"label": "neg"}))
    turn = checked(first.delete(f"/v1/queries/{corrected}/answer"))["next"]
    assert standing() == facts.without(before, corrected) | {undone: "neg"}

    asked = []
    while turn["status"] == "query":
        asked.append(turn["query"]["item"]["id"])
        turn = checked(first.post(f"/v1/queries/{turn['query']['id']}/skip"))["next"]
    answered = [
        answer["item"]["id"] for answer in said["people"]["annotator-1"]["answers"]["recent"]
    ]
    spent = {*answered, said["skipped"]["item"]["id"]} - {said["corrected"]["item"]["id"]}
    assert asked
    assert not spent & set(asked)
    assert people["careless"].post(f"/v1/jobs/{job}/queries").json().get("query") is None


@pytest.mark.parametrize("archive", pinned("*.zip", but="data-folder"))
def test_an_archive_opens_whole_and_goes_on(archive, any_server):
    said, name = facts.recorded(archive.parent), archive.stem
    admin, file = any_server.admin, archive.read_bytes()
    job = checked(admin.post("/v1/archives", files={"file": ("job.zip", file)}))["id"]
    # Accounts stay behind, ids are new, and a file's word for why a question was asked is hearsay.
    then = said["facts"][name]
    models = [facts.without(model, "id", "job") for model in then["models"]]
    annotators = {who: one for who, one in then["annotators"].items() if one["answers"]}
    moved = then | {"members": [], "models": models, "annotators": annotators}
    moved["job"] = facts.without(then["job"], "id", "owner", "created_at")
    assert_job_kept(said | {"facts": {name: moved}}, name, admin, job, ("query", "user", "purpose"))

    annotator = any_server.client(invite(admin, job, "newcomer"))
    if name in ("certified", "by-class"):
        checked(admin.patch(f"/v1/jobs/{job}", json={"on_converged": "continue"}))
    goes_on = {
        "paused": assert_pause_ends,
        "auditing": assert_audit_goes_on,
        "graded": assert_graded_job_goes_on,
    }
    goes_on.get(name, assert_goes_on)(admin, job, annotator)
