import gc

import pytest


@pytest.fixture(autouse=True)
def _quick_collections():
    """Scaling collects garbage ahead of each trial, which takes long if it walks all of torch's objects."""
    gc.freeze()
    yield
    gc.unfreeze()
