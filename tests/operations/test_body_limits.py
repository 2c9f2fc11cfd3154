import http.client
import json
from contextlib import closing

import pytest

from tests.service.drivers import TINY, Driver, refusal
from tests.support import wait_until
from tests.support.jobs import checked, invite
from ulam.api.operations.body_limit import MAX_BATCH_BYTES, MAX_JSON_BYTES, MAX_UPLOAD_BYTES

JSON = "application/json"
MULTIPART = "multipart/form-data; boundary=x"


@pytest.mark.parametrize(
    ("path", "content_type", "limit"),
    [
        ("/v1/jobs", JSON, MAX_JSON_BYTES),
        ("/v1/jobs", MULTIPART, MAX_JSON_BYTES),
        ("/v1/models/any/predict", JSON, MAX_BATCH_BYTES),
        ("/v1/previews", MULTIPART, MAX_UPLOAD_BYTES),
    ],
)
def test_a_stated_length_over_the_limit_is_refused_unread(server, path, content_type, limit):
    with closing(http.client.HTTPConnection("127.0.0.1", server.port, timeout=60)) as connection:
        headers = {"Content-Type": content_type, "Content-Length": limit + 1}
        connection.request("POST", path, headers=headers)
        reply = connection.getresponse()
        assert reply.status == 413
        assert "MiB" in json.load(reply)["detail"]


@pytest.mark.parametrize("chunked", [False, True])
@pytest.mark.parametrize(("excess", "status"), [(0, 201), (1, 413)])
def test_the_limit_is_exact(server, chunked, excess, status):
    body = b"{}".ljust(MAX_JSON_BYTES + excess)
    reply = server.admin.post(
        "/v1/jobs", content=iter([body]) if chunked else body, headers={"Content-Type": JSON}
    )
    assert reply.status_code == status
    assert ("problem" in reply.headers["content-type"]) == (status == 413)


def test_a_request_that_is_too_large_changes_nothing(server):
    job = Driver.create(server, TINY)
    refusal(server.admin.request("DELETE", job.path, content=b" " * (MAX_JSON_BYTES + 1)), 413)
    assert checked(server.admin.get(job.path))["id"] == job.id


def test_an_upload_may_be_larger_than_json(server):
    rows = "".join(f"{n},{'word ' * 200},a,b\n" for n in range(2000))
    assert len(rows) > MAX_JSON_BYTES
    files = {"file": ("pool.csv", "id,text,pred:x,pred:y\n" + rows)}
    assert checked(server.admin.post("/v1/previews", files=files))["items"] == 2000


def test_every_upload_route_has_the_upload_limit(server):
    paths = server.anonymous.get("/openapi.json").json()["paths"]
    uploads = [
        (method, path)
        for path, methods in paths.items()
        for method, route in methods.items()
        if "multipart/form-data" in route.get("requestBody", {}).get("content", {})
    ]
    assert uploads
    for method, path in uploads:
        reply = server.admin.request(method, path, files={"file": b" " * (2 * MAX_JSON_BYTES)})
        assert reply.status_code != 413, path


def begin(server, path, token, content_type, length):
    """A request whose body is still to be sent."""
    connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=20)
    headers = {"Content-Type": content_type, "Content-Length": length, "X-Request-ID": "begun"}
    connection.request("POST", path, headers=headers | {"Authorization": f"Bearer {token}"})
    return closing(connection)


@pytest.mark.parametrize(
    "path", ["/v1/jobs", "/v1/users", "/v1/models/any/predict", "/v1/jobs/any/halfspaces"]
)
def test_a_stranger_is_refused_before_sending_any_of_the_body(server, path):
    with begin(server, path, "unknown", JSON, 1000) as connection:
        assert connection.getresponse().status == 401


def test_a_batch_is_not_read_for_a_member_who_may_not_send_one(server):
    job = Driver.create(server, TINY)
    token = invite(server.admin, job.id, "annotator")
    with begin(server, f"{job.path}/halfspaces", token, JSON, MAX_BATCH_BYTES) as connection:
        assert connection.getresponse().status == 403


def test_a_batch_is_bounded_by_what_it_holds_and_not_by_what_its_texts_look_like(server):
    job = Driver.create(server, "id,feature:x,pred:a,pred:b\n1,1,n,p\n2,9,p,p\n")

    def send(entries):
        body = '{"halfspaces": [' + entries + "]}"
        headers = {"Content-Type": JSON}
        return server.admin.post(f"{job.path}/halfspaces", content=body, headers=headers)

    assert "several requests" in refusal(send("{}," * 100_000 + "{}"), 413)
    assert "20,000" in refusal(send('{"weights": [' + '"x",' * 50_000 + "0]}"), 413)
    assert "weights" in refusal(send('{"name": "a"}'), 422)
    assert "not JSON" in refusal(send("{]"), 422)
    brackets = [{"name": '\\"' + "{[" * 90 + f"{n}\\", "weights": [1]} for n in range(400)]
    assert checked(send(json.dumps(brackets)[1:-1]))["hypotheses"] == 402


PART = '--x\r\nContent-Disposition: form-data; name="file"; filename="{}.csv"\r\n\r\n{}\r\n'


def test_an_upload_whose_sender_leaves_is_no_fault_of_the_servers(server):
    before = server.metric("ulam_requests_total", status="500")
    with begin(server, "/v1/previews", server.admin_token, MULTIPART, 10_000) as connection:
        connection.send(PART.format("pool", TINY).encode())

    def logged():
        lines = [json.loads(line) for line in server.log.splitlines() if '"begun"' in line]
        return [line["status"] for line in lines if line.get("path") == "/v1/previews"]

    assert wait_until(logged) == [499]
    assert server.metric("ulam_requests_total", status="500") == before


def test_an_upload_that_stops_in_its_second_file_does_not_pass_for_its_first(server):
    body = PART.format("pool", TINY) + PART.format("more", "id,pred:m3\na,pos\nb,")
    reply = server.admin.post("/v1/previews", content=body, headers={"Content-Type": MULTIPART})
    assert "cut off" in refusal(reply, 422)
