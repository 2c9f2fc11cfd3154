"""A database that goes away or fills up."""

import shutil
import signal

import pytest

from tests.faults.audit import audit
from tests.faults.crowd import Crowd
from tests.support import Postgres, Server, wait_until
from tests.support.disk import ServerOnSmallDisk, SmallDisk
from tests.support.jobs import checked


def test_postgresql_restarts_and_then_crashes(running):
    [postgres] = running(Postgres())
    url = postgres.new_database()
    replicas = running(Server(database_url=url), Server(database_url=url))
    with Crowd(replicas[0].admin, [replica.url for replica in replicas]) as crowd:
        for bring_down in (postgres.stop, postgres.kill):
            crowd.wait_for_answers()
            bring_down()
            crowd.wait_for_setbacks("503")
            check_is_alive_but_not_ready(replicas[0], crowd.job)
            postgres.start()
        crowd.wait_for_answers()
    assert not crowd.setbacks["no reply"]
    assert all(replica.anonymous.get("/readyz").status_code == 200 for replica in replicas)
    audit(crowd, *replicas)


def check_is_alive_but_not_ready(server, job):
    assert server.anonymous.get("/healthz").status_code == 200
    assert server.anonymous.get("/metrics").status_code == 200
    reports = ["convergence", "events", "answers", "hypotheses", "archive"]
    for path in ["/readyz", "/v1/jobs", *(f"/v1/jobs/{job}/{report}" for report in reports)]:
        reply = server.admin.get(path)
        assert (path, reply.status_code) == (path, 503)
        assert reply.headers["retry-after"]


def test_the_disk_under_sqlite_fills_up(running):
    [disk] = running(SmallDisk(16))
    [server] = running(ServerOnSmallDisk(disk))
    ballast = disk.path / "ballast"
    with Crowd(server.admin, [server.url]) as crowd:
        crowd.wait_for_answers(10)
        with pytest.raises(OSError, match="No space left"):
            ballast.write_bytes(bytes(16 << 20))
        crowd.wait_for_setbacks("503", 24)
        assert "disk" in wait_until(
            lambda: server.admin.post("/v1/jobs", json={}).json().get("detail")
        )
        assert checked(server.admin.get(f"/v1/jobs/{crowd.job}/convergence"))["answers"] >= 10
        assert server.anonymous.get("/readyz").status_code == 503
        ballast.unlink()
        crowd.wait_for_answers()
    assert not crowd.setbacks["no reply"]
    wait_until(lambda: server.anonymous.get("/readyz").is_success, "readiness to return")

    # The audit is of the files as a crash leaves them.
    server.send_signal(signal.SIGSTOP)
    successor = Server()
    shutil.copytree(disk.path, successor.data_dir)
    audit(crowd, *running(successor))
