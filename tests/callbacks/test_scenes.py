"""Each scene gives through us what it gave on the real release. `record.py` writes the results."""

import json
import warnings

import pytest
from callbacks.record import RECORDED
from callbacks.stage import SCENES, play

from compat.diagnostics.warn import ReleaseDifferenceWarning

RESULTS = json.loads(RECORDED.read_text())


@pytest.mark.parametrize("key", RESULTS)
def test_scene(use_release, key):
    label, release = key.split("@")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        if not label.startswith("default_folder"):  # some of its loggers lost rows
            warnings.simplefilter("error", ReleaseDifferenceWarning)
        assert play(label, use_release(release, drift=False), release) == RESULTS[key]


def test_each_scene_is_recorded():
    assert {key.split("@")[0] for key in RESULTS} == set(SCENES)
