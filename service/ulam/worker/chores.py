"""A thread that runs a task periodically."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ulam.errors import Unavailable

log = logging.getLogger(__name__)

_SECONDS_TO_FINISH = 3


@contextmanager
def repeating(
    chore: Callable[[], None], prompt: threading.Event, seconds: float = 1
) -> Iterator[None]:
    """Do a chore every so many seconds, and sooner when prompted."""
    stopping = threading.Event()

    def repeat() -> None:
        while not stopping.is_set():
            prompt.clear()
            try:
                chore()
            except Unavailable:
                pass  # It is already logged, and the database may be back by the next run.
            except Exception:
                log.exception("A background chore failed")
            if not stopping.is_set():
                prompt.wait(seconds)

    thread = threading.Thread(target=repeat, name="ulam-background", daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopping.set()
        prompt.set()
        thread.join(_SECONDS_TO_FINISH)
