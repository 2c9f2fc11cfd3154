"""The room on a disk, and a reserve of it for the work that frees more."""

import os
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ulam.errors import PastLimit

_MOST_SPARE = 16 << 20
_BLOCK = 1 << 16


def spare_bytes(folder: Path) -> int:
    """Enough for some minutes of answers, or for deleting a job."""
    return min(_MOST_SPARE, shutil.disk_usage(folder).total // 8)


def check_room(folder: Path, size: int, place: str, reusable: int = 0) -> None:
    """Refuse an upload that would take the room which other jobs' answers need."""
    room = max(0, shutil.disk_usage(folder).free + reusable - spare_bytes(folder))
    if size > room:
        raise PastLimit(
            f"The upload needs about {size / 1e6:,.1f} MB {place}, where only {room / 1e6:,.1f} MB "
            "can be spared. Nothing was stored. Send less, or have room made on that disk."
        )


class Reserve:
    """A file that only takes up room. SQLite writes to its log even to delete, or to start."""

    def __init__(self, path: Path) -> None:
        self._path, self._lock, self._borrowers = path, threading.Lock(), 0

    def refill(self) -> None:
        """As far as the disk allows."""
        with self._lock, suppress(OSError):
            if not self._borrowers:
                with self._path.open("ab", buffering=0) as file:
                    wanted = spare_bytes(self._path.parent)
                    while (lacking := wanted - file.tell()) > 0:
                        file.write(os.urandom(min(lacking, _BLOCK)))  # which no disk compresses

    @contextmanager
    def lent(self, *, surely_full: bool) -> Iterator[None]:
        """Its room is free within the block, if the disk is short of room."""
        folder = self._path.parent
        with self._lock:
            self._borrowers += 1
            if surely_full or shutil.disk_usage(folder).free < spare_bytes(folder):
                self._path.unlink(missing_ok=True)
        try:
            yield
        finally:
            with self._lock:
                self._borrowers -= 1
            self.refill()
