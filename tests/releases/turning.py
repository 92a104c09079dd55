"""Turns a behaviour over, in this process and in each Python that it starts."""

import os
from pathlib import Path

from compat.releases import Release, find_release
from compat.releases.timeline import timelines
from compat.releases.versions import PUBLISHED

VARIABLE = "TURNED_BEHAVIOUR"


def turned(values):
    """Each stretch of versions gets the value of the next, and the last gets that of the one before."""
    return (*values[1:], values[-2])


def turn_over(name):
    timeline = timelines(Release)[name]
    object.__setattr__(timeline, "values", turned(timeline.values))
    for version in PUBLISHED:  # some are resolved already
        object.__setattr__(find_release(version), name, timeline.at(version))


def pass_on(name, folder):
    """With no name, the processes are started in the same way, but nothing is turned."""
    Path(folder, "sitecustomize.py").write_text(f"import runpy\nrunpy.run_path({__file__!r}, run_name='__main__')\n")
    os.environ[VARIABLE] = name
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [str(folder), os.environ.get("PYTHONPATH")]))


if __name__ == "__main__" and os.environ.get(VARIABLE):
    turn_over(os.environ[VARIABLE])
