"""Training in a child process, so that it delays no annotator and frees its memory afterwards."""

import json
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from functools import cached_property
from typing import IO

from ulam.errors import Unavailable
from ulam.settings import Settings
from ulam.store import models
from ulam.store.database import Database
from ulam.store.models import TrainingRun

_SECONDS_AFTER_A_CRASH = 5
_TOLD_TO_STOP = (-signal.SIGTERM, -signal.SIGINT)


class LocalTrainer:
    """Runs one child at a time, which trains whatever is due and then exits."""

    def __init__(self, settings: Settings, database: Database) -> None:
        self._database = database
        self._orders = json.dumps(
            {"database_url": settings.database, "log_level": settings.log_level, "redis_url": None}
        )
        self._child: subprocess.Popen[str] | None = None
        self._started = 0.0

    @cached_property
    def _runs(self) -> IO[bytes]:
        """A line as each run starts. It is made late, so that a server can start on a full disk."""
        return tempfile.TemporaryFile(buffering=0)

    def dispatch(self, due: list[str]) -> None:
        if self._child:
            status = self._child.poll()
            crashed_lately = status and time.monotonic() < self._started + _SECONDS_AFTER_A_CRASH
            if status is None or crashed_lately:
                return
            self._end(blameless=status in _TOLD_TO_STOP)
        if due:
            # -P keeps the server's working folder off the child's import path.
            command = [sys.executable, "-P", "-m", "ulam.worker.child"]
            child = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=self._runs, text=True)
            self._child, self._started = child, time.monotonic()
            assert child.stdin
            with child.stdin as pipe:  # arguments would show the database's password
                pipe.write(self._orders)

    def close(self) -> None:
        if self._child:
            with suppress(Unavailable):
                status = self._child.poll()
                self._child.kill()
                self._child.wait()
                self._end(blameless=status in (None, *_TOLD_TO_STOP))

    def _end(self, *, blameless: bool) -> None:
        """Unlike a crash, a shutdown does not count as one of the model's failed attempts."""
        with self._runs as runs:
            runs.seek(0)
            started = [line for line in runs.read().splitlines() if line.startswith(b'["')]
        del self._runs
        self._child = None
        if blameless and started:
            models.give_back(self._database, TrainingRun(*json.loads(started[-1])))
