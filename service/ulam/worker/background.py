"""The threads that every server runs beside its requests."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import Protocol

from ulam.errors import Unavailable
from ulam.jobs.service import Service
from ulam.jobs.upkeep import Upkeep
from ulam.settings import Settings
from ulam.store import models
from ulam.worker.local import LocalTrainer

log = logging.getLogger(__name__)

_PERIOD_SECONDS = 1
_SECONDS_TO_FINISH = 3


class Trainer(Protocol):
    def dispatch(self, due: list[str]) -> None: ...
    def close(self) -> None: ...


@contextmanager
def running(service: Service) -> Iterator[None]:
    with (
        closing(_trainer(service.settings)) as trainer,
        _repeating(lambda: trainer.dispatch(models.due(service.database)), service.training_due),
        _repeating(Upkeep(service), threading.Event()),
    ):
        yield


def _trainer(settings: Settings) -> Trainer:
    if not (settings.redis_url and settings.database_url):
        return LocalTrainer(settings)
    from ulam.worker.queue import QueueTrainer  # Celery is slow to import

    return QueueTrainer(settings.redis_url)


@contextmanager
def _repeating(chore: Callable[[], None], prompt: threading.Event) -> Iterator[None]:
    """Do a chore every period, and sooner when prompted."""
    stopping = threading.Event()

    def repeat() -> None:
        while not stopping.is_set():
            prompt.clear()
            try:
                chore()
            except Unavailable:
                pass  # already logged, and the next time round may find the database back
            except Exception:
                log.exception("A background chore failed")
            if not stopping.is_set():
                prompt.wait(_PERIOD_SECONDS)

    thread = threading.Thread(target=repeat, name="ulam-background", daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopping.set()
        prompt.set()
        thread.join(_SECONDS_TO_FINISH)
