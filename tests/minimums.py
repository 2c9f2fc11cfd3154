"""Installs the oldest versions that pyproject.toml allows, and takes a job through to a model.

python -m tests.minimums
"""

import subprocess
import sys
import tomllib
import venv
from pathlib import Path

from tests.service.drivers import Driver, one_clear_winner, parity
from tests.support import Postgres, Redis, Server, Worker
from tests.support.jobs import checked

ROOT = Path(__file__).parents[1]


def install(folder):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    wanted = project["dependencies"] + project["optional-dependencies"]["oidc"]
    assert all(">=" in requirement for requirement in wanted)
    venv.create(folder)
    python = folder / "bin" / "python"
    pip = [sys.executable, "-m", "pip", "--python", python, "install", "--quiet", "--no-compile"]
    subprocess.run([*pip, *(r.replace(">=", "==") for r in wanted)], check=True)
    return python


def main():
    with Postgres() as postgres, Redis() as redis:
        options = {"database_url": postgres.new_database(), "redis_url": redis.url}
        options |= {
            "python": install(ROOT / ".venv-minimums"),
            "env": {"PYTHONPATH": ROOT / "service"},
        }
        with Server(**options) as server, Worker(**options) as worker:
            try:
                use(server)
            except BaseException:
                print(server.log[-6000:], worker.log[-3000:], sep="\n")
                raise
    print("Ulam runs on its minimum versions.")


def use(server):
    job = Driver.create(server, one_clear_winner(), train_after=20)
    job.annotator().work(parity)
    assert job.get("convergence")["leader"] == "good"
    model = job.finished_models()[0]
    assert model["state"] == "ready", model["error"]
    items = {"items": [{"text": "warm and kind"}]}
    predicted = checked(server.admin.post(f"/v1/models/{model['id']}/predict", json=items))
    assert predicted["predictions"][0]["label"] == "pos"
    assert checked(server.anonymous.get("/readyz"))["redis"] == "ok"
    assert checked(server.anonymous.get("/openapi.json"))["paths"]
    assert server.metric("ulam_answers_total")


if __name__ == "__main__":
    main()
