"""Label Studio as the peer: on PostgreSQL, under uWSGI with four workers, with telemetry off."""

import asyncio
import json
import os
import subprocess
import time
from pathlib import Path

import httpx

from benchmarks.service.load import Connection
from tests.support import Postgres, Process, free_port
from tests.support.jobs import CLASSES, checked

WORKERS = 4
WARM_UP_ANSWERS = 40
SITE = Path(__file__).with_name("label_studio_site.py").resolve()
INTERFACE = """<View><Text name="text" value="$text"/><Choices name="label" toName="text">
<Choice value="neg"/><Choice value="pos"/></Choices></View>"""


class LabelStudio(Process):
    def __init__(self, venv, postgres, annotators):
        super().__init__()
        self._venv, self.port = venv.resolve(), free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self._env = {
            "PATH": os.environ["PATH"],
            "HOME": str(self.folder),
            "BASE_DATA_DIR": str(self.folder),
            "DJANGO_SETTINGS_MODULE": "label_studio.core.settings.label_studio",
            "DJANGO_DB": "postgresql",
            "POSTGRE_HOST": "127.0.0.1",
            "POSTGRE_PORT": str(postgres.port),
            "POSTGRE_USER": "ulam",
            "POSTGRE_NAME": postgres.new_database().rpartition("/")[2],
            "DEBUG": "false",
            "COLLECT_ANALYTICS": "false",
            "LATEST_VERSION_CHECK": "false",
            "FEATURE_FLAGS_OFFLINE": "true",
            "SENTRY_DSN": "",
            "FRONTEND_SENTRY_DSN": "",
        }
        set_up = [self._venv / "bin" / "python", SITE, str(annotators)]
        result = subprocess.run(set_up, env=self._env, cwd=self.folder, capture_output=True)
        if result.returncode:
            raise RuntimeError(f"Label Studio could not be set up:\n{result.stderr.decode()}")
        facts = json.loads((self.folder / "facts.json").read_text())
        self.version, self.tokens = facts["version"], facts["tokens"]

    def command(self):
        return [
            self._venv / "bin" / "uwsgi",
            f"--http-socket=127.0.0.1:{self.port}",
            f"--virtualenv={self._venv}",
            f"--wsgi-file={SITE}",
            f"--processes={WORKERS}",
            *["--master", "--enable-threads", "--need-app", "--disable-logging"],
        ]

    def popen_options(self):
        return {"env": self._env}

    def is_ready(self):
        try:
            return httpx.get(f"{self.url}/health", trust_env=False).is_success
        except httpx.TransportError:
            return False

    def create_project(self, items):
        """Its tasks carry no predictions, which spares it work that Ulam does."""
        headers = {"Authorization": f"Token {self.tokens[0]}"}
        with httpx.Client(base_url=self.url, headers=headers, timeout=600, trust_env=False) as http:
            settings = {"title": "Benchmark", "label_config": INTERFACE}
            project = checked(http.post("/api/projects/", json=settings))["id"]
            tasks = [{"text": f"warm soup at table {n}"} for n in range(items)]
            checked(http.post(f"/api/projects/{project}/import", json=tasks))
        return project


def measure(venv, items, annotators, seconds):
    """Its version, and its next-and-submit cycles a second."""
    with Postgres() as postgres, LabelStudio(venv, postgres, annotators) as studio:
        return studio.version, asyncio.run(_cycle(studio, studio.create_project(items), seconds))


async def _cycle(studio, project, seconds):
    times = []

    def elapsed():
        return times[-1] - times[WARM_UP_ANSWERS] if len(times) > WARM_UP_ANSWERS else 0

    async def work(token):
        connection = Connection(studio.port, f"Token {token}")
        while elapsed() < seconds:
            task = (await connection.request("GET", f"/api/projects/{project}/next/")).json()["id"]
            connection.close()  # uWSGI closes it too, without saying so.
            choice = {"from_name": "label", "to_name": "text", "type": "choices"}
            answer = {"result": [choice | {"value": {"choices": [CLASSES[task % 2]]}}]}
            (await connection.request("POST", f"/api/tasks/{task}/annotations/", answer)).json()
            connection.close()
            times.append(time.perf_counter())

    await asyncio.gather(*map(work, studio.tokens))
    return (len(times) - 1 - WARM_UP_ANSWERS) / elapsed()
