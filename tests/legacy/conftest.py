import pytest
from legacy.support import RELEASES


@pytest.fixture(params=RELEASES)
def release(request):
    """Each recorded release, unless the test parametrizes `release` itself."""
    return request.param


@pytest.fixture
def pl(use_release, release):
    return use_release(release, drift=False)
