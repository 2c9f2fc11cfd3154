"""The process that `LocalTrainer` starts. It reads settings, and prints each run that it takes."""

import json
import os
import sys

from ulam.jobs.service import Service
from ulam.jobs.training import runs
from ulam.logs import configure_logging
from ulam.settings import Settings
from ulam.store import models


def _train_what_is_due() -> None:
    if hasattr(os, "nice"):
        os.nice(10)
    settings = Settings(**json.load(sys.stdin))
    configure_logging(settings)
    service = Service(settings)
    while due := models.due(service.database):
        if run := models.start_run(service.database, due[0]):
            print(json.dumps(run), flush=True)
            runs.train(service, run)


if __name__ == "__main__":
    _train_what_is_due()
