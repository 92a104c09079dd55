"""The project's own files: what `check` reads and `migrate` changes, and what they say of the rest."""

import shutil
import subprocess
from pathlib import Path

import pytest

from compat.cli import main

OLD = "import pytorch_lightning as pl\n\npl.Trainer(gpus=1).fit(model)\n"

needs_git = pytest.mark.skipif(not shutil.which("git"), reason="needs git")


def changed(capsys, *paths):
    """The files here and in the folder above that `migrate --write` changes, and what it says."""
    before = {path: path.read_bytes() for path in Path("..").rglob("*.py") if not path.is_symlink()}
    main(["migrate", "--release", "1.6.5", "--write", *paths])
    found = [path for path, data in before.items() if path.read_bytes() != data]
    return sorted(path.as_posix().removeprefix("../project/") for path in found), capsys.readouterr().err


@pytest.fixture(autouse=True)
def _project(tmp_path, monkeypatch):
    (tmp_path / "project" / ".git").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "project")
    Path("train.py").write_text(OLD)


def track(*paths):
    subprocess.run(["git", "init", "-q"], check=True)
    subprocess.run(["git", "add", "-f", *paths], check=True)


@pytest.mark.parametrize(
    ("name", "beside", "said"),
    [
        ("lib/a.py", {"lib/.git": "gitdir: ../.git/modules/lib"}, "another repository: lib."),
        ("x/lib/a.py", {".gitmodules": '[submodule "l"]\n\tpath = x/lib\n'}, "another repository: x/lib."),
        ("clone/a.py", {"clone/.hg/store": ""}, "another repository: clone."),
        ("build/lib/pkg/a.py", {}, "build output: build/lib."),
        ("build/lib.linux-x86_64-3.7/a.py", {}, "build output"),
        ("dist/pkg-1.0/a.py", {"dist/pkg-1.0/PKG-INFO": ""}, "build output: dist/pkg-1.0."),
        ("runs/first/code/a.py", {"runs/first/.hydra/config.yaml": ""}, "a run: runs/first."),
        ("outputs/2020-01-01/10-00-00/a.py", {}, "a run: outputs/2020-01-01."),
        ("wandb/offline-run-20200101_1-x/files/code/a.py", {}, "a run"),
        ("lightning_logs/a.py", {}, "a run: lightning_logs."),
        ("logs/mine/version_3/a.py", {"logs/mine/version_3/hparams.yaml": ""}, "a run: logs/mine/version_3."),
        ("py38/src/a.py", {"py38/conda-meta/history": ""}, "installed packages: py38."),
        ("old/a.py", {".gitignore": "old"}, "ignored by git: old."),
        ("a.py", {".git/info/exclude": "/a.py"}, "ignored by git: a.py."),
    ],
)
def test_foreign_code_is_left_and_named_until_the_user_names_it(write, capsys, name, beside, said):
    write({name: OLD, **beside})
    files, words = changed(capsys)
    assert files == ["train.py"]
    assert said in words
    files, words = changed(capsys, ".", name)
    assert files == [name]
    assert "Passed over" not in words


@pytest.mark.parametrize(
    "names",
    [
        "build/model.py",
        "build/__init__.py build/lib/a.py",
        "outputs/heads.py dist/launch.py multirun/a.py wandb/sweeps/a.py",
        "lightning_logs/__init__.py version_2/a.py third_party/a.py",
    ],
)
def test_a_name_alone_loses_no_source(write, capsys, names):
    write(dict.fromkeys(names.split(), OLD))
    assert changed(capsys)[0] == sorted(["train.py", *names.split()])


def test_data_logs_and_hidden_copies_are_passed_over_quietly(write, capsys):
    write({".gitignore": "data", "data/a.csv": "", "lightning_logs/a.yaml": "", ".ipynb_checkpoints/a.py": OLD})
    files, words = changed(capsys)
    assert files == ["train.py"]
    assert "Passed over" not in words


@needs_git
def test_what_git_tracks_is_own_whatever_a_pattern_or_a_stray_mark_says(write, capsys):
    write(dict.fromkeys(["src/lib/kept.py", "src/lib/scratch.py", "demo/a.py", "result/a.py"], OLD))
    write({".gitignore": "lib/", "demo/.hydra/config.yaml": "", "result/.hydra/config.yaml": ""})
    track("src/lib/kept.py", "demo/a.py", "result")
    assert changed(capsys)[0] == ["demo/a.py", "src/lib/kept.py", "train.py"]


def test_no_link_leads_out(write, capsys):
    write({"../other/a.py": OLD, "sub/b.py": OLD, "sub/.git": ""})
    for link, target in {"a.py": "../other/a.py", "folder": "../other", "b.py": "sub/b.py", "loop": "loop"}.items():
        Path(link).symlink_to(target)
    files, words = changed(capsys)
    assert files == ["train.py"]
    assert "leaves the project's own files: a.py, b.py, folder." in words
    assert changed(capsys, "folder")[0] == ["../other/a.py"]


def test_old_code_that_is_imported_from_a_submodule_holds_the_switch(write, capsys):
    base = "import pytorch_lightning as pl\n\nclass Base(pl.LightningModule):\n    pass\n"
    write({"sub/base.py": base, "sub/.git": "", "train.py": f"from sub.base import Base\n{OLD}"})
    assert main(["migrate", "--release", "1.6.5", "--write"]) == 1
    assert "sub/base.py:1: LC402" in capsys.readouterr().err
    assert (Path("sub/base.py").read_text(), "pytorch_lightning" in Path("train.py").read_text()) == (base, True)


def test_check_says_the_same_and_keeps_its_json_clean(write, capsys):
    write({"build/lib/a.py": OLD})
    main(["check", "--format", "json"])
    said = capsys.readouterr()
    assert "Passed over as build output: build/lib." in said.err
    assert "build" not in said.out
