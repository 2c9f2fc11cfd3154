import http.client
import json
from contextlib import closing

import pytest

from tests.support.jobs import checked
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
