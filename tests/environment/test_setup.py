"""The contract of `setup`, on the real package index with small libraries."""

import errno
import os
import signal
import socket
import subprocess
import sys
from importlib.metadata import distributions
from pathlib import Path

import pytest
from environment.projects import LAUNCHER, command, table, write_project

from compat.cli import main
from compat.environment.building import Builder

pytestmark = pytest.mark.slow

FOLDER = Path(".lightning-compat")
SCRIPT = """
import subprocess, sys, einops
from importlib.metadata import version

print(version("einops"), flush=True)
subprocess.run(["python", "-c", "import einops, pytorch_lightning as pl; print(einops.__version__, pl.__version__)"])
"""
FILES = {"requirements.txt": "pytorch-lightning==0.9.0\neinops==0.3.0\neasydict\n", "train.py": SCRIPT}
OUTPUT = "0.3.0\n0.3.0 0.9.0\n"


@pytest.fixture
def no_network():
    """An index on a port of this machine that nothing listens on."""
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        yield {"UV_DEFAULT_INDEX": f"http://127.0.0.1:{unused.getsockname()[1]}/simple", "UV_HTTP_RETRIES": "0"}


def contents():
    return {
        path: path.is_file() and path.read_bytes() for pattern in ("*", f"{FOLDER}/*") for path in Path().glob(pattern)
    }


def interrupted_setup():
    with subprocess.Popen([LAUNCHER, "setup"], stderr=subprocess.PIPE, text=True, start_new_session=True) as process:
        next(line for line in process.stderr if line.startswith("Checking"))
        os.killpg(process.pid, signal.SIGINT)
        return process.stderr.read(), process.wait()


def test_the_life_of_an_environment(tmp_path, no_network):
    write_project(tmp_path, FILES)
    own_libraries = sorted((each.name, each.version) for each in distributions())
    chosen = table(command(tmp_path, "setup"))
    assert chosen["einops"] == ("0.3.0", "the pin")
    assert chosen["easydict"] == ("1.9", "the newest allowed version on 2020-10-07")
    assert sorted((each.name, each.version) for each in distributions()) == own_libraries
    assert (FOLDER / ".gitignore").read_text() == "*\n"
    assert all(path.is_symlink() for path in FOLDER.glob("env-*/lib/*/site-packages/torch"))

    done = command(tmp_path, "run", "train.py")
    assert done.stdout == OUTPUT
    assert "with the libraries that setup put in .lightning-compat" in done.stderr.splitlines()[0]
    assert "einops is not installed" in command(tmp_path, "run", "--no-setup", "train.py", status=1).stderr
    Path("other.py").write_text("import mystery")
    assert "add `--with NAME`" in command(tmp_path, "run", "other.py", status=1).stderr
    Path("other.py").unlink()
    assert "Nothing has changed" in command(tmp_path, "setup", **no_network).stdout

    Path("requirements.txt").write_text(FILES["requirements.txt"].replace("0.3.0", "0.3.2"))
    before = contents()
    assert "cannot be reached" in command(tmp_path, "setup", status=2, **no_network).stderr
    assert interrupted_setup() == ("lightning-compat: setup was interrupted. Nothing was changed.\n", 130)
    assert contents() == before
    done = command(tmp_path, "run", "train.py")
    assert done.stdout == OUTPUT
    assert "requirements.txt has changed since then" in done.stderr

    elsewhere = write_project(tmp_path / "elsewhere", FILES | {"requirements.txt": "pytorch-lightning==0.9.0\neinops"})
    assert table(command(elsewhere, "setup", "--dry-run"))["einops"][0] == "0.3.0"
    lock = elsewhere / "lock.txt"
    lock.write_text((FOLDER / "lock.txt").read_text().replace("einops==0.3.0", "einops==0.2.0"))
    assert table(command(elsewhere, "setup", "--dry-run", "--lock", lock))["einops"] == ("0.2.0", "the lock")

    state = FOLDER / "environment.json"
    state.write_text(state.read_text().replace(os.path.realpath(sys.prefix), "/another/python"))
    assert "it was built for the Python in /another" in command(tmp_path, "run", "train.py", status=2).stderr


def test_a_dry_run_names_what_cannot_be_had_and_changes_nothing(tmp_path):
    requirements = "pytorch-lightning==0.9.0\neinops==99\ntorch-scatter\naddict==2.2.1\n-f https://example.org/wheels\n"
    requirements += "git+https://me:secret@example.org/lab/clip.git"
    write_project(tmp_path, {"requirements.txt": requirements, "train.py": "import clip, mystery"})
    before = contents()
    done = command(tmp_path, "setup", "--dry-run", status=1)
    reasons = {name: why for name, (_, why) in table(done).items() if why.startswith("NOT READY")}
    assert set(reasons) == {"einops", "torch-scatter", "clip", "mystery"}
    assert "no version from 99 on" in reasons["einops"]
    assert "--trust-project" in reasons["clip"]
    assert "secret" not in done.stdout + done.stderr
    assert table(done)["addict"] == ("2.2.1", "the pin")
    assert "-f https://example.org/wheels, which is followed only with" in done.stderr
    assert contents() == before


