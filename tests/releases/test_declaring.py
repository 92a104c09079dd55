"""The ways to declare a timeline, at their edges."""

import pytest

from compat.releases.timeline import (
    REMOVED,
    before,
    behaviours,
    between,
    changes,
    layered,
    outside,
    sequence,
    since,
    stage,
    timelines,
    values_at,
)


def values(declared, versions):
    topic = behaviours(type("Topic", (), {"__annotations__": {"fact": object}, "fact": declared}))
    return [values_at(topic, version)["fact"] for version in versions.split()]


def test_a_span_has_its_start_and_not_its_end():
    versions = "0.8.5 0.9.0 1.1.8 1.2.0"
    assert values(since("0.9.0"), versions) == [False, True, True, True]
    assert values(before("0.9.0"), versions) == [True, False, False, False]
    assert values(between("0.9.0", "1.2.0"), versions) == [False, True, True, False]
    assert values(outside("0.9.0", "1.2.0"), versions) == [True, False, False, True]


def test_versions_are_compared_as_numbers_of_up_to_four_parts():
    declared = changes("a", {"0.5.3": "b", "0.5.3.3": "c", "0.10.0": "d", "1.2.10": "e"})
    assert values(declared, "0.5.2.1 0.5.3 0.5.3.2 0.5.3.3 0.9.0 0.10 1.2.9 1.2.10") == list("abbccdde")


@pytest.mark.parametrize("version", ["1.5.0rc0", "1.5.0rc1", "1.5.0.dev0", "1.5.0.post0"])
def test_a_change_takes_in_the_candidates_of_its_release(version):
    assert values(between("1.5.0", "1.5.1"), version) == [True]
    assert values(between("1.4.9", "1.5.0"), version) == [False]


def test_a_change_can_begin_with_one_candidate():
    assert values(since("0.9.1rc3"), "0.9.0 0.9.1rc2 0.9.1rc3 0.9.1rc10 0.9.1") == [False, False, True, True, True]


def test_a_layer_sets_and_removes_entries_and_leaves_earlier_tables_alone():
    layers = {"0.10.0": {"a": REMOVED, "b": None}, "0.9.0": {"a": 1, "b": 2}, "1.0.0": {"a": 3}}
    assert values(layered(layers), "0.8.5 0.9.0 0.10.0 1.0.0") == [
        {},
        {"a": 1, "b": 2},
        {"b": None},
        {"a": 3, "b": None},
    ]


def test_one_date_moves_a_stage():
    declared = sequence(stage("moved"), stage("fixed"), stage("moved", since="1.2.0", before="1.8.0"))
    (timeline,) = declared.metadata.values()
    assert timeline.versions == ("1.2.0", "1.8.0")
    assert timeline.values == (("moved", "fixed"), ("fixed", "moved"), ("fixed",))


def test_a_sequence_keeps_its_order_as_stages_come_and_go():
    declared = sequence(stage("new", since="0.10.0"), stage("always"), stage("brief", since="0.9.0", before="1.0.0"))
    assert values(declared, "0.4.0 0.9.0 0.10.0 1.0.0") == [
        ("always",),
        ("always", "brief"),
        ("new", "always", "brief"),
        ("new", "always"),
    ]


def test_the_first_served_version_is_no_change():
    """Else a value that no release has would be the first, and turning the timeline over would hand it out."""

    @behaviours
    class Topic:
        table: object = layered({"0.4.0": {"a": 1}, "0.9.0": {"a": 2}})
        stages: object = sequence(stage("a"), stage("b", since="0.9.0"))

    assert [timeline.versions for timeline in timelines(Topic).values()] == [("0.9.0",), ("0.9.0",)]
