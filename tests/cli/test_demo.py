import json
import os
import signal
import subprocess
import sys

import httpx
import pytest

import ulam
from tests.support import wait_until


def listens(url):
    try:
        return httpx.get(f"{url}/healthz", trust_env=False).is_success
    except httpx.TransportError:
        return False


@pytest.fixture
def start(tmp_path):
    """Start a program with its temporary folders in tmp_path, and a database it must not use."""
    started = []

    def start(*arguments):
        environment = os.environ | {
            "TMPDIR": str(tmp_path),
            "BROWSER": "true",
            "ULAM_DATABASE_URL": f"sqlite:///{tmp_path / 'real.db'}",
        }
        command = [sys.executable, *arguments]
        started.append(subprocess.Popen(command, env=environment, stdout=subprocess.PIPE))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()


@pytest.mark.slow
def test_the_demo_finds_a_good_classifier_hosts_a_visitor_and_cleans_up(start, tmp_path):
    demo = start("-m", "ulam", "demo", "--stay", "--json")
    result = json.loads(demo.stdout.readline())
    assert result["converged"]
    assert result["certified"]
    assert result["best_accuracy"] - result["winner_accuracy"] < 0.02
    assert result["estimate_answers"] < (result["random_answers"] or result["items"])
    assert result["answers"] < result["items"] / 2
    assert result["model_accuracy"] > 0.9

    url, _, rest = result["your_labelling_page"].partition("/label/")
    job, _, token = rest.partition("#token=")
    with ulam.Client(url, token) as visitor:
        assert visitor.job(job).labeller().ask().query.item.image.startswith("data:image/png")
    demo.send_signal(signal.SIGINT)
    assert demo.wait(60) == 0
    assert not listens(url)
    assert not list(tmp_path.glob("ulam-demo-*"))
    assert not (tmp_path / "real.db").exists()


@pytest.mark.slow
@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_its_server_cannot_outlive_it(start, ending):
    program = (
        "from ulam.cli.demo.server import demo_server\n"
        "with demo_server() as server: print(server.address()[0], flush=True); server.wait()"
    )
    demo = start("-c", program)
    url = demo.stdout.readline().decode().strip()
    assert listens(url)
    demo.send_signal(ending)
    wait_until(lambda: not listens(url), "the server to stop")
