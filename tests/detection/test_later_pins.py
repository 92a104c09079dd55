"""Pins of 1.x, the pins beside them, and the comment that `migrate` leaves."""

import json

import pytest

from compat.releases import UnknownRelease

OLD = "import pytorch_lightning as pl\n"
MARKED = OLD + "pl.Trainer(devices=1)\n# compat: written for Lightning 0.8.5\n"


@pytest.mark.parametrize(
    ("written", "version"),
    [
        ("==1.5.*", "1.5.10"),
        ("==1.*", "1.9.5"),
        (">=1.2", "1.2.0"),
        (">1.0.8", "1.1.0"),
        ("~=1.6.3", "1.6.3"),
        ("~=1.7.0", "1.7.7"),
        ("~=1.7.0,!=1.7.7", "1.7.6"),
        ("~1.7", "1.7.7"),
        ("~=1.7", "1.7.0"),
        ("<2", "1.9.5"),
        ("<2.0.0", "1.9.5"),
        ("<=1.7.4", "1.7.4"),
        (">=1.4,<2", "1.4.0"),
        ("^1.6", "1.6.0"),
        ("=1.8", "1.8.6"),
        ("=1.5.10=pyhd8ed1ab_0", "1.5.10"),
        ("==1.3.7.post0", "1.3.7.post0"),
        ("==1.8.3post1", "1.8.3.post1"),
        ("[extra]==1.4.0rc1", "1.4.0rc1"),
    ],
)
def test_a_requirement(detect, written, version):
    choice = detect({"requirements.txt": f"pytorch-lightning{written}"})
    assert (choice.release.version, choice.notes) == (version, ())


@pytest.mark.parametrize(("bound", "version"), [(">=1.2", "1.5.10"), (">=1.2,<1.5.5", "1.5.4"), ("~=1.2.1", "1.2.1")])
def test_a_lower_bound_that_the_code_has_outgrown_gives_way(detect, bound, version):
    choice = detect({"requirements.txt": f"pytorch-lightning{bound}", "train.py": OLD + "pl.Trainer(strategy='ddp')"})
    assert choice.release.version == version
    assert any("does not fit Trainer(strategy=)" in note for note in choice.notes) == (version != "1.2.1")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("requirements.txt", "lightning[extra]==1.9.4"),
        ("environment.yml", "dependencies:\n  - lightning=1.9.4"),
        ("pyproject.toml", '[tool.poetry.dependencies]\nlightning = "^1.9.4"'),
        ("setup.py", "setup(install_requires=['lightning>=1.9.4,<2'])"),
    ],
)
def test_the_unified_package_counts_only_for_the_old_name(detect, name, text):
    assert detect({name: text, "train.py": OLD}).release.version == "1.9.4"
    with pytest.raises(UnknownRelease, match=f"{name}, line . pins lightning 1.9.4, but only the name pytorch_light"):
        detect({name: text, "train.py": "import lightning.pytorch as pl"})


def test_the_comment_of_migrate_comes_ahead_of_the_guess_and_after_a_pin(detect):
    choice = detect({"train.py": MARKED})
    assert choice.headline == "Lightning 0.8.5 (the comment that migrate left in train.py)"
    assert choice.is_guess
    assert detect({"train.py": MARKED, "requirements.txt": "pytorch-lightning==0.9.0"}).release.version == "0.9.0"


def test_the_comment_counts_in_an_imported_file_and_one_that_disagrees_is_noted(detect):
    choice = detect({"train.py": "import a, b", "a.py": MARKED, "b.py": MARKED.replace("0.8.5", "1.4.9")})
    assert choice.release.version == "0.8.5"
    assert choice.notes == ("b.py disagrees: it says 1.4.9, but the comment that migrate left in a.py comes first",)


def test_the_comment_counts_in_a_notebook(detect):
    notebook = json.dumps({"cells": [{"cell_type": "code", "source": MARKED}]})
    assert detect({"paper.ipynb": notebook}, ".").release.version == "0.8.5"
