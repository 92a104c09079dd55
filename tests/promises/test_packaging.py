"""The package, installed from a source archive outside the checkout, does its main jobs."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
BUILT_FROM = ["pyproject.toml", "README.md", "LICENSE", "migration_guide.md", "pytest_lightning_compat.py"]
USERS_TEST = """
import compat, pytest, train_2020

def test_it(compat_release):
    assert compat_release == "0.9.0"
    assert "installed" in compat.__file__
"""


def run(*command, status=0, **options):
    done = subprocess.run([sys.executable, *command], capture_output=True, encoding="utf-8", timeout=900, **options)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout


def files_in(package):
    return {path.relative_to(package) for path in package.rglob("*") if path.is_file()}


def test_a_wheel_from_the_source_archive_is_whole_and_works(tmp_path):
    not_source = shutil.ignore_patterns("__pycache__", ".*", "ruff.toml")
    shutil.copytree(ROOT / "compat", "source/compat", symlinks=True, ignore=not_source)
    for name in BUILT_FROM:
        shutil.copy(ROOT / name, "source")
    run("-c", "from setuptools.build_meta import build_sdist; build_sdist('../dist')", cwd="source")
    [archive], site = Path("dist").iterdir(), tmp_path / "installed"
    offline = ["--no-index", "--no-deps", "--no-build-isolation", "--no-compile", "--no-cache-dir"]
    run("-m", "pip", "install", *offline, "--target", site, archive)
    assert files_in(site / "compat") == files_in(Path("source/compat"))
    assert {path.name for path in site.iterdir() if path.suffix != ".dist-info"} == {
        *("bin", "compat", "pytest_lightning_compat.py")
    }

    Path("project/.git").mkdir(parents=True)
    shutil.copy(ROOT / "examples" / "train_2020.py", "project")
    Path("project/requirements.txt").write_text("pytorch-lightning==0.9.0\n")
    Path("project/test_it.py").write_text(USERS_TEST)
    environment = {name: value for name, value in os.environ.items() if not name.startswith("COVERAGE_")}
    there, program = {"cwd": "project", "env": environment | {"PYTHONPATH": str(site)}}, site / "bin/lightning-compat"
    assert "LC101" in run(program, "check", status=1, **there)
    assert "self.log" in run(program, "explain", "LC101", **there)
    assert "Best val_loss 0.10" in run(program, "run", "train_2020.py", **there)
    assert "1 passed" in run("-m", "pytest", "--compat-release", "0.9.0", **there)
