"""Training that was due happens, whatever becomes of Redis or of a worker."""

import signal
from urllib.parse import urlsplit

import psycopg

from tests.faults.audit import audit
from tests.faults.crowd import Crowd
from tests.faults.watching import events, wait_for_model
from tests.service.drivers import Driver, one_clear_winner, parity
from tests.support import Server, Worker, wait_until
from tests.support.jobs import checked

TRAINS_SOON = {"train_after": 40, "text_features": "tfidf"}


def test_a_worker_is_killed_mid_training(running, shared):
    server, worker = running(Server(**shared), Worker(**shared))
    with Crowd(server.admin, [server.url], text_features="tfidf") as crowd:
        crowd.wait_for_answers(60)
        # The run cannot finish before the kill while the pool that it reads is locked.
        with psycopg.connect(server.database_url) as blocker:
            blocker.execute("LOCK TABLE chunks")
            model = checked(server.admin.post(f"/v1/jobs/{crowd.job}/models"))["id"]
            wait_for_model(server.admin, crowd.job, "training")
            worker.kill()
        assert checked(server.admin.get(f"/v1/models/{model}"))["state"] == "training"
        crowd.wait_for_answers()
    worker.start()
    assert wait_for_model(server.admin, crowd.job, "ready")["id"] == model
    audit(crowd, server)


def test_redis_is_stopped_while_training_falls_due(running, shared, redis):
    first, worker = running(Server(**shared), Worker(**shared))
    wait_until((worker.data_dir / "worker-alive").exists, "the worker to connect")
    with Crowd(first.admin, [first.url], **TRAINS_SOON) as crowd:
        redis.kill()
        wait_for_model(first.admin, crowd.job, "queued", "training", "ready")
        [second] = running(Server(**shared))
        assert checked(first.anonymous.get("/readyz"))["redis"] == "down"
        with events(second.admin, crowd.job) as stream:
            assert next(stream)["answers"] < next(stream)["answers"]
    assert not crowd.setbacks
    wait_for_model(first.admin, crowd.job, "ready")
    redis.start()
    audit(crowd, first, second)
    password = urlsplit(redis.url).password
    assert not any(password in process.log for process in (first, second, worker))


def test_redis_is_flushed_with_training_in_its_queue_and_then_hangs(running, shared, redis):
    [server] = running(Server(**shared))
    with Crowd(server.admin, [server.url], **TRAINS_SOON) as crowd:
        crowd.wait_for(lambda: list(redis.client.scan_iter(_type="list")), "a queued task")
        redis.client.flushall()
        redis.send_signal(signal.SIGSTOP)
        crowd.wait_for_answers()
        redis.send_signal(signal.SIGCONT)
    assert not crowd.setbacks
    redis.client.flushall()
    running(Worker(**shared))
    wait_for_model(server.admin, crowd.job, "ready")
    audit(crowd, server)


def test_a_deploy_hands_training_back_and_a_full_redis_does_not_stall_it(running, shared, redis):
    redis.client.config_set("maxmemory", 1)
    server, worker = running(Server(**shared), Worker(**shared))
    job = Driver.create(server, one_clear_winner())
    job.annotator().work(parity, most=30)
    with psycopg.connect(server.database_url) as blocker:
        blocker.execute("LOCK TABLE chunks")
        checked(server.admin.post(f"{job.path}/models"))
        wait_for_model(server.admin, job.id, "training")
        # Its parent knows of the run once it is under way.
        waiting = "SELECT 1 FROM pg_locks WHERE relation = 'chunks'::regclass AND NOT granted"
        wait_until(lambda: blocker.execute(waiting).fetchone(), "the run to read its pool")
        worker.stop()
        assert blocker.execute("SELECT state, attempts FROM models").fetchall() == [("queued", 0)]
