"""An export shows a job at one moment, or fails where its reader can see that."""

import io
import json
import socket
import zipfile
from contextlib import contextmanager

import httpx
import numpy as np
import pytest

import ulam
from tests.service.drivers import table
from tests.support.jobs import checked

ITEMS = 4500  # over two pages of items
_RNG = np.random.default_rng(0)
# Together they are more than the sockets hold, even zipped, so the server waits for its reader.
TEXTS = [_RNG.bytes(2500).hex() for _ in range(ITEMS)]


def pool(flipped=False, first=0, last=ITEMS):
    votes = ["neg", "pos"] if flipped else ["pos", "neg"]
    rows = ([item, TEXTS[item % ITEMS], *votes] for item in range(first, last))
    return table(["id", "text", "pred:a", "pred:b"], rows)


def answers(label):
    rows = ([item, "vendor", label, TEXTS[item]] for item in range(ITEMS))
    return table(["item", "annotator", "label", "note"], rows)


@contextmanager
def begun(job, route):
    """Yields a function that reads the rest of a download."""
    small = httpx.HTTPTransport(socket_options=[(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 17)])
    with (
        httpx.Client(transport=small, headers=job.admin.headers, timeout=120) as http,
        http.stream("GET", f"{job.server.url}{job.path}/{route}") as reply,
    ):
        assert reply.status_code == 200
        yield reply.read


@pytest.mark.slow
def test_replacing_the_pool_breaks_off_its_downloads(new_job):
    job = new_job(pool())
    with begun(job, "pool") as table_, begun(job, "archive") as archive:
        checked(job.upload("pool", pool(flipped=True)))
        for rest in table_, archive:
            with pytest.raises(httpx.RemoteProtocolError):
                rest()


@pytest.mark.slow
def test_deleting_the_job_fails_the_clients_export_and_leaves_no_file(
    new_sqlite_job, tmp_path, monkeypatch
):
    job, iter_bytes = new_sqlite_job(pool()), httpx.Response.iter_bytes

    def after_deleting(reply):
        monkeypatch.undo()
        assert job.admin.delete(job.path).status_code == 204
        return iter_bytes(reply)

    with ulam.Client(job.server.url, job.server.admin_token) as client:
        handle = client.job(job.id)
        monkeypatch.setattr(httpx.Response, "iter_bytes", after_deleting)
        with pytest.raises(ulam.Unreachable, match="job is deleted"):
            handle.export("pool", tmp_path / "pool.csv")
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_what_changes_during_a_download_stays_out_of_it(new_job):
    job = new_job(pool())
    checked(job.upload("answers", answers("pos")))
    with begun(job, "answers") as exported, begun(job, "archive") as archived:
        assert checked(job.upload("answers", answers("neg")))["corrected"] == ITEMS
        checked(job.upload("items", pool(first=ITEMS, last=ITEMS + 1)))
        job.admin.patch(f"{job.path}/annotators/vendor", json={"excluded": True}).raise_for_status()
        rows, archive = [json.loads(line) for line in exported().splitlines()], archived()
    assert [(row["label"], row["excluded"]) for row in rows] == [("pos", False)] * ITEMS
    last_point = zipfile.ZipFile(io.BytesIO(archive)).read("history.jsonl").splitlines()[-1]
    assert json.loads(json.loads(last_point)["point"])["answers"] == ITEMS
    copy = checked(job.admin.post("/v1/archives", files={"file": archive}))
    assert (copy["items"], copy["answers"]) == (ITEMS, ITEMS)
