"""Training through Celery. A message only says that a model is due; the database decides.

A worker also polls the database, so a lost message only delays training.
"""

import logging
import os
import signal
import ssl
import sys
import threading
import time
from contextlib import closing
from functools import cache
from typing import Any
from urllib.parse import quote

from celery import Celery
from kombu.exceptions import OperationalError
from redis import RedisError
from redis.connection import parse_url

from ulam.errors import Invalid
from ulam.logs import configure_logging
from ulam.settings import Settings
from ulam.store import models
from ulam.store.database import Database
from ulam.store.migrate import migrate
from ulam.worker.chores import repeating
from ulam.worker.local import LocalTrainer

log = logging.getLogger(__name__)

_TASK = "ulam.train"
_SECONDS_BETWEEN_LOOKS = 5
_SECONDS_TO_LISTEN_AGAIN = 30


class QueueTrainer:
    def __init__(self, redis_url: str) -> None:
        self._celery = _celery(redis_url)
        self._announced: set[str] = set()

    def dispatch(self, due: list[str]) -> None:
        new, self._announced = set(due) - self._announced, set(due)
        try:
            for model_id in new:
                with self._celery.connection_for_write(
                    transport_options={"max_retries": 0}
                ) as redis:
                    self._celery.send_task(
                        _TASK, [model_id], connection=redis, retry=False, expires=60
                    )
        except (OperationalError, RedisError) as error:
            log.warning("Redis takes no message, so training starts a little later: %s", error)

    def close(self) -> None:
        self._celery.close()


def work(settings: Settings) -> None:
    if not (settings.redis_url and settings.database_url):
        raise Invalid(
            "A worker needs ULAM_REDIS_URL and ULAM_DATABASE_URL. Without Redis, "
            "`ulam serve` trains by itself."
        )
    configure_logging(settings)
    celery, announced = _celery(settings.redis_url), threading.Event()

    def train(model_id: str) -> None:
        announced.set()

    celery.task(name=_TASK)(train)
    settings.data_dir.mkdir(parents=True, exist_ok=True)
    database = Database(settings.database)
    trainer = LocalTrainer(settings, database)

    migrate_once = cache(lambda: migrate(database))  # it may start before any server has

    def look() -> None:
        (settings.data_dir / "worker-alive").touch()  # for a container's health check
        migrate_once()
        trainer.dispatch(models.due(database))

    with closing(database), closing(trainer), repeating(look, announced, _SECONDS_BETWEEN_LOOKS):
        while _listen(celery):
            # Celery gives up on a Redis that is full or read-only. Training goes on without it.
            for number in (signal.SIGTERM, signal.SIGINT):
                signal.signal(number, lambda *_: sys.exit())
            time.sleep(_SECONDS_TO_LISTEN_AGAIN)


def _listen(celery: Celery) -> int:
    """Run Celery until it is told to stop or fails, and return its exit status."""
    quiet = dict.fromkeys(["quiet", "without_gossip", "without_mingle", "without_heartbeat"], True)
    # The trainer starts its own process. Celery's pool would fork, which is not always possible.
    worker = celery.Worker(pool_cls="solo", **quiet)
    worker.start()
    return int(worker.exitcode or 0)


def _celery(redis_url: str) -> Celery:
    # These belong to some other program on this machine, and Celery would prefer them to ours.
    for name in [name for name in os.environ if name.startswith("CELERY_")]:
        del os.environ[name]
    celery = Celery("ulam", set_as_current=False)
    celery.conf.update(
        **_broker(redis_url),
        task_default_queue="ulam-training",
        task_ignore_result=True,
        worker_enable_remote_control=False,
        worker_hijack_root_logger=False,
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
    )
    return celery


def _broker(redis_url: str) -> dict[str, Any]:
    """The URL as redis-py reads it. Celery takes other options, and trusts any certificate."""
    given: dict[str, Any] = dict(parse_url(redis_url))  # type: ignore[no-untyped-call]
    account = ":".join(quote(given.get(part, ""), safe="") for part in ("username", "password"))
    host = given.get("host", "localhost")
    address = f"{f'[{host}]' if ':' in host else host}:{given.get('port', 6379)}"
    tls = {"ssl_cert_reqs": ssl.CERT_REQUIRED, "ssl_check_hostname": True}
    tls |= {name: value for name, value in given.items() if name.startswith("ssl_")}
    sockets = {"socket_timeout": 5, "socket_connect_timeout": 2}
    return {
        "broker_url": f"redis://{account}@{address}/{given.get('db', 0)}",
        "broker_use_ssl": tls if redis_url.startswith("rediss:") else None,
        "broker_transport_options": {name: given.get(name, sockets[name]) for name in sockets},
    }
