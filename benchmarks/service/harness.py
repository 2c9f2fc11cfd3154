"""What the service benchmarks share: servers on each database, and the verdict."""

import json
from contextlib import contextmanager

import psutil

from tests.support import Postgres, Server

DATABASES = ["sqlite", "postgresql"]


def add_database_option(parser):
    parser.add_argument("--database", choices=DATABASES, nargs="+", default=DATABASES)


@contextmanager
def server_on(database, **options):
    if database == "sqlite":
        with Server(**options) as server:
            yield server
    else:
        with (
            Postgres() as postgres,
            Server(database_url=postgres.new_database(), **options) as server,
        ):
            yield server


def cpu_seconds(server):
    times = psutil.Process(server.pid).cpu_times()
    return times.user + times.system


def stored_answers(server, job):
    export = server.admin.get(f"/v1/jobs/{job}/answers").raise_for_status()
    return [json.loads(line) for line in export.text.splitlines()]


class Verdicts:
    """Prints each figure beside its target, and ends the program with 1 if any was missed."""

    def __init__(self):
        self._missed = False

    def add(self, figure, target, met):
        self._missed |= not met
        print(f"{'met   ' if met else 'MISSED'} {figure} (target: {target})", flush=True)

    def exit(self):
        raise SystemExit(int(self._missed))
