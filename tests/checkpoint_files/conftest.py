import pytest

from compat.checkpoints import trust


@pytest.fixture(autouse=True)
def _trusting_nothing():
    yield
    trust.trust_all(False)
