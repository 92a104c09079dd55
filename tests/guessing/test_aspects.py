"""Every behaviour that can change training is weighed, and a verdict of "none would" is true."""

import subprocess
import sys
from pathlib import Path

import pytest

from compat.detection.aspects import Facts, comparison, differences
from compat.releases import Release, find_release
from compat.releases.timeline import timelines


def test_each_name_in_an_aspect_is_that_of_a_behaviour():
    texts = [aspect.behaviours.replace("*", "") for aspect in comparison.ASPECTS]
    assert {name for text in texts for name in comparison.behaviours_in(text)} <= timelines(Release).keys()


def test_a_behaviour_without_a_place_counts_in_every_run(monkeypatch):
    facts = Facts(release=find_release("1.7.7"))
    assert differences(facts, ["1.8.6"]) == {}
    monkeypatch.setattr(comparison, "unplaced", lambda: ("stop_waits_for_minimum",))
    assert differences(facts, ["1.7.6", "1.8.6"]) == {"the behaviour `stop_waits_for_minimum`": ["1.8.6"]}


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="forks")
@pytest.mark.parametrize(
    "arguments", ["scripted 1.2.10 1.5.10 1.8.6 --seeds 0:8", "differential 0.8.5 0.9.0 1.0.8 --seeds 0:6"]
)
def test_random_projects_get_no_false_none(arguments):
    command = [sys.executable, str(Path(__file__).with_name("measure.py")), *arguments.split()]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "true alarm" in done.stdout
    assert "true none" in done.stdout or arguments.startswith("differential")
