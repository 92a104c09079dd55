"""Write the table of releases in docs/releases.md from the behaviours that have a `headline`.

python tests/releases/table.py
"""

import re
import sys
from collections.abc import Mapping
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]
if __name__ == "__main__":
    sys.path[0] = str(TESTS)

from traced import COVERED  # noqa: E402

from compat.releases import Release  # noqa: E402
from compat.releases.differences import sentences_of  # noqa: E402
from compat.releases.timeline import timelines  # noqa: E402

PAGE = TESTS.parent / "docs" / "releases.md"
_HEAD = "| Release | Also covers | Main changes |\n|---|---|---|\n"


def headlines():
    """For each change that the table lists: its version, whether it ended a behaviour, and its sentence."""
    for topic in Release.__bases__:
        for name, timeline in timelines(topic).items():
            sentences, headline = sentences_of(topic)[name], timeline.headline
            values = dict(zip(timeline.versions, timeline.values[1:], strict=True))
            for version in values if headline is True else headline or ():
                value = values[version]
                if isinstance(headline, Mapping):
                    yield version, False, headline[version]
                elif isinstance(value, bool) and sentences.general:
                    yield version, not value, sentences.general
                else:
                    yield version, False, sentences.by_value[value]


def table():
    changes, rows = sorted(headlines(), key=lambda change: change[1]), []
    for traced, covered in COVERED.items():
        lines = [
            f"**{'No longer, from' if has_ended else 'New in'} {version}:** {sentence}"
            for version in covered
            for changed_in, has_ended, sentence in changes
            if changed_in == version
        ]
        text = "<br>".join(lines) if rows else "These are the oldest supported releases."
        rows.append(f"| **{traced}** | {', '.join(covered[:-1])} | {text} |\n".replace("|  |", "| |", 1))
    return _HEAD + "".join(rows)


def updated(page):
    (old,) = re.findall(rf"{re.escape(_HEAD)}(?:\|.*\n)*", page)
    return page.replace(old, table())


if __name__ == "__main__":
    PAGE.write_text(updated(PAGE.read_text("utf-8")), "utf-8")
