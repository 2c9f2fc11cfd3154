"""Real servers, workers and databases on loopback, for tests and benchmarks."""

from tests.support.postgres import Postgres
from tests.support.processes import NotInstalled, Process, find_program, free_port, wait_until
from tests.support.redis import Redis
from tests.support.server import Server, Worker

__all__ = [
    "NotInstalled",
    "Postgres",
    "Process",
    "Redis",
    "Server",
    "Worker",
    "find_program",
    "free_port",
    "wait_until",
]
