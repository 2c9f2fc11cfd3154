"""Training through Celery. A message only says that a model is due; the database decides."""

import logging
import time
from contextlib import closing
from typing import Any

from celery import Celery, signals
from kombu.exceptions import OperationalError

from ulam.errors import Invalid, Unavailable
from ulam.jobs.service import Service
from ulam.jobs.training import runs
from ulam.logs import configure_logging
from ulam.settings import Settings

log = logging.getLogger(__name__)

_TASK = "ulam.train"
# A model that is still due is announced again, in case Redis has lost the message.
_REPEAT_SECONDS = 10


class QueueTrainer:
    def __init__(self, redis_url: str) -> None:
        self._celery = _celery(redis_url)
        self._announced: dict[str, float] = {}

    def dispatch(self, due: list[str]) -> None:
        recently = time.monotonic() - _REPEAT_SECONDS
        self._announced = {key: at for key, at in self._announced.items() if at > recently}
        for model_id in due:
            if model_id not in self._announced:
                self._announced[model_id] = time.monotonic()
                try:
                    self._celery.send_task(_TASK, [model_id], retry=False)
                except OperationalError:
                    log.warning("Redis does not answer, so training waits for it")
                    return

    def close(self) -> None:
        self._celery.close()


def work(settings: Settings) -> None:
    if not (settings.redis_url and settings.database_url):
        raise Invalid(
            "A worker needs ULAM_REDIS_URL and ULAM_DATABASE_URL. Without Redis, "
            "`ulam serve` trains by itself."
        )
    configure_logging(settings)
    celery = _celery(settings.redis_url)

    def train(model_id: str) -> None:
        with closing(Service(settings)) as service:
            try:
                runs.train(service, model_id)
            except Unavailable:
                log.warning("Model %s waits for the database", model_id)

    def show_life() -> None:
        """For a container's health check. It stops if the worker's event loop does."""
        settings.data_dir.mkdir(parents=True, exist_ok=True)
        (settings.data_dir / "worker-alive").touch()

    def on_ready(sender: Any, **_: object) -> None:
        show_life()
        sender.timer.call_repeatedly(5, show_life)

    signals.worker_ready.connect(on_ready)
    celery.task(name=_TASK)(train)
    quiet = ("--without-gossip", "--without-mingle", "--without-heartbeat")
    celery.worker_main(["--quiet", "worker", "--concurrency=1", *quiet])


def _celery(redis_url: str) -> Celery:
    celery = Celery("ulam", broker=redis_url, set_as_current=False)
    celery.conf.update(
        task_default_queue="ulam-training",
        task_ignore_result=True,
        task_acks_late=True,
        worker_prefetch_multiplier=1,
        worker_enable_remote_control=False,
        worker_hijack_root_logger=False,
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        broker_transport_options={"socket_timeout": 5, "socket_connect_timeout": 2},
    )
    return celery
