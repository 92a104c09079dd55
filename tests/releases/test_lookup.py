"""From a version, as people write it, to the record that gives its numbers."""

import json
import re
from dataclasses import fields, replace
from itertools import pairwise
from pathlib import Path

import pytest
from packaging.version import Version

from compat.releases import RECORDS, Release, Span, UnknownRelease, find_release
from compat.releases.table import BEHAVES_LIKE, PUBLISHED

ROOT = Path(__file__).parents[2]
NEVER_ON_THE_INDEX = "0.9.1"
IN_ORDER = sorted(RECORDS, key=Version)


@pytest.mark.parametrize("version", PUBLISHED)
def test_each_published_version_has_a_records_behaviour_under_its_own_number(version):
    record = RECORDS[BEHAVES_LIKE[version]]
    assert find_release(version) == replace(record, version=version)


@pytest.mark.parametrize(
    ("version", "record"),
    [
        ("0.4.0", "0.4.2"),
        ("0.4.5", "0.4.6"),
        ("0.4.7", "0.4.8"),
        ("0.5.1", "0.5.1.3"),
        ("0.5.3", "0.5.3.2"),
        ("0.5.3.3", "0.6.0"),
        ("0.7.0", "0.7.1"),
        ("0.7.2", "0.7.3"),
        ("0.7.4", "0.7.5"),
        ("0.8.0", "0.8.1"),
        ("0.8.2", "0.8.3"),
        ("1.0.0", "1.0.1"),
        ("1.0.2", "1.0.3"),
    ],
)
def test_a_version_without_a_record_behaves_like_its_hotfix(version, record):
    assert BEHAVES_LIKE[version] == record


@pytest.mark.parametrize("version", PUBLISHED)
def test_the_package_reports_the_pinned_version(version, use_release):
    assert use_release(version).__version__ == version


@pytest.mark.parametrize(
    ("text", "version", "record"),
    [
        ("0.8", "0.8.0", "0.8.1"),
        ("v0.7.5", "0.7.5", "0.7.5"),
        (" 1.0 ", "1.0.0", "1.0.1"),
        ("0.9.1rc4", "0.9.1rc4", "0.9.1"),
        ("1.3.7post0", "1.3.7.post0", "1.3.8"),
    ],
)
def test_other_spellings(text, version, record):
    assert find_release(text) == replace(RECORDS[record], version=version)


@pytest.mark.parametrize(
    "text", ["0.3.6", "0.4.10", "0.6.1", "0.7.7", "1.0.9", "1.5.11", "1.10.0", "latest", "0.7.*", ""]
)
def test_an_unknown_version_is_refused_with_the_range_that_is_served(text):
    with pytest.raises(UnknownRelease, match=r"from 0\.4\.0 to "):
        find_release(text)


def test_lightning_2_is_sent_to_plain_python():
    with pytest.raises(UnknownRelease, match="plain `python`"):
        find_release("2.6.0")


def test_versions_and_records_are_listed_oldest_first():
    assert list(PUBLISHED) == sorted(set(PUBLISHED), key=Version)
    assert list(RECORDS) == IN_ORDER
    assert set(RECORDS) <= set(PUBLISHED)


@pytest.mark.parametrize(("earlier", "later"), list(pairwise(IN_ORDER)))
def test_no_record_repeats_the_one_before(earlier, later):
    assert replace(RECORDS[earlier], version=later) != RECORDS[later]


@pytest.mark.parametrize("name", [field.name for field in fields(Release)])
def test_each_behaviour_tells_some_releases_apart(name):
    first, *others = (getattr(record, name) for record in RECORDS.values())
    assert any(other != first for other in others)


@pytest.mark.parametrize("version", [version for version in IN_ORDER if version != NEVER_ON_THE_INDEX])
def test_each_record_is_held_to_traces_that_can_be_recorded_again(version):
    folder = ROOT / "tests" / "conformance"
    traces = [json.loads(path.read_text()) for path in (folder / "expected").glob(f"*@{version}.json")]
    assert traces
    assert all(traces)
    assert version in re.findall(r"[\d.]+", (folder / "old-releases").read_text())


def test_the_manual_lists_each_record_with_the_versions_that_it_covers():
    rows = re.findall(r"^\| \*\*([\d.]+)\*\* \|([^|]*)\|", (ROOT / "docs" / "releases.md").read_text(), re.MULTILINE)
    listed = {version: record for record, alike in rows for version in (record, *re.findall(r"[\d.]+", alike))}
    assert listed == BEHAVES_LIKE


def test_a_span_counts_a_release_candidate_as_its_release():
    span = Span("0.8.0", "0.9.1")
    assert [find_release(text) in span for text in ("0.7.6", "0.8.0rc1", "0.9.0", "0.9.1rc4")] == [
        False,
        True,
        True,
        False,
    ]
    assert str(span) == "0.8.0 to 0.9.0"
