"""Marks for a test that shows the effect of Trainer arguments. They choose its releases, and note the names."""

import pytest
from legacy.support import RELEASES
from traced import TRACED

from compat.releases import find_release

SHOWN = set()


def shows(*names):
    SHOWN.update(names)
    pairs = [(release, name) for name in names for release in having(name, RELEASES) or having(name, TRACED)[-1:]]
    return pytest.mark.parametrize(("release", "name"), pairs)


def having(name, releases):
    return [release for release in releases if name in find_release(release).signatures["Trainer"].names]


def shows_at_both_ends(name):
    """In the first and the last release that had the argument."""
    SHOWN.add(name)
    return pytest.mark.parametrize("release", sorted({having(name, TRACED)[at] for at in (0, -1)}))
