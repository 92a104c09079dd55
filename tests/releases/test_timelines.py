"""Each behaviour is declared once, and in the same way."""

from itertools import pairwise

import pytest

from compat.releases import Release, find_release
from compat.releases.timeline import opening, timelines

TIMELINES = timelines(Release)


def test_no_two_topics_declare_one_name():
    assert sum(len(timelines(topic)) for topic in Release.__bases__) == len(TIMELINES)


@pytest.mark.parametrize("topic", Release.__bases__, ids=lambda topic: topic.__name__)
def test_each_change_is_in_order_and_changes_the_value_in_a_served_version(topic):
    for name, timeline in timelines(topic).items():
        assert timeline.versions, name
        assert all(opening(a) < opening(b) for a, b in pairwise(timeline.versions)), name
        assert all(a != b for a, b in pairwise(timeline.values)), name
        assert [getattr(find_release(each), name) for each in timeline.versions] == list(timeline.values[1:]), name
