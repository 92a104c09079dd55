"""Sharded strategies on real ranks. The scenes, with their checks, are in sharded_script.py."""

import shutil
from pathlib import Path

import pytest

SCRIPT = Path(__file__).with_name("sharded_script.py")


@pytest.mark.slow
@pytest.mark.parametrize("scene", ["numbers_of_ddp", "saving_and_resuming", "requeueing", "failing", "lite"])
def test_sharding(scene, forks, tmp_path):
    forks.run(shutil.copy(SCRIPT, tmp_path), scene, release="1.8.6", environment={"TESTS": str(SCRIPT.parents[1])})
