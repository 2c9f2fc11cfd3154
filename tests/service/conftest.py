import pytest

from tests.service.drivers import Driver


@pytest.fixture
def new_job(any_server):
    """Makes jobs on a real server, once for each database."""
    return lambda pool=..., **settings: Driver.create(any_server, pool, **settings)


@pytest.fixture
def new_sqlite_job(server):
    """For what does not depend on the database."""
    return lambda pool=..., **settings: Driver.create(server, pool, **settings)
