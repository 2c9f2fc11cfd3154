"""The training queue, on a real Redis."""

import os
from contextlib import closing

import pytest
from redis import Redis as Client

from tests.support import Redis, free_port
from tests.support.tls import make_certificate
from ulam.jobs.events import Events
from ulam.worker.queue import QueueTrainer

QUEUE = "ulam-training"


def announce(url, *rounds):
    with closing(QueueTrainer(url)) as trainer:
        for due in rounds or [["model"]]:
            trainer.dispatch(due)


class TlsRedis(Redis):
    """Also on a second port, with a certificate of its own for 127.0.0.1."""

    def __init__(self):
        super().__init__()
        self.certificate, self._port = make_certificate(self.folder, "IP:127.0.0.1"), free_port()
        self.tls_url = self.url.replace("redis:", "rediss:").replace(
            f":{self.port}/", f":{self._port}/"
        )

    def command(self):
        files = "--tls-cert-file certificate --tls-key-file key --tls-auth-clients no"
        return [*super().command(), "--tls-port", self._port, *files.split()]


def test_a_certificate_must_be_trusted_and_name_the_host():
    with TlsRedis() as redis:
        trusting = f"{redis.tls_url}?ssl_ca_certs={redis.certificate}"
        for url in (redis.tls_url, trusting.replace("127.0.0.1", "localhost")):
            announce(url)
            assert redis.client.llen(QUEUE) == 0
        announce(trusting)
        announce(f"{redis.tls_url}?ssl_cert_reqs=none")
        assert redis.client.llen(QUEUE) == 2


@pytest.mark.parametrize("options", ["socket_timeout=3", "db=2", "health_check_interval=5"])
def test_the_url_means_what_it_does_to_redis_py(redis, options):
    announce(url := f"{redis.url}?{options}")
    with Client.from_url(url) as client:
        assert client.llen(QUEUE) == 1


def test_another_programs_broker_is_not_used(redis, monkeypatch):
    monkeypatch.setitem(os.environ, "CELERY_BROKER_URL", redis.url.removesuffix("0") + "7")
    announce(redis.url)
    assert redis.client.llen(QUEUE) == 1


def test_a_model_that_waits_all_night_is_announced_once(redis):
    announce(redis.url, ["a"], ["a"], ["a", "b"], ["a", "b"])
    assert redis.client.llen(QUEUE) == 2


def test_a_full_redis_is_reported_and_fails_nothing(redis):
    with closing(Events(redis.url)) as events:
        assert events.redis_state() == "ok"
        redis.client.config_set("maxmemory", 1)
        assert events.redis_state() == "full"
    announce(redis.url)
