import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

_LAUNCHER = Path(sys.executable).with_name("lightning-compat")


@pytest.fixture
def write():
    def write_file(name, text=""):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(textwrap.dedent(text).lstrip("\n"))
        return name

    return write_file


@pytest.fixture
def python():
    def run_python(*words, env=(), **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "input": "", **options}
        return subprocess.run([sys.executable, *words], text=True, timeout=120, env=os.environ | dict(env), **options)

    return run_python


@pytest.fixture
def launcher():
    """The installed command. Unlike `-m compat`, it does not look for this package in the current folder."""
    return str(_LAUNCHER) if _LAUNCHER.exists() else pytest.skip("the lightning-compat command is not installed")


@pytest.fixture
def launch(python, launcher):
    def run_script(*words, release="0.9.0", **options):
        return python(launcher, "run", *(["--release", release] if release else []), *words, **options)

    return run_script
