"""What a release stored opens whole, and goes on."""

import gzip
import shutil
import subprocess

import numpy as np
import pytest

import ulam
from tests.release import facts
from tests.release.facts import assert_kept
from tests.release.interface import run_ulam
from tests.support import Server
from tests.support.jobs import checked, create_job, invite, made_up_pool


@pytest.mark.parametrize(
    ("source", "database"),
    [
        ("data folder", "sqlite"),
        ("dump", "postgresql"),
        ("backup", "sqlite"),
        ("backup", "postgresql"),
    ],
)
def test_a_database_opens_whole_and_goes_on(release, said, source, database, tmp_path, request):
    url = f"sqlite:///{tmp_path / 'data' / 'ulam.db'}"
    if database == "postgresql":
        postgres = request.getfixturevalue("postgres")
        url = postgres.new_database()
    if source == "data folder":
        shutil.unpack_archive(release / "data-folder.zip", tmp_path / "data")
        url = None
    elif source == "dump":
        dump = gzip.decompress((release / "postgresql.sql.gz").read_bytes())
        psql = [postgres.programs / "psql", "--no-psqlrc", "--set=ON_ERROR_STOP=1", url]
        subprocess.run(psql, input=dump, check=True, stdout=subprocess.DEVNULL)
    else:
        (tmp_path / "backup").write_bytes(gzip.decompress((release / "backup.gz").read_bytes()))
        run_ulam("restore", tmp_path / "backup", database_url=url)

    with Server(tmp_path, database_url=url) as server:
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
        assert training["version"] == 2


def assert_job_kept(said, name, admin, job, ignoring=()):
    then = said["facts"][name]
    assert_kept(then, facts.job_facts(admin, job, said["inputs"]), name, ignoring)
    if name != "draft":
        assert_kept(said["labels"][name], facts.labels(admin, job))
        assert set(said["history"][name]) <= set(facts.history(admin, job))
        now = checked(admin.get(f"/v1/jobs/{job}/convergence"))
        assert now["answers"] == then["job"]["answers"]
        assert now["leader"] in then["hypotheses"]


def assert_goes_on(admin, job, annotator):
    before = checked(admin.get(f"/v1/jobs/{job}"))["answers"]
    query = checked(annotator.post(f"/v1/jobs/{job}/queries"))["query"]
    checked(annotator.put(f"/v1/queries/{query['id']}/answer", json={"label": "pos"}))
    assert checked(admin.get(f"/v1/jobs/{job}/convergence"))["answers"] == before + 1
    return query


def assert_pause_ends(owner, job, annotator):
    assert checked(annotator.post(f"/v1/jobs/{job}/queries"))["paused"]
    checked(owner.post(f"/v1/jobs/{job}/resume"))
    assert_goes_on(owner, job, annotator)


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


@pytest.mark.parametrize("name", ["best", "teaching", "paused"])
def test_an_archive_opens_whole_and_goes_on(release, said, name, any_server):
    admin, file = any_server.admin, (release / f"{name}.zip").read_bytes()
    job = checked(admin.post("/v1/archives", files={"file": ("job.zip", file)}))["id"]
    # Accounts stay behind, ids are new, and a file's word for why a question was asked is hearsay.
    then = said["facts"][name]
    models = [facts.without(model, "id", "job") for model in then["models"]]
    annotators = {who: one for who, one in then["annotators"].items() if one["answers"]}
    moved = then | {"members": [], "models": models, "annotators": annotators}
    moved["job"] = facts.without(then["job"], "id", "owner", "created_at")
    assert_job_kept(said | {"facts": {name: moved}}, name, admin, job, ("query", "user", "purpose"))

    annotator = any_server.client(invite(admin, job, "newcomer"))
    (assert_pause_ends if name == "paused" else assert_goes_on)(admin, job, annotator)


def test_a_model_file_predicts_as_it_did(release, said):
    [then] = said["facts"]["best"]["models"]
    model = ulam.load_model(release / "model.ulam")
    for copy in (model, ulam.load_model(model.to_bytes())):
        assert_kept(then["predictions"], copy.predict(said["inputs"]))
        assert_kept(then["report"], copy.report)
        assert (copy.method, copy.classes) == (then["method"], ["neg", "pos"])


@pytest.mark.parametrize("target", ["best", "exact"])
def test_a_search_is_restored_whole_and_goes_on(release, said, target):
    then = said["searches"][target]
    search, afresh = ulam.Search(**then["arguments"]), ulam.Search(**then["arguments"])
    search.restore((release / f"search-{target}.bytes").read_bytes())
    for answer in then["answers"]:
        afresh.tell(*answer)

    for name, items in then["open_items"].items():
        assert search.open_items(name).tolist() == items
    np.testing.assert_allclose(search.p_best, afresh.p_best, atol=0.05)
    item = search.ask("a")
    assert then["open_items"]["a"][item]
    search.tell(item, 1, "a")
    again = ulam.Search(**then["arguments"])
    again.restore(search.to_bytes())
    for answer in then["answers"]:  # which is refused unless that very answer stands
        again.retract(*answer)
    assert [(one.name, one.answers) for one in again.annotators()] == [("a", 1)]
