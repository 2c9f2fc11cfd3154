import json
import logging
import secrets

import pytest
from fastapi import FastAPI
from fastapi.testclient import TestClient

from tests.support import wait_until
from tests.support.jobs import checked, create_job, invite, made_up_pool
from ulam.api.operations import install
from ulam.logs import JsonFormatter
from ulam.schemas.queries import Answer
from ulam.settings import Settings


def logged(server, reply):
    request_id = reply.headers["x-request-id"]
    lines = wait_until(lambda: [line for line in server.log.splitlines() if request_id in line])
    return json.loads(lines[-1])


def test_a_request_is_logged_under_the_id_in_its_reply(server):
    entry = logged(server, server.admin.get("/v1/jobs/none?cursor=private"))
    assert (entry["method"], entry["path"], entry["status"]) == ("GET", "/v1/jobs/none", 404)


@pytest.mark.parametrize(
    ("given", "kept"), [("edge-7.a", True), ('"} x', False), ("x" * 65, False)]
)
def test_a_callers_own_id_is_kept_if_plain(server, given, kept):
    reply = server.admin.get("/v1/me", headers={"X-Request-ID": given})
    assert (logged(server, reply)["request_id"] == given) == kept


def test_tokens_and_notes_stay_out_of_the_log(server):
    job = create_job(server.admin, made_up_pool(30, 4))
    token, note = invite(server.admin, job, "discreet"), secrets.token_hex()
    annotator = server.client(token)
    query = checked(annotator.post(f"/v1/jobs/{job}/queries"))["query"]["id"]
    for answer in [{"label": "no such"}, {"label": None}, {"label": "pos"}]:
        annotator.put(f"/v1/queries/{query}/answer", json=answer | {"note": note})
    annotator.get(f"/v1/users/{token}")
    mangled_link = annotator.get(f"/label/{job}%23token={server.admin_token}")
    assert "[hidden]" in logged(server, mangled_link)["path"]
    for secret in [token, note, server.admin_token]:
        assert secret not in server.log


def test_a_bug_gives_a_problem_and_a_traceback_without_the_data(caplog):
    app = FastAPI()
    install(app, Settings(redis_url=None))

    @app.get("/bug")
    def bug():
        Answer(label="pos", note="private\x00")

    caplog.handler.setFormatter(JsonFormatter())
    with caplog.at_level(logging.ERROR):
        reply = TestClient(app).get("/bug")
    entry = json.loads(caplog.text)
    assert reply.status_code == 500
    assert entry["request_id"] in reply.json()["detail"]
    assert entry["error"].startswith("ValidationError")
    assert any(frame.endswith("in bug") for frame in entry["traceback"])
    assert "private" not in caplog.text + reply.text
