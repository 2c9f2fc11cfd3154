import pytest

from tests.operations.in_process import InProcess
from tests.support import Server


@pytest.fixture
def ulam(tmp_path):
    with InProcess(tmp_path) as ulam:
        yield ulam


@pytest.fixture(scope="session")
def guarded_server():
    """A server with every optional guard on."""
    env = {
        "ULAM_RATE_LIMIT": "5/hour",
        "ULAM_CORS_ORIGINS": "https://Charts.example/, http://localhost:3000",
        "ULAM_METRICS_TOKEN": "scraper",
    }
    with Server(env=env) as server:
        yield server
