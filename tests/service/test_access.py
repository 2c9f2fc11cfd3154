import re

import pytest

from tests.service.drivers import TINY, refusal
from tests.support import Server
from tests.support.jobs import checked

REPORTS = ["items", "convergence", "history", "hypotheses", "annotators", "disputes", "report"]
DOWNLOADS = ["answers", "labels", "ranking", "pool", "models"]


def new_user(server, role, by=None):
    user = checked((by or server.admin).post("/v1/users", json={"name": role, "role": role}))
    return user["id"], server.client(user["token"])


def test_every_route_but_the_probes_needs_a_token(server):
    paths = checked(server.anonymous.get("/openapi.json"))["paths"]
    stranger = server.client("ulam_not_a_token")
    for path, methods in paths.items():
        if path.startswith("/v1"):
            for method in methods:
                url = re.sub(r"{\w+}", "x", path)
                body = {"json": {"label": "x"}} if path.endswith("/answer") else {}
                refusal(server.anonymous.request(method, url, **body), 401)
                refusal(stranger.request(method, url, **body), 401)
    assert server.anonymous.get("/healthz").status_code == 200
    assert server.anonymous.get("/readyz").status_code == 200


@pytest.mark.parametrize(
    ("creator", "allowed"),
    [("engineer", {"annotator", "viewer"}), ("annotator", set()), ("viewer", set())],
)
def test_who_may_create_whom(server, creator, allowed):
    _, client = new_user(server, creator)
    for role in ("admin", "engineer", "annotator", "viewer"):
        reply = client.post("/v1/users", json={"name": "someone", "role": role})
        assert reply.status_code == (201 if role in allowed else 403)
    assert client.post("/v1/jobs", json={}).status_code == (201 if allowed else 403)


def test_a_token_can_be_replaced_and_revoked(any_server):
    _, engineer = new_user(any_server, "engineer")
    _, other_engineer = new_user(any_server, "engineer")
    user, old = new_user(any_server, "annotator", by=engineer)
    refusal(other_engineer.delete(f"/v1/users/{user}/token"), 403)
    assert [listed["id"] for listed in checked(engineer.get("/v1/users"))["users"]] == [user]

    new = any_server.client(checked(engineer.post(f"/v1/users/{user}/token"))["token"])
    refusal(old.get("/v1/me"), 401)
    assert checked(new.get("/v1/me"))["id"] == user
    assert engineer.delete(f"/v1/users/{user}/token").status_code == 204
    refusal(new.get("/v1/me"), 401)


def test_annotators_see_nothing_that_would_bias_them(new_job):
    pool = (
        "id,text,gold,source,secret,pred:m1,pred:m2\na,odd,pos,web,s3,neg,pos\nb,hm,,app,s3,pos,neg"
    )
    job = new_job(pool, show=["Source"], prior={"m1": 2})
    annotator = job.annotator()
    decisions = [
        "classes",
        "summary",
        *(f"{r}?candidate=m1&baseline=m2" for r in ("compare", "gate")),
    ]
    for route in [*REPORTS, *DOWNLOADS, *decisions, "events", "archive", "members"]:
        refusal(annotator.client.get(f"{job.path}/{route}"), 403)
    item = annotator.query()["item"]
    assert {name for name, value in item.items() if value} == {"id", "text", "metadata"}
    assert set(item["metadata"]) == {"source"}
    brief = checked(annotator.client.get(job.path))
    assert set(brief) == {
        "id",
        "name",
        "instructions",
        "classes",
        "state",
        "task",
        "form",
        "output_count",
    }
    assert checked(annotator.client.get("/v1/jobs"))["jobs"] == [brief]


def test_a_viewer_watches_and_does_nothing_else(new_job):
    job = new_job(TINY)
    viewer = job.annotator(role="viewer").client
    for route in [*REPORTS, *DOWNLOADS]:
        assert viewer.get(f"{job.path}/{route}").status_code == 200
    for method, route in [("POST", "/queries"), ("POST", "/pause"), ("DELETE", "")]:
        refusal(viewer.request(method, job.path + route), 403)


@pytest.mark.parametrize("role", ["engineer", "annotator", "viewer"])
def test_a_job_is_hidden_from_all_but_its_members(new_job, any_server, role):
    job = new_job(TINY)
    user, client = new_user(any_server, role)
    refusal(client.get(job.path), 404)
    assert checked(client.get("/v1/jobs"))["jobs"] == []
    for _ in range(2):
        assert job.admin.put(f"{job.path}/members/{user}").status_code == 204
    assert checked(client.get(job.path))["id"] == job.id
    assert [member["id"] for member in job.get("members")["users"]] == [user]
    assert job.admin.delete(f"{job.path}/members/{user}").status_code == 204
    refusal(client.get(job.path), 404)


def test_nobody_can_touch_another_persons_query(new_job):
    job = new_job()
    first, namesake = job.annotator("sam"), job.annotator("sam")
    query = first.query()
    for client in (namesake.client, job.admin):
        url = f"/v1/queries/{query['id']}"
        assert "another annotator" in refusal(
            client.put(f"{url}/answer", json={"label": "pos"}), 403
        )
        refusal(client.delete(f"{url}/answer"), 403)
        refusal(client.post(f"{url}/skip"), 403)
    assert job.lines("answers") == []
    assert first.query() == query


@pytest.mark.slow
def test_the_first_start_prints_a_token_once_and_stores_only_its_hash():
    with Server(env={"ULAM_ADMIN_TOKEN": None}) as server:
        token = re.search(r"ulam_[\w-]+", server.log)[0]
        assert checked(server.client(token).get("/v1/me"))["role"] == "admin"
        assert not any(token.encode() in file.read_bytes() for file in server.data_dir.iterdir())
        server.restart()
        assert server.log.count("shown only this once") == 1
        assert server.client(token).get("/v1/me").status_code == 200
