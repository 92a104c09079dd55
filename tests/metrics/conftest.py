from types import SimpleNamespace

import pytest

from compat.legacy.metrics import resolve
from compat.releases import activate, find_release


class OldModule:
    def __init__(self, path):
        self._path = path

    def __getattr__(self, name):
        return resolve(self._path, name)


@pytest.fixture
def metrics_of():
    """`metrics_of("0.9.0")` has that release's `metrics` as M, `functional` as F and `sklearns` as SK."""

    def use(release):
        activate(find_release(release))
        return SimpleNamespace(
            M=OldModule("metrics"), F=OldModule("metrics.functional"), SK=OldModule("metrics.sklearns")
        )

    yield use
    activate(None)
