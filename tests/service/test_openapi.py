import subprocess
import sys
from pathlib import Path

import pytest

from tests.service.drivers import Annotator, Driver, one_clear_winner, parity
from tests.support import Server
from tests.support.jobs import checked

CHECKS = [
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_schema_conformance",
]
# One would take away the job that the other requests need, and the other never ends.
LEFT_OUT = ["delete_job", "stream_convergence"]
LEFT_OUT += ["add_webhook"]  # The server would look up and call whatever address was made up.


def test_every_operation_is_described(server):
    document = checked(server.anonymous.get("/openapi.json"))
    for path, operations in document["paths"].items():
        for operation in operations.values():
            assert operation["description"], path
            assert ("security" in operation) == path.startswith("/v1"), path


@pytest.mark.slow
def test_schemathesis_finds_no_crash_and_no_reply_outside_the_schema(postgres, tmp_path):
    """On PostgreSQL, which is the stricter about what it will store."""
    with Server(database_url=postgres.new_database()) as server:
        job = Driver.create(server, one_clear_winner(), train_after=20)
        answered, _ = Annotator(server.admin, job.path).work(parity)
        user = checked(server.admin.post("/v1/users", json={"name": "x", "role": "viewer"}))
        real = {
            "job": job.id,
            "query": answered[0]["id"],
            "model": job.finished_models()[0]["id"],
            "user": user["id"],
        }
        lines = ["[parameters]", *(f'"path.{name}" = "{value}"' for name, value in real.items())]
        (tmp_path / "schemathesis.toml").write_text("\n".join(lines))
        run = subprocess.run(
            [
                *(Path(sys.executable).with_name("schemathesis"), "run"),
                f"{server.url}/openapi.json",
                *("--header", f"Authorization: Bearer {server.admin_token}"),
                *("--checks", ",".join(CHECKS), "--phases", "examples,coverage,fuzzing"),
                *("--seed", "0", "--max-examples", "10", "--suppress-health-check", "all"),
                *("--request-timeout", "120"),  # the first prediction imports scikit-learn
                *(part for name in LEFT_OUT for part in ("--exclude-operation-id", name)),
            ],
            cwd=tmp_path,
            capture_output=True,
            text=True,
        )
        assert run.returncode == 0, run.stdout + run.stderr
