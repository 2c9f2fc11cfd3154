import os

import pytest

import ulam
from tests.client.pools import reviews


@pytest.fixture(autouse=True)
def own_environment(monkeypatch, tmp_path):
    """No test may find the developer's own server."""
    for name in [name for name in os.environ if name.startswith("ULAM_")]:
        if name != "ULAM_TESTS_MAY_SKIP":
            monkeypatch.delenv(name)
    monkeypatch.setenv("ULAM_DATA_DIR", str(tmp_path))


@pytest.fixture
def client(server):
    with ulam.Client(server.url, server.admin_token) as client:
        yield client


@pytest.fixture
def job(client):
    return client.create_job(
        reviews(), seed=0, confidence=0.999, train_after=20, text_features="tfidf"
    )
