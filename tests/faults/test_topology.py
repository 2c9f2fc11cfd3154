"""What docker-compose.yml starts, as plain processes, and how those processes stop."""

import signal

from tests.faults.audit import audit
from tests.faults.crowd import Crowd
from tests.faults.watching import events, wait_for_model
from tests.support import Server, Worker
from tests.support.jobs import checked
from tests.support.proxy import Proxy

CLEAN_EXITS = (0, -signal.SIGTERM)


def test_a_job_runs_through_the_proxy_during_a_rolling_restart(running, shared):
    *replicas, worker = running(Server(**shared), Server(**shared), Worker(**shared))
    [proxy] = running(Proxy(replicas))
    admin = replicas[0].client(replicas[0].admin_token)
    admin.base_url = proxy.url
    with Crowd(admin, [proxy.url], text_features="tfidf") as crowd:
        with events(admin, crowd.job) as stream:
            assert next(stream)["answers"] < next(stream)["answers"]
        crowd.wait_for_answers()
        assert all(replica.metric("ulam_answers_total") for replica in replicas)
        for replica in replicas:
            assert replica.stop() in CLEAN_EXITS
            crowd.wait_for_answers()
            replica.start()
    assert not crowd.setbacks["no reply"]
    audit(crowd, *replicas)

    checked(admin.post(f"/v1/jobs/{crowd.job}/models"))
    model = wait_for_model(admin, crowd.job, "ready")["id"]
    review = {"items": [{"text": "warm tasty fresh soup"}]}
    prediction = checked(admin.post(f"/v1/models/{model}/predict", json=review))
    assert prediction["predictions"][0]["label"] == "pos"
    assert admin.get("/metrics").status_code == 404

    assert (worker.data_dir / "worker-alive").exists()  # which its health check reads
    assert worker.stop() in CLEAN_EXITS
    for replica in replicas:
        replica.kill()
    reply = admin.get("/v1/me")
    assert (reply.status_code, reply.json()["status"]) == (503, 503)
    assert reply.headers["retry-after"]


def test_shutdown_ends_open_streams_and_finishes_answers(running):
    [server] = running(Server())
    with Crowd(server.admin, [server.url]) as crowd:
        with events(server.admin, crowd.job) as one, events(server.admin, crowd.job) as other:
            assert next(one) and next(other)
            crowd.wait_for_answers()
            # Docker and Kubernetes, as configured here, wait this long before they kill.
            assert server.stop(seconds=25) in CLEAN_EXITS
            # A stream that was cut, and not ended, raises here.
            assert all("answers" in event for event in (*one, *other))
        assert '"level": "error"' not in server.log
        server.start()
    audit(crowd, server)
