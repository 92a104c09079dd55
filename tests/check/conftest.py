import json
import re
from pathlib import Path
from textwrap import dedent

import pytest

from compat.cli import main
from compat.releases import find_release
from compat.tools.analysis.sources import Source
from compat.tools.check import find

IMPORTS = "import numpy as np\nimport pytorch_lightning as pl  # compat: ignore[LC402]\nimport torch\n"


@pytest.fixture(autouse=True)
def _a_repository_of_its_own(tmp_path):
    (tmp_path / ".git").mkdir()


@pytest.fixture
def write():
    def write(files):
        for name, content in files.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_bytes(content if isinstance(content, bytes) else dedent(content).encode())

    return write


@pytest.fixture
def marked():
    """Checks that the findings are just those marked in the code, as `# LC101` or, for a silent one, `# LC101!`."""

    def marked(code, release="0.9.0", ignore=("LC603",)):
        files = code if isinstance(code, dict) else {"model.py": IMPORTS + dedent(code)}
        sources = [Source(Path(name), dedent(text).encode()) for name, text in files.items()]
        expected = [
            (source.path.as_posix(), number, mark)
            for source in sources
            for number, line in enumerate(source.lines, 1)
            for mark in re.findall(r"LC\d+!?", "".join(re.findall(r"#((?: LC\d+!?)+)$", line)))
        ]
        findings = [each for each in find(sources, release and find_release(release)) if each.code not in ignore]
        found = [(each.path.as_posix(), each.line, each.code + "!" * each.silent) for each in findings]
        assert sorted(found) == sorted(expected)
        return findings

    return marked


@pytest.fixture
def check(capsys):
    """The status and the JSON of `lightning-compat check`."""

    def check(*arguments):
        status = main(["check", "--format", "json", *arguments])
        return status, json.loads(capsys.readouterr().out)

    return check
