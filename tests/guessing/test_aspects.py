"""Every behaviour has its place, and a verdict of "none would" is true."""

import pkgutil
import subprocess
import sys
from dataclasses import fields
from pathlib import Path

import pytest

from compat import releases
from compat.releases import RECORDS, find_release
from compat.releases.aspects import Facts, comparison, differences
from compat.releases.aspects.habits import TABLES, groups_of, habits_of
from compat.releases.aspects.harmless import HARMLESS

# These go by the version of another library.
OTHER_LIBRARIES = ("torch", "training", "vision", "datapipe", "datasets")


def test_each_behaviour_is_in_an_aspect_or_harmless():
    assert not comparison.unplaced(), (
        "Add each of these names, in compat/releases/aspects, to the aspect that says when it can change training, "
        "or to harmless.py. Until then it counts in every run."
    )


def test_each_name_is_that_of_one_behaviour():
    names = [name for group in groups_of(RECORDS["0.9.0"]).values() for name in group]
    assert len(names) == len(set(names))
    texts = [HARMLESS, *(aspect.behaviours.replace("*", "") for aspect in comparison.ASPECTS)]
    assert {name for text in texts for name in comparison.behaviours_in(text)} <= set(names)


def test_each_table_of_habits_is_compared():
    modules = {each.name for each in pkgutil.iter_modules(releases.__path__) if each.name.endswith("_habits")}
    compared = {table.__module__.rpartition(".")[2] for table in TABLES}
    assert {name for name in modules if not name.startswith(OTHER_LIBRARIES)} <= compared
    assert {each.name for each in fields(releases.Release)} <= vars(habits_of(RECORDS["0.9.0"])).keys()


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
