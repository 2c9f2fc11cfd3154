"""Servers that tests share, which tests are slow, and the rules for skipping."""

import os

import pytest

from tests.support import NotInstalled, Postgres, Redis, Server


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as postgres:
        yield postgres


@pytest.fixture
def redis():
    with Redis() as redis:
        yield redis


@pytest.fixture(scope="session")
def server():
    """A server on SQLite. It is shared: a test that stops one starts its own."""
    with Server() as server:
        yield server


@pytest.fixture(scope="session")
def postgres_server(postgres):
    with Server(database_url=postgres.new_database()) as server:
        yield server


@pytest.fixture(scope="session", params=["sqlite", "postgresql"])
def any_server(request):
    return request.getfixturevalue("server" if request.param == "sqlite" else "postgres_server")


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request, tmp_path):
    """An empty database of each kind."""
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path / 'ulam.db'}"
    return request.getfixturevalue("postgres").new_database()


def pytest_collection_modifyitems(items):
    """Each of these tests starts a browser or several servers, so only a few can run every time."""
    for item in items:
        if item.path.parent.name in ("browser", "faults") and not item.get_closest_marker("quick"):
            item.add_marker("slow")


def _fail_if_forbidden_skip(report):
    if report.skipped and os.environ.get("ULAM_TESTS_MAY_SKIP") == "no":
        report.outcome = "failed"
        report.longrepr = f"ULAM_TESTS_MAY_SKIP=no, but this was skipped: {report.longrepr}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    if call.excinfo and call.excinfo.errisinstance(NotInstalled):
        report.outcome = "skipped"
        report.longrepr = (str(item.path), item.location[1] + 1, f"Skipped: {call.excinfo.value}")
    return _fail_if_forbidden_skip(report)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _fail_if_forbidden_skip((yield))
