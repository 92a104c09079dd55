"""The releases that the manual prints in bold. Each is held to traces, and stands for those that share its row."""

import re
from pathlib import Path

from compat.releases import find_release

_MANUAL = (Path(__file__).parents[1] / "docs" / "releases.md").read_text()
ROWS = {
    version: re.findall(r"[\d.]+", alike)
    for version, alike in re.findall(r"^\| \*\*([\d.]+)\*\* \|([^|]*)\|", _MANUAL, re.MULTILINE)
}
TRACED = {version: find_release(version) for version in ROWS}