def test_an_archive_that_needs_torch_to_build_gets_the_users_own(tmp_path):
    write_project(tmp_path, {"requirements.txt": "pytorch-lightning==1.5.10\nfairscale==0.3.2"})
    cache = tmp_path / ".git" / "cache"
    assert table(command(tmp_path, "setup", "--dry-run", UV_CACHE_DIR=str(cache)))["fairscale"] == ("0.3.2", "the pin")
    assert list(cache.glob("archive-*/*/torch")) == []


def test_a_mistyped_addition_is_refused_before_anything_is_built(tmp_path):
    write_project(tmp_path, {"requirements.txt": "pytorch-lightning==0.9.0"})
    assert "Check its spelling and version" in command(tmp_path, "setup", "--with", "einops==99", status=2).stderr
    assert not FOLDER.exists()


def test_a_projects_own_code_is_built_only_once_it_is_trusted(tmp_path):
    def setup_py(name, requires):
        mark = f"open({str(tmp_path / 'ran')!r}, 'a').close()"
        return f"from setuptools import setup\n{mark}\nsetup(name={name!r}, py_modules=[{name!r}], **{requires!r})"

    remote = write_project(tmp_path / "remote", {"setup.py": setup_py("helper", {"install_requires": ["addict"]})})
    (remote / "helper.py").write_text("import addict\nNAME = 'helper'")
    write_project(remote, {"unpackaged/net.py": ""})
    for words in "init -q", "add .", "-c user.name=Test -c user.email=test@example.org commit -qm first":
        subprocess.run(["git", *words.split()], cwd=remote, check=True)
    files = {"requirements.txt": f"pytorch-lightning==0.9.0\n-e git+{remote.as_uri()}#egg=helper"}
    files |= {"setup.py": setup_py("own", {}), "own.py": "NAME = 'own'"}
    files |= {"scripts/train.py": "import own, helper, unpackaged.net\nprint(own.NAME, helper.NAME)"}
    project = write_project(tmp_path / "project", files)

    assert "helper" in command(project, "setup", "--dry-run", status=1).stdout.splitlines()[-1]
    assert not (tmp_path / "ran").exists()
    command(project, "setup", "--trust-project", "--with", "einops==0.2.0")
    assert command(project, "run", "scripts/train.py").stdout == "own helper\n"
    assert table(command(project, "setup", "--trust-project"))["einops"][0] == "0.2.0"


def test_a_library_that_does_not_import_here_moves_on(tmp_path):
    write_project(tmp_path, {"requirements.txt": "pytorch-lightning==0.9.0\nwrapt==1.12.1", "train.py": "import wrapt"})
    chosen, why = table(command(tmp_path, "setup"))["wrapt"]
    assert (chosen != "1.12.1") == ("1.12.1 does not import here" in why) == (sys.version_info >= (3, 11))
    command(tmp_path, "run", "train.py")


def test_a_full_disk_leaves_nothing_behind(tmp_path, monkeypatch, capsys):
    def fill(self, plan):
        self.path.mkdir()
        raise OSError(errno.ENOSPC, "No space left on device", str(self.path))

    write_project(tmp_path, {"requirements.txt": "pytorch-lightning==0.9.0"})
    monkeypatch.setattr(Builder, "build", fill)
    assert main(["setup"]) == 2
    assert "No space left on device. Free some space. Nothing was changed." in capsys.readouterr().err
    assert not FOLDER.exists()


@pytest.mark.parametrize(
    ("words", "complaint"),
    [(["absent"], "there is no folder"), ([], "lists no libraries"), (["--lock", "absent.txt"], "absent.txt")],
)
def test_wrong_usage(tmp_path, capsys, words, complaint):
    write_project(tmp_path, {})
    assert main(["setup", *words]) == 2
    assert complaint in capsys.readouterr().err


def test_nothing_is_written_or_deleted_through_a_link(tmp_path):
    project = write_project(tmp_path / "project", {"requirements.txt": "pytorch-lightning==0.9.0"})
    (tmp_path / "env-mine").mkdir()
    (project / FOLDER).symlink_to(tmp_path)
    assert "is a symbolic link" in command(project, "setup", status=2).stderr
    assert sorted(os.listdir(tmp_path)) == ["env-mine", "project"]
