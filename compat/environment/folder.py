"""Where a project's environment lies, and starting a command in it."""

from __future__ import annotations

import hashlib
import json
import os
import shutil
import subprocess
import sys
import sysconfig
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import NoReturn

from compat.detection.installed import project_of
from compat.detection.reading import Reader
from compat.errors import UsageError
from compat.io.files import write_text
from compat.io.paths import shown

FOLDER = ".lightning-compat"
LAUNCHER = "lightning-compat-launcher.py"
_STATE = "environment.json"
_FORMAT = 1


@dataclass(frozen=True)
class Environment:
    """A finished environment. It holds links into the Python that built it, and so serves that Python alone."""

    root: Path  # the project's folder
    name: str  # the name of the environment's folder
    host: str  # the prefix of that Python
    links: list[str]  # the metadata folders that it links to, whose names change with an upgrade
    files: dict[str, str]  # the digest of each file that listed a library, by its path from `root`
    inputs: str  # the digest of all that decided what it holds
    rows: list[list[str]]  # the table that `setup` printed
    missing: list[str]  # the libraries that it lacks
    originals: dict[str, str]  # the version of each library that the project's authors had

    @property
    def path(self) -> Path:
        return self.root / FOLDER / self.name

    @property
    def is_entered(self) -> bool:
        return os.path.realpath(sys.prefix) == os.path.realpath(self.path)

    def fault(self) -> str | None:
        """Why it cannot be used from this Python."""
        if not python_in(self.path).exists():
            return "the Python that it was built with no longer exists"
        if not self.is_entered and os.path.realpath(sys.prefix) != self.host:
            return f"it was built for the Python in {self.host}"
        gone = next((link for link in self.links if not (site_in(self.path) / link).exists()), None)
        return gone and f"it was built beside {os.path.splitext(gone)[0]}, which is no longer installed"

    def changed_files(self) -> list[str]:
        now = digests(self.root, (self.root / name for name in self.files))
        return [name for name, digest in self.files.items() if now.get(name) != digest]

    def save(self) -> None:
        fields = {name: value for name, value in asdict(self).items() if name != "root"}
        write_text(self.root / FOLDER / _STATE, json.dumps({"format": _FORMAT, **fields}, indent=1))


def read_environment(root: Path) -> Environment | None:
    path = root / FOLDER / _STATE
    if not path.is_file():
        return None
    try:
        fields = json.loads(path.read_bytes())
        if fields.pop("format") != _FORMAT:
            raise ValueError("another version of lightning-compat wrote it")
        return Environment(root, **fields)
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise UsageError(f"{shown(path)} cannot be read: {error}. {way_out(root)}") from None


def find_environment(start: Path) -> Environment | None:
    """The nearest one on the way up from the script, or the folder, `start`."""
    return next(filter(None, map(read_environment, project_of(start, Reader()).upwards)), None)


def is_in_an_environment() -> bool:
    return Path(sys.prefix).parent.name == FOLDER


def enter(environment: Environment, arguments: Sequence[str]) -> NoReturn:
    """Replace this process by `lightning-compat ARGUMENTS` in the environment."""
    if fault := environment.fault():
        raise UsageError(f"{shown(environment.root / FOLDER)} cannot be used: {fault}. {way_out(environment.root)}")
    python = python_in(environment.path)
    flags = subprocess._args_from_interpreter_flags()  # type: ignore[attr-defined]
    command = [str(python), *flags, str(environment.path / LAUNCHER), *arguments]
    search = os.pathsep.join([str(python.parent), os.environ.get("PATH", os.defpath)])
    variables = {**os.environ, "PATH": search, "VIRTUAL_ENV": str(environment.path)}
    if sys.platform == "win32":  # where exec would return to the shell at once
        raise SystemExit(subprocess.call(command, env=variables))
    os.execve(python, command, variables)


@contextmanager
def staging(root: Path) -> Iterator[Path]:
    """A new folder to build in, which is removed if the block fails.

    If the block succeeds, older environments are removed. The latest stays, because a training run may be using it.
    """
    from filelock import FileLock, Timeout  # `run` imports this module too, and need not pay for that

    folder = root / FOLDER
    if link := next((each for each in (folder, *folder.glob("*")) if each.is_symlink()), None):
        raise UsageError(f"{shown(link)} is a symbolic link, and setup never writes or deletes through one. Remove it.")
    is_new = not folder.exists()
    path = folder / f"env-{uuid.uuid4().hex[:8]}"
    folder.mkdir(exist_ok=True)
    try:
        turn = FileLock(folder / "setup.lock").acquire(blocking=False)
    except Timeout:
        raise UsageError(f"another setup is building in {shown(folder)}. Wait for it to end.") from None
    with turn:
        state = Reader().text(folder / _STATE)
        unused = [each for each in folder.glob("env-*") if each.name not in state]
        try:
            write_text(folder / ".gitignore", "*\n")
            yield path
        except BaseException:
            shutil.rmtree(folder if is_new else path, ignore_errors=True)
            raise
        for stale in unused:
            shutil.rmtree(stale, ignore_errors=True)


def way_out(root: Path) -> str:
    return f"Run `{setup_command(root)}` again, or add --no-setup to use the libraries of your own environment."


def setup_command(root: Path) -> str:
    return "lightning-compat setup" + ("" if shown(root) == "." else f" {shown(root)}")


def python_in(path: Path) -> Path:
    return path / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")


def site_in(path: Path) -> Path:
    scheme = "nt" if sys.platform == "win32" else "posix_prefix"
    return Path(sysconfig.get_path("purelib", scheme, {"base": str(path)}))


def digests(root: Path, paths: Iterable[Path]) -> dict[str, str]:
    return {
        os.path.relpath(path, root): hashlib.sha256(Reader().text(path).encode()).hexdigest()
        for path in paths
        if path.is_file()
    }
