"""One BLAS thread while a refit runs.

A refit's matrices are small, and the thread pools of NumPy and SciPy slow each other down. Threads
also change the rounding, and the same answers should give the same figures.
"""

import threading
from contextlib import ContextDecorator, ExitStack
from functools import cache
from importlib import import_module

from threadpoolctl import ThreadpoolController


@cache
def _libraries() -> ThreadpoolController:
    import_module("scipy.linalg")  # a library that is not yet loaded would be missed
    return ThreadpoolController().select(user_api="blas")


class _OneThread(ContextDecorator):
    """The limit is the whole process's, so the first to enter sets it and the last lifts it."""

    def __init__(self) -> None:
        self._lock, self._inside, self._limit = threading.Lock(), 0, ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if not self._inside:
                self._limit.enter_context(_libraries().limit(limits=1))
            self._inside += 1

    def hold(self) -> None:
        """For the rest of the process's life."""
        self.__enter__()

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._inside -= 1
            if not self._inside:
                self._limit.close()


one_thread = _OneThread()
