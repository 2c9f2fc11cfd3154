"""`ulam serve` and `ulam worker`, as a user would start them."""

import os
import subprocess
import sys

import httpx
from prometheus_client.parser import text_string_to_metric_families

from tests.support.processes import PATIENCE, Process, free_port

ADMIN_TOKEN = "admin-token-for-tests-0123456789"


def _environment(settings):
    # The developer's own ULAM_* settings must never point a test at a real database.
    inherited = {name: v for name, v in os.environ.items() if not name.startswith("ULAM_")}
    return inherited | {name: str(v) for name, v in settings.items() if v is not None}


def run_ulam(*words, database_url):
    """Run a command that must succeed."""
    command = [sys.executable, "-m", "ulam", *map(str, words)]
    subprocess.run(command, env=_environment({"ULAM_DATABASE_URL": database_url}), check=True)


class _Ulam(Process):
    def __init__(self, folder=None, *, database_url=None, redis_url=None, env=None, python=None):
        super().__init__(folder)
        self.python = python or sys.executable
        self.data_dir = self.folder / "data"
        self.admin_token = ADMIN_TOKEN
        self.env = {
            "ULAM_DATA_DIR": self.data_dir,
            "ULAM_DATABASE_URL": database_url,
            "ULAM_REDIS_URL": redis_url,
            "ULAM_ADMIN_TOKEN": self.admin_token,
            "PYTHONUNBUFFERED": "1",
        } | (env or {})

    @property
    def database_url(self):
        return self.env["ULAM_DATABASE_URL"] or f"sqlite:///{self.data_dir / 'ulam.db'}"

    def popen_options(self):
        return {"env": _environment(self.env)}


class Server(_Ulam):
    """On SQLite in its own folder, unless given a `database_url`. None in `env` unsets."""

    def __init__(self, folder=None, **options):
        super().__init__(folder, **options)
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self._clients = []
        self.anonymous = self.client(None)
        self.admin = self.client(self.admin_token)

    def command(self):
        return [self.python, "-m", "ulam", "serve", "--port", self.port]

    def is_ready(self):
        try:
            return self.anonymous.get("/healthz").is_success
        except httpx.TransportError:
            return False

    def client(self, token):
        """An httpx client that speaks for a token, and is closed with the server."""
        client = httpx.Client(
            base_url=self.url,
            headers={"Authorization": f"Bearer {token}"} if token else {},
            timeout=PATIENCE,
            trust_env=False,
            verify=False,  # Plain HTTP: loading certificates would only cost time.
        )
        self._clients.append(client)
        return client

    def metric(self, name, **labels):
        """The sum of the samples that have these labels."""
        families = text_string_to_metric_families(self.anonymous.get("/metrics").text)
        return sum(
            sample.value
            for family in families
            for sample in family.samples
            if sample.name == name and labels.items() <= sample.labels.items()
        )

    def close(self):
        for client in self._clients:
            client.close()
        super().close()


class Worker(_Ulam):
    """Needs a `database_url` and a `redis_url`. It is not waited for: its work will queue."""

    def command(self):
        return [self.python, "-m", "ulam", "worker"]

    def is_ready(self):
        return True
