"""What the use cases share within one process. Everything here but the database is a cache."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import TYPE_CHECKING

from ulam.jobs.cache import JobCache
from ulam.jobs.events import Events
from ulam.jobs.live import LiveJob
from ulam.settings import Settings
from ulam.store import jobs, models
from ulam.store.database import Database
from ulam.store.jobs import JobRecord

if TYPE_CHECKING:
    from ulam.learn.model import TrainedModel

_MODELS_KEPT_LOADED = 4


class Service:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.database = Database(settings.database)
        self.events = Events(settings.redis_url)
        self.cache = JobCache(self.database, settings.cache_megabytes << 20)
        self.training_due = threading.Event()
        self.loaded_model = lru_cache(_MODELS_KEPT_LOADED)(self._load_model)

    @contextmanager
    def live(self, job_id: str) -> Iterator[tuple[JobRecord, LiveJob]]:
        """The job and its search, to read from. Its annotators wait meanwhile, so be brief."""
        cached = self.cache[job_id]
        with cached.queue.alone(), self.cache.using(cached):
            job = jobs.load(self.database, job_id)
            yield job, self.cache.catch_up(cached, job)

    def close(self) -> None:
        self.events.close()
        self.database.close()

    def _load_model(self, model_id: str) -> "TrainedModel":
        from ulam.learn.model_file import load_model  # scikit-learn is slow to import

        return load_model(models.file_of(self.database, model_id))
