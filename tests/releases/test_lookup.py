"""From a version, as people write it, to its behaviours."""

import json
import re
from pathlib import Path

import pytest
from packaging.version import Version
from traced import TRACED

from compat.releases import Release, Span, UnknownRelease, find_release
from compat.releases.timeline import values_at
from compat.releases.versions import PUBLISHED

ROOT = Path(__file__).parents[2]
NEVER_ON_THE_INDEX = "0.9.1"


@pytest.mark.parametrize("version", PUBLISHED)
def test_the_package_reports_the_pinned_version(version, use_release):
    assert use_release(version).__version__ == version


@pytest.mark.parametrize(
    ("text", "version", "alike"),
    [
        ("0.8", "0.8.0", "0.8.0"),
        ("v0.7.5", "0.7.5", "0.7.5"),
        (" 1.0 ", "1.0.0", "1.0.0"),
        ("0.9.1rc4", "0.9.1rc4", "0.9.1"),
        ("1.5.0rc1", "1.5.0rc1", "1.5.0"),
        ("1.6.0dev", "1.6.0.dev0", "1.6.0"),
        ("1.3.7post0", "1.3.7.post0", "1.3.7"),
    ],
)
def test_other_spellings(text, version, alike):
    assert vars(find_release(text)) == {"version": version, **values_at(Release, alike)}


@pytest.mark.parametrize(
    "text", ["0.3.6", "0.4.10", "0.6.1", "0.7.7", "1.0.9", "1.5.11", "1.10.0", "latest", "0.7.*", ""]
)
def test_an_unknown_version_is_refused_with_the_range_that_is_served(text):
    with pytest.raises(UnknownRelease, match=r"from 0\.4\.0 to "):
        find_release(text)


def test_lightning_2_is_sent_to_plain_python():
    with pytest.raises(UnknownRelease, match="plain `python`"):
        find_release("2.6.0")


def test_versions_are_listed_oldest_first():
    assert list(PUBLISHED) == sorted(set(PUBLISHED), key=Version)


@pytest.mark.parametrize("version", [version for version in TRACED if version != NEVER_ON_THE_INDEX])
def test_each_release_in_bold_is_held_to_traces_that_can_be_recorded_again(version):
    folder = ROOT / "tests" / "conformance"
    traces = [json.loads(path.read_text()) for path in (folder / "expected").glob(f"*@{version}.json")]
    assert traces
    assert all(traces)
    assert version in re.findall(r"[\d.]+", (folder / "old-releases").read_text())


def test_a_span_counts_a_release_candidate_as_its_release():
    span = Span("0.8.0", "0.9.1")
    assert [find_release(text) in span for text in ("0.7.6", "0.8.0rc1", "0.9.0", "0.9.1rc4")] == [
        False,
        True,
        True,
        False,
    ]
    assert str(span) == "0.8.0 to 0.9.0"
