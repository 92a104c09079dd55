"""From the `case` of a behaviour to the tests that it names."""

import json
import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

TESTS = Path(__file__).resolve().parents[1]


class Cited(NamedTuple):
    file: Path
    #: A test function, or what the ids of some runs start with, as `optim_gan` in `test_run[optim_gan@0.9.0]`.
    name: str

    def covers(self, item):
        return item.path == self.file and self.name in re.split(r"[\[@]", item.name)[:2]


def cited_by(case):
    """The conformance case, kept project or scene of that name, or else each test function with it in its name."""
    recorded = [Cited(file, case) for file, names in _recorded().items() if case in names]
    return recorded or [function for function in _functions() if case in function.name]


@cache
def _recorded():
    runs = {
        "test_conformance.py": [path.stem for path in TESTS.glob("conformance/expected/*.json")],
        "differential/test_recorded.py": [path.stem for path in TESTS.glob("differential/recorded/*.json")],
        "callbacks/test_scenes.py": json.loads((TESTS / "callbacks" / "recorded.json").read_text()),
    }
    return {TESTS / file: {re.split(r"[\[@]", name)[0] for name in names} for file, names in runs.items()}


@cache
def _functions():
    files = sorted(TESTS.rglob("test_*.py"))
    return [Cited(file, name) for file in files for name in re.findall(r"(?m)^def (test_\w+)", file.read_text("utf-8"))]
