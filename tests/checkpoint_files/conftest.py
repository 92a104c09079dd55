import pytest

from compat.checkpoints import trust


@pytest.fixture(autouse=True)
def _own_run():
    """What one test wrote is, for the next, a file from elsewhere."""
    trust.end_run()
    yield
    trust.end_run()
    trust.trust_all(False)
