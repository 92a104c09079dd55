"""Which of several ways of naming a release counts, and how far the search goes."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from compat.detection import choose_release, project, reading
from compat.errors import is_user_error
from compat.releases import UnknownRelease

OLD = "import pytorch_lightning as pl\n"
MARKED = OLD + "pl.Trainer(devices=1)\n# compat: written for Lightning 0.8.5\n"
USES_RESULT = "from pytorch_lightning import TrainResult"


def pin(version):
    return f"pytorch-lightning=={version}\n"


def test_the_order_of_sources(detect, monkeypatch):
    assert detect({"train.py": USES_RESULT}).release.version == "0.9.0"
    assert detect({"requirements.txt": pin("0.8.5")}).release.version == "0.8.5"
    choice = detect({"pyproject.toml": '[tool.compat]\nrelease = "0.7.6"'})
    assert (choice.release.version, choice.source) == ("0.7.6", "[tool.compat] in pyproject.toml")
    monkeypatch.setenv("COMPAT_RELEASE", "")
    assert detect({}).release.version == "0.7.6"
    monkeypatch.setenv("COMPAT_RELEASE", "0.7.1")
    assert (detect({}).release.version, detect({}).source) == ("0.7.1", "COMPAT_RELEASE")
    choice = choose_release("0.6", Path("train.py"))
    assert (choice.release.version, choice.source) == ("0.6.0", "--release")


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("requirements.txt", pin("2.1.0"), r"requirements.txt, line 1: .* 2\.1\.0 is not .*`python`.*--release"),
        ("requirements.txt", "pytorch-lightning>=0.3.6", r"line 1: .* 0\.3\.6 is not supported"),
        ("requirements.txt", pin("2.*"), "line 1: .* 2 is not supported"),
        ("requirements.txt", "pytorch-lightning<0.4", r"line 1: .*<0\.4.*--release"),
        ("requirements.txt", "pytorch-lightning>2", r"line 1: .*>2.*`python`.*--release"),
        ("README.md", "PyTorch Lightning 2.4.0", "README.md, line 1: .*--release"),
        ("pyproject.toml", '[tool.compat]\nrelease = "new"', "pyproject.toml: 'new' is not a version"),
        ("pyproject.toml", "[tool.compat]\nrelease = 0.10", "pyproject.toml: write the version in quotes"),
        ("pyproject.toml", "[tool.compat]\nrelease = 0.9.0", "pyproject.toml cannot be read: .*line 2"),
    ],
)
def test_errors_name_the_file_and_the_way_out(detect, name, text, message):
    with pytest.raises(UnknownRelease, match=message) as raised:
        detect({name: text})
    assert is_user_error(raised.value)


def test_a_bad_variable_is_named(detect, monkeypatch):
    monkeypatch.setenv("COMPAT_RELEASE", "latest")
    with pytest.raises(UnknownRelease, match=r"COMPAT_RELEASE: 'latest' .* unset it"):
        detect({})


def test_the_nearest_pin_wins_and_the_other_is_noted(detect):
    files = {"requirements.txt": pin("0.9.0"), "a/requirements.txt": pin("0.7.6"), "b/requirements.txt": pin("0.6.0")}
    choice = detect(files, "a/src/train.py")
    assert choice.release.version == "0.7.6"
    assert choice.notes == (
        f"requirements.txt, line 1 disagrees: it asks for 0.9.0, "
        f"but {Path('a/requirements.txt')}, line 1 takes priority",
    )


@pytest.mark.parametrize(
    ("files", "notes"),
    [
        ({"requirements.txt": "pytorch-lightning>=0.7", "env.yml": f"dependencies:\n- {pin('0.8.5')}"}, 0),
        ({"requirements.txt": "pytorch-lightning>=0.7", "setup.py": "x = 'pytorch-lightning>=0.8.5'"}, 0),
        ({"requirements.txt": "pytorch-lightning>=0.8.5", "setup.py": "x = 'pytorch-lightning>=0.7'"}, 0),
        ({"requirements.txt": "pytorch-lightning>=0.8.5", "README.md": "PyTorch Lightning 0.9.0"}, 1),
        ({"requirements.txt": pin("0.8.5"), "requirements-dev.txt": pin("2.0.0")}, 1),
        ({"requirements.txt": "pytorch-lightning", "README.md": "PyTorch Lightning 0.8.5"}, 0),
        ({"requirements.txt": f"# {pin('0.7.6')}{pin('0.8.5')}"}, 0),
        ({"requirements.txt": pin("0.8.5") + pin("0.9.0")}, 1),
    ],
)
def test_pins_in_one_folder(detect, files, notes):
    choice = detect(files)
    assert (choice.release.version, len(choice.notes)) == ("0.8.5", notes)


@pytest.mark.parametrize("mark", [".git/HEAD", "setup.py", "LICENSE"])
def test_the_search_stops_at_the_root(detect, mark):
    files = {"requirements.txt": pin("0.7.6"), f"paper/{mark}": ""}
    assert detect(files, "paper/src/train.py", repository=False).source.startswith("the default")


def test_without_a_root_the_search_goes_up_but_not_sideways(detect):
    assert detect({"b/docs/requirements.txt": pin("0.6.0")}, "a/train.py", repository=False).source.startswith("the d")
    assert detect({"requirements.txt": pin("0.7.6")}, "a/train.py", repository=False).release.version == "0.7.6"


def test_the_home_folder_is_no_project(detect, monkeypatch):
    monkeypatch.setenv("HOME", str(Path.cwd()))
    assert detect({"requirements.txt": pin("0.7.6")}, "paper/train.py").source.startswith("the default")


@pytest.mark.parametrize(
    ("folder", "mark"), [("wandb/run-1/files", "x"), ("third_party/a", "x"), ("env", "pyvenv.cfg"), ("lib", ".git")]
)
def test_other_projects_and_old_runs_are_passed_over(detect, folder, mark):
    choice = detect({f"{folder}/requirements.txt": pin("2.6.0"), f"{folder}/{mark}": ""})
    assert (choice.source[:11], choice.notes) == ("the default", ())


@pytest.mark.parametrize(
    "files",
    [{"requirements.txt": f"# {pin('0.7.6')}"}, {"other/requirements.txt": pin("0.7.6"), "other/main.py": ""}],
)
def test_a_doubtful_pin_counts_only_if_the_api_agrees(detect, files):
    assert detect(files).release.version == "0.7.6"
    choice = detect({"train.py": USES_RESULT})
    assert choice.release.version == "0.9.0"
    assert choice.notes[0].endswith("names 0.7.6, which does not support TrainResult in train.py")


def test_a_lower_bound_that_the_code_outgrew_counts_and_is_noted(detect):
    choice = detect({"requirements.txt": "pytorch-lightning>=0.7.6", "train.py": USES_RESULT})
    assert choice.release.version == "0.7.6"
    assert choice.notes == (
        "Lightning 0.7.6 does not support TrainResult in train.py; if the run fails, try --release 0.9.0",
    )


def test_a_linked_script_belongs_to_its_real_project(detect):
    detect({"paper/requirements.txt": pin("0.7.6"), "requirements.txt": pin("0.9.0")}, "paper/train.py")
    Path("link.py").symlink_to("paper/train.py")
    assert choose_release(None, Path("link.py")).release.version == "0.7.6"


SITE = "env/lib/python3.11/site-packages"


def distribution(name, requirement):
    return {
        f"{SITE}/{name}-1.dist-info/METADATA": f"Name: {name}\nRequires-Dist: {requirement}\n\n{pin('0.6.0')}",
        f"{SITE}/{name}-1.dist-info/RECORD": f"{name}/train.py,,\n../../../bin/{name}.py,,\n",
    }


@pytest.mark.parametrize("script", [f"{SITE}/paper/train.py", "env/bin/paper.py"])
def test_an_installed_script_has_its_distribution_s_pin(detect, script):
    files = distribution("other", "pytorch-lightning==0.7.1") | distribution("paper", "pytorch-lightning (>=0.8.5)")
    choice = detect({**files, "requirements.txt": pin("0.9.0")}, script)
    assert (choice.release.version, choice.source) == ("0.8.5", f"{Path(SITE, 'paper-1.dist-info/METADATA')}, line 2")


def test_an_installed_script_with_no_pin_is_guessed(detect):
    files = {f"{SITE}/paper/train.py": "from . import model", f"{SITE}/paper/model.py": USES_RESULT}
    assert detect(files | distribution("paper", "torch"), f"{SITE}/paper/train.py").release.version == "0.9.0"


@pytest.mark.parametrize("runner", [pytest, subprocess])
def test_an_installed_runner_serves_the_current_folder(detect, runner):
    detect({"requirements.txt": pin("0.7.6")})
    assert choose_release(None, Path(runner.__file__)).source == "requirements.txt, line 1"


@pytest.mark.parametrize(
    ("name", "text", "note"),
    [
        ("requirements.txt", "#" * (reading.MAX_FILE_BYTES + 1), "requirements.txt was not read: it is larger than 1"),
        ("Pipfile", "[packages\npytorch-lightning = 1", "Pipfile was not read: "),
        ("Pipfile.lock", "[" * 100_000 + "pytorch-lightning", "Pipfile.lock was not read: "),
        ("train.py", "print 'old'", "train.py was not read: line 1 is not valid Python 3"),
    ],
    ids=["large", "broken", "deep", "python 2"],
)
def test_an_unreadable_file_is_noted(detect, name, text, note):
    choice = detect({name: text, "README.md": ""})
    assert choice.source.startswith("the default")
    assert choice.notes[0].startswith(note)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_pipes_and_looping_links_do_not_hang(detect):
    os.mkfifo("requirements.txt")
    Path("loop").symlink_to(".")
    Path("setup.py").symlink_to("setup.py")
    assert detect({"reqs.txt": "-r requirements.txt", "docs/README.md": pin("0.7.1")}).release.version == "0.7.1"


def test_a_search_that_is_cut_short_says_so(detect, monkeypatch):
    monkeypatch.setattr(project, "MAX_FOLDERS", 2)
    choice = detect({"a/x": "", "b/x": "", "c/requirements.txt": pin("0.7.1")})
    assert choice.notes == ("only the nearest 2 folders were searched for the release",)


@pytest.mark.slow
def test_no_heavy_library_is_imported(detect):
    detect({"train.py": USES_RESULT, "env.yml": "dependencies:\n- pytorch-lightning"})
    program = """
