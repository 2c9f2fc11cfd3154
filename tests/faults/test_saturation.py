"""A job that gets answers as fast as it can take them."""

from tests.faults.audit import audit
from tests.faults.crowd import Crowd
from tests.support import Server
from tests.support.jobs import checked


def test_reads_keep_up_and_a_kill_loses_nothing(running, database_url):
    busy, other = running(Server(database_url=database_url), Server(database_url=database_url))
    with Crowd(busy.admin, [busy.url]) as crowd:
        crowd.thinking_seconds = 0
        crowd.wait_for_answers(400)
        for server in (busy, other) * 8:
            crowd.wait_for_answers(20)
            acknowledged = len(crowd.receipts)
            summary = checked(server.admin.get(f"/v1/jobs/{crowd.job}/convergence"))
            assert summary["answers"] >= acknowledged
        busy.kill()
        busy.start()
        crowd.wait_for_answers(100)
    audit(crowd, other, busy)
