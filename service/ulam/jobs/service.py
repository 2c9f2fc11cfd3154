"""What the use cases share within one process. Everything here but the database is a cache."""

import threading
from functools import lru_cache, partial

from ulam.jobs import model_store
from ulam.jobs.desks import Desks
from ulam.jobs.events import Events
from ulam.settings import Settings
from ulam.store.database import Database

_MODELS_KEPT_LOADED = 4
_IMPORTS_AT_ONCE = 2  # each holds a whole pool in memory


class Service:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.database = Database(settings.database)
        self.events = Events(settings.redis_url)
        self.desks = Desks(settings.cache_megabytes << 20)
        self.import_slots = threading.Semaphore(_IMPORTS_AT_ONCE)
        self.training_due = threading.Event()
        self.loaded_model = lru_cache(_MODELS_KEPT_LOADED)(partial(model_store.load, self.database))

    def close(self) -> None:
        self.events.close()
        self.database.close()
