from contextlib import ExitStack

import pytest

from tests.support import Server

pytest.register_assert_rewrite("tests.faults.audit", "tests.faults.crowd")


@pytest.fixture
def running():
    """Starts processes all at once, waits for each, and cleans up after the test."""
    with ExitStack() as stack:

        def start(*processes):
            for process in processes:
                stack.callback(process.close)
                process.start(wait=False)
            return [process.wait_until_ready() for process in processes]

        yield start


@pytest.fixture
def shared(postgres, redis):
    """The settings that replicas and workers have in common."""
    return {"database_url": postgres.new_database(), "redis_url": redis.url}


@pytest.fixture
def replicas(running, shared):
    return running(Server(**shared), Server(**shared))
