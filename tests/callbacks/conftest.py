import gc

import pytest
from legacy.conftest import pl, release  # noqa: F401


@pytest.fixture(autouse=True)
def _quick_collections():
    """Scaling collects garbage ahead of each trial, which takes long if it walks all of torch's objects."""
    gc.freeze()
    yield
    gc.unfreeze()
