"""Every behaviour that can change training is weighed, and a verdict of "none would" is true."""

import subprocess
import sys
from pathlib import Path

import pytest

from compat.detection.aspects import Code, Facts, Monitor, comparison, differences
from compat.detection.aspects.aspect import all_of
from compat.releases import Release, find_release
from compat.releases.timeline import behaviours, since, timelines


def test_each_name_in_an_aspect_is_that_of_a_behaviour():
    derived = {name for name in dir(Release) if isinstance(getattr(Release, name), property)}
    named = {name for aspect in comparison.ASPECTS for name in aspect.behaviours.split()}
    assert named <= timelines(Release).keys() | derived


def test_a_topic_stands_for_each_of_its_behaviours_that_is_not_harmless():
    @behaviours
    class Topic:
        old: bool = since("1.0.0")
        cosmetic: bool = since("1.0.0", harmless=True)
        new: bool = since("1.0.0")

    assert (all_of(Topic), all_of(Topic, but="old")) == ("old new", "new")


def test_a_behaviour_that_no_aspect_covers_counts_in_every_fit(monkeypatch):
    fit = Facts(release=find_release("1.7.7"))
    assert differences(fit, ["1.8.6"]) == {}
    others = [aspect for aspect in comparison.ASPECTS if "stop_waits_for_minimum" not in aspect.behaviours]
    monkeypatch.setattr(comparison, "ASPECTS", others)
    assert differences(fit, ["1.7.6", "1.8.6"]) == {"the behaviour `stop_waits_for_minimum`": ["1.8.6"]}


def test_only_0_5_1_resumes_unasked_from_the_default_folder():
    saver = Monitor(key="val_loss", written=frozenset(), is_default=True)
    found = differences(Facts(release=find_release("0.5.2"), savers=(saver,)), ["0.5.1.3", "0.5.3"])
    assert found["whether a fit resumes automatically from the checkpoints in its folder"] == ["0.5.1.3"]


def test_a_flag_without_a_value_makes_a_difference():
    code = Code(words=frozenset({"add_argparse_args"}))
    found = differences(Facts(release=find_release("0.9.0"), code=code), ["0.10.0"])
    assert found["how the Trainer's flags are read"] == ["0.10.0"]


@pytest.mark.slow
@pytest.mark.warm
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
