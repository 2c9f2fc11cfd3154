"""The threads that every server runs beside its requests."""

import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Protocol

from ulam.jobs.service import Service
from ulam.jobs.upkeep import Upkeep, tidy
from ulam.store import models
from ulam.worker.chores import repeating
from ulam.worker.local import LocalTrainer
from ulam.worker.outbox import Outbox


class Trainer(Protocol):
    def dispatch(self, due: list[str]) -> None: ...
    def close(self) -> None: ...


@contextmanager
def running(service: Service) -> Iterator[None]:
    with (
        closing(_trainer(service)) as trainer,
        repeating(lambda: trainer.dispatch(models.due(service.database)), service.training_due),
        repeating(Upkeep(service), threading.Event()),
        repeating(lambda: tidy(service.database), threading.Event()),
        repeating(Outbox(service), threading.Event()),
    ):
        yield


def _trainer(service: Service) -> Trainer:
    settings = service.settings
    if not (settings.redis_url and settings.database_url):
        return LocalTrainer(settings, service.database)
    from ulam.worker.queue import QueueTrainer  # Celery is slow to import

    return QueueTrainer(settings.redis_url)
