from pathlib import Path
from textwrap import dedent

import pytest

from compat.detection import choose_release


@pytest.fixture
def detect():
    """Write a repository into the current folder, and choose its release."""

    def run(files, start="train.py", *, repository=True):
        if repository:
            Path(".git").mkdir(exist_ok=True)
        script = {start: ""} if start.endswith(".py") else {}
        for name, content in (script | files).items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_bytes(content if isinstance(content, bytes) else dedent(content).encode())
        return choose_release(None, Path(start))

    return run