import pathlib, sys
from compat.detection import choose_release
choose_release(None, pathlib.Path("train.py"))
print([name for name in ("torch", "lightning", "pytorch_lightning", "numpy", "yaml") if name in sys.modules])
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[]\n"


@pytest.mark.parametrize(("bound", "version"), [(">=1.2", "1.5.10"), (">=1.2,<1.5.5", "1.5.4"), ("~=1.2.1", "1.2.1")])
def test_a_lower_bound_that_the_code_has_outgrown_gives_way(detect, bound, version):
    choice = detect({"requirements.txt": f"pytorch-lightning{bound}", "train.py": OLD + "pl.Trainer(strategy='ddp')"})
    assert choice.release.version == version
    assert any("does not support Trainer(strategy=)" in note for note in choice.notes) == (version != "1.2.1")


def test_the_comment_of_migrate_comes_ahead_of_the_guess_and_after_a_pin(detect):
    choice = detect({"train.py": MARKED})
    assert choice.headline == "Lightning 0.8.5 (the comment that migrate left in train.py)"
    assert choice.is_guess
    assert detect({"train.py": MARKED, "requirements.txt": "pytorch-lightning==0.9.0"}).release.version == "0.9.0"


def test_the_comment_counts_in_an_imported_file_and_one_that_disagrees_is_noted(detect):
    choice = detect({"train.py": "import a, b", "a.py": MARKED, "b.py": MARKED.replace("0.8.5", "1.4.9")})
    assert choice.release.version == "0.8.5"
    assert choice.notes == (
        "b.py disagrees: it says Lightning 1.4.9, but the comment that migrate left in a.py takes priority",
    )


def test_the_comment_counts_in_a_notebook(detect):
    notebook = json.dumps({"cells": [{"cell_type": "code", "source": MARKED}]})
    assert detect({"paper.ipynb": notebook}, ".").release.version == "0.8.5"
