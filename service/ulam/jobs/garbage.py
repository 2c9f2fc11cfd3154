"""Full garbage collections, each of which stops every thread while it visits every object.

An engine's parts refer to each other, so nothing else frees its arrays. But an import holds
millions of objects, and a collection beside it would take up to a second.
"""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

# These count partial collections since the last full one. Each stands for 7,000 new objects.
_FEW = 20
_MOST_PUT_OFF = 2000  # should imports never end


class _Collector:
    def __init__(self) -> None:
        self._usual, self._imports, self._is_owed = gc.get_threshold(), 0, False

    def collect(self) -> None:
        """Now, unless large imports are under way, and then once they have ended."""
        self._is_owed = self._imports > 0 and gc.get_count()[2] > _FEW
        if not self._is_owed:
            gc.collect()

    @contextmanager
    def put_off(self) -> Iterator[None]:
        """Around an import. Only the event loop may enter it."""
        self._imports += 1
        gc.set_threshold(*self._usual[:2], _MOST_PUT_OFF)
        try:
            yield
        finally:
            self._imports -= 1
            if not self._imports:
                gc.set_threshold(*self._usual)
                if self._is_owed:
                    self.collect()


garbage = _Collector()
