"""The table of releases in the manual, which `table.py` writes."""

from releases.table import PAGE, headlines, table, updated
from traced import COVERED

from compat.releases.versions import PUBLISHED


def row_of(version):
    (row,) = [row for row in table().splitlines() if row.startswith(f"| **{version}** |")]
    return row


def test_the_table_is_up_to_date():
    page = PAGE.read_text("utf-8")
    assert page == updated(page), "Run `python tests/releases/table.py`."


def test_the_table_lists_each_version_once():
    assert [version for covered in COVERED.values() for version in covered] == list(PUBLISHED)


def test_each_headline_is_in_the_table_and_each_release_has_one():
    changed = {version for version, _, _ in headlines()}
    assert changed <= set(PUBLISHED)
    assert [traced for traced, covered in COVERED.items() if changed.isdisjoint(covered)] == ["0.4.2"]


def test_a_row_says_in_which_version_a_behaviour_began_or_ended():
    late = "A scheduler's `step` is given the number of the epoch that has ended"
    assert f"**New in 0.5.1:** {late}" in row_of("0.5.1.3")
    assert f"**No longer, from 0.7.0:** {late}" in row_of("0.7.1")
