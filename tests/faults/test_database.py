"""A database that goes away or fills up."""

import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from tests.faults.audit import audit
from tests.faults.crowd import Crowd
from tests.support import Postgres, Server, find_program, wait_until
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


class ServerOnSmallDisk(Server):
    """Its data folder is a file system of 16 MB, which only this server has mounted."""

    def command(self):
        self.data_dir.mkdir(exist_ok=True)
        private = [find_program("unshare"), "--user", "--map-root-user", "--mount"]
        mounted = [*private, "sh", "-c", 'mount -t tmpfs -o size=16m disk "$0" && exec "$@"']
        if subprocess.run([*mounted, self.data_dir, "true"], capture_output=True).returncode:
            pytest.skip("this system does not let a user mount a private file system")
        return [*mounted, self.data_dir, *super().command()]

    @property
    def disk(self):
        return Path(f"/proc/{self.pid}/root{self.data_dir}")


def test_the_disk_under_sqlite_fills_up(running):
    [server] = running(ServerOnSmallDisk())
    ballast = server.disk / "ballast"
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

    # The small disk ends with its server, so the audit is of the files as a crash leaves them.
    server.send_signal(signal.SIGSTOP)
    successor = Server()
    shutil.copytree(server.disk, successor.data_dir)
    audit(crowd, *running(successor))
