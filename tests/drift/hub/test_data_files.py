"""On a stand-in for datasets, whose builder resolves `data_files` as that of 1.13 and later does."""

from types import SimpleNamespace

import pytest

from compat.drift.hub import data_files
from compat.drift.patching import Changes
from compat.releases.libraries.pinned import set_pins

GIVEN = {"train": "train.json"}
RESOLVED = {"train": ["/data/train.json"]}


@pytest.mark.parametrize(
    ("pins", "module", "given", "expected"),
    [
        ({"datasets": "1.12.1"}, "datasets_modules.datasets.mine", GIVEN, GIVEN),
        ({"datasets": "1.12.1"}, "datasets_modules.datasets.mine", None, RESOLVED),
        ({"datasets": "1.12.1"}, "datasets.packaged_modules.json", GIVEN, RESOLVED),
        ({"datasets": "1.13.0"}, "datasets_modules.datasets.mine", GIVEN, RESOLVED),
        ({}, "datasets_modules.datasets.mine", GIVEN, RESOLVED),
    ],
)
def test_only_an_old_projects_script_gets_the_files_as_given(request, pins, module, given, expected):
    class DatasetBuilder:
        def __init__(self, data_files=None):
            self.config = SimpleNamespace(data_files=RESOLVED)

    set_pins(pins)
    request.addfinalizer(lambda: set_pins({}))
    data_files.apply(SimpleNamespace(DatasetBuilder=DatasetBuilder), Changes())
    builder = type("Builder", (DatasetBuilder,), {"__module__": module})(data_files=given)
    assert builder.config.data_files == expected
