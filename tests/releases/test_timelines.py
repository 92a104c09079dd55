"""Each behaviour is declared once, and in the same way."""

import re
from itertools import pairwise

import pytest
from releases.citations import cited_by

from compat.releases import Release, find_release
from compat.releases.behaviour.stages import STAGE_DESCRIPTIONS, Stages
from compat.releases.differences import sentences_of, title_of
from compat.releases.timeline import opening, timelines

TIMELINES = timelines(Release)
each_topic = pytest.mark.parametrize("topic", Release.__bases__, ids=lambda topic: topic.__name__)


def looks_like_sentences(text):
    """A few words that start with a capital, a number, code or a file name, and end with a full stop."""
    return bool(re.fullmatch(r"([A-Z\d`\"]|\w+\.\w)\S*( \S+){2,}\.[\")]?", text))


def test_no_two_topics_declare_one_name():
    assert sum(len(timelines(topic)) for topic in Release.__bases__) == len(TIMELINES)


@each_topic
def test_each_change_is_in_order_and_changes_the_value_in_a_served_version(topic):
    for name, timeline in timelines(topic).items():
        assert timeline.versions, name
        assert all(opening(a) < opening(b) for a, b in pairwise(timeline.versions)), name
        assert all(a != b for a, b in pairwise(timeline.values)), name
        assert [getattr(find_release(each), name) for each in timeline.versions] == list(timeline.values[1:]), name


@each_topic
def test_each_behaviour_has_a_comment_of_whole_sentences(topic):
    for name in timelines(topic):
        general, by_value = sentences_of(topic)[name]
        assert all(map(looks_like_sentences, by_value.values() or [general])), name


@each_topic
def test_a_comment_that_lists_values_lists_them_all(topic):
    for name, timeline in timelines(topic).items():
        if listed := sentences_of(topic)[name].by_value:
            assert set(timeline.values) <= listed.keys(), name


@each_topic
def test_each_topic_has_a_title(topic):
    assert f"{title_of(topic)}." == topic.__doc__


def test_each_stage_is_a_hook_or_has_a_description():
    stages = {stage for timeline in timelines(Stages).values() for order in timeline.values for stage in order}
    hooks = {"prepare_data", "setup", "configure_sharded_model", "teardown"}
    assert {stage for stage in stages - hooks if not stage.startswith("on_")} == STAGE_DESCRIPTIONS.keys()


@pytest.mark.parametrize("text", ["", "before, each was text.", "`log` and `progress_bar`", "Of loggers."])
def test_a_fragment_is_no_sentence(text):
    assert not looks_like_sentences(text)


@each_topic
def test_each_case_names_one_test(topic):
    found = {name: cited_by(timeline.case) for name, timeline in timelines(topic).items() if timeline.case}
    assert not {name: [each.name for each in tests] for name, tests in found.items() if len(tests) != 1}


def test_each_behaviour_cites_a_case():
    """Give a new behaviour one, and see with `flip.py` that it fails when the behaviour is turned over."""
    assert not [name for name, timeline in TIMELINES.items() if not timeline.case]
