"""Training without Redis: in a child process, so that it never holds up an annotator."""

import json
import os
import subprocess
import sys
import time

from ulam.jobs.service import Service
from ulam.jobs.training import runs
from ulam.logs import configure_logging
from ulam.settings import Settings
from ulam.store import models

_SECONDS_AFTER_A_CRASH = 5


class LocalTrainer:
    """Runs one child at a time, which trains whatever is due and then exits."""

    def __init__(self, settings: Settings) -> None:
        self._orders = json.dumps(
            {"database_url": settings.database, "log_level": settings.log_level}
        )
        self._child: subprocess.Popen[str] | None = None
        self._started = 0.0

    def dispatch(self, due: list[str]) -> None:
        if self._child:
            status = self._child.poll()
            crashed_lately = status and time.monotonic() < self._started + _SECONDS_AFTER_A_CRASH
            if status is None or crashed_lately:
                return
        if due:
            # -P keeps the server's working folder off the child's import path.
            command = [sys.executable, "-P", "-m", __name__]
            self._child = subprocess.Popen(command, stdin=subprocess.PIPE, text=True)
            self._started = time.monotonic()
            assert self._child.stdin
            with self._child.stdin as pipe:  # arguments would show the database's password
                pipe.write(self._orders)

    def close(self) -> None:
        if self._child:
            self._child.kill()
            self._child.wait()


def _train_what_is_due() -> None:
    if hasattr(os, "nice"):
        os.nice(10)
    settings = Settings(**json.load(sys.stdin))
    configure_logging(settings)
    service = Service(settings)
    while due := models.due(service.database):
        runs.train(service, due[0])


if __name__ == "__main__":
    _train_what_is_due()
