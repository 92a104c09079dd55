"""Whatever a project's files hold, detection answers or refuses."""

import tempfile
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from compat.detection import choose_release
from compat.releases import UnknownRelease, find_release

NAMES = [
    *("requirements.txt", "env.yml", "setup.py", "setup.cfg", "pyproject.toml", "poetry.lock", "Pipfile"),
    *("Pipfile.lock", "Dockerfile", "README.md", "demo.ipynb", "train.py", "sub/requirements.txt", "sub/model.py"),
]
WORDS = [
    *"=><^~,07.*@\"'[]{}():\\#|$\0\u0669",
    *("==", ">=", "<=", "~=", "!=", "0.9.0", "0.8", "1.0", ".x", "rc1", "dev", ".git", "#egg="),
    *("pytorch-lightning", "requirements.txt"),
]
PHRASES = [
    *("\n", " ", "-r ", "dependencies:\n", "pip install ", "[tool.compat]\nrelease = ", "[[package]]\nname = "),
    *(
        '[packages]\npytorch-lightning = "',
        '{"cells": ',
        '{"default": {"pytorch-lightning": ',
        "\nfrom .... import a\n",
    ),
    *(
        "\nimport pytorch_lightning as pl\n",
        "\npl.Trainer(use_amp=1, **a)\n",
        "\npl.data_loader\n",
        "\npl.TrainResult\n",
    ),
]
pieces = st.lists(st.sampled_from(WORDS + PHRASES), max_size=8).map("".join)
texts = st.tuples(st.sampled_from(["", *PHRASES]), st.sampled_from(["", "pytorch-lightning"]), pieces).map("".join)
contents = st.binary(max_size=30) | st.builds(str.encode, texts, st.sampled_from(["utf-8", "utf-16"]))


@seed(0)
@settings(max_examples=200, deadline=None, database=None)
@given(st.dictionaries(st.sampled_from(NAMES), contents, max_size=5), st.sampled_from(["train.py", "."]))
def test_any_files_give_a_served_release_or_a_refusal(files, start):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "sub").mkdir()
        for name, content in files.items():
            Path(folder, name).write_bytes(content)
        with suppress(UnknownRelease):
            choice = choose_release(None, Path(folder, start))
            assert choice.release == find_release(choice.release.version)
            assert choice.source


@pytest.mark.parametrize("filler", [" ", "pytorch-lightning ", "<a", "\\\n", "1"])
def test_long_repetitive_files_pin_nothing(detect, filler):
    text = "dependencies:\npip install pytorch-lightning" + filler * (100_000 // len(filler)) + "x"
    choice = detect(dict.fromkeys(NAMES, text))
    assert choice.source.startswith("the default")
