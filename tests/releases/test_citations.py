"""How `flip.py` finds the test that a behaviour cites, and what it hands each version."""

from types import SimpleNamespace

import pytest
from releases.citations import TESTS, cited_by
from releases.turning import turned


@pytest.mark.parametrize(
    ("case", "file", "covered", "other"),
    [
        ("optim_clip", "test_conformance.py", "test_run[optim_clip@0.9.0]", "test_run[optim_clip_negative@0.9.0]"),
        (
            "spent_stream",
            "differential/test_recorded.py",
            "test_it[spent_stream@1.4.9]",
            "test_it[root_of_norms@0.7.6]",
        ),
        (
            "default_folder",
            "callbacks/test_scenes.py",
            "test_it[default_folder[weights]@0.9.0]",
            "test_it[weights@0.9.0]",
        ),
        ("oldest_first", "releases/test_lookup.py", "test_versions_are_listed_oldest_first[a]", "test_other_spellings"),
    ],
)
def test_a_case_covers_its_own_runs(case, file, covered, other):
    (cited,) = [each for each in cited_by(case) if each.file == TESTS / file]
    assert cited.covers(SimpleNamespace(path=TESTS / file, name=covered))
    assert not cited.covers(SimpleNamespace(path=TESTS / file, name=other))
    assert not cited.covers(SimpleNamespace(path=TESTS / "elsewhere.py", name=covered))


def test_a_case_can_name_no_test_or_several():
    assert not cited_by("nothing is called this")
    assert len(cited_by("test_a_case_c")) > 1


def test_turning_gives_each_stretch_another_value():
    assert turned((False, True)) == (True, False)
    assert turned((False, True, False)) == (True, False, True)
    assert turned(("a", "b", "c")) == ("b", "c", "b")
