import pytest

from tests.release.facts import RELEASES, recorded


@pytest.fixture(scope="module", params=RELEASES, ids=lambda folder: folder.name)
def release(request):
    """The folder of a pinned release."""
    return request.param


@pytest.fixture(scope="module")
def said(release):
    return recorded(release)
