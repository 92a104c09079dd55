"""Asking uv to resolve and to install."""

from __future__ import annotations

import json
import os
import re
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import partial
from pathlib import Path
from typing import Any, Literal, TypeVar

from packaging.version import Version
from uv import find_uv_bin

from compat.errors import UsageError
from compat.io.parsing import parse_toml

_Item = TypeVar("_Item")

_NO_TORCH = "torch==0"
_DISK_IS_FULL = re.compile(r"No space left on device|Disk quota exceeded|os error 112")
_UNREACHABLE = re.compile(
    r"network (was|is) disabled|Network connectivity is disabled|Failed to fetch|error sending req"
)
_HAS_NO_DATES = re.compile(r"is missing an upload date")


class Unmet(Exception):
    """uv reached the index, and could not do what was asked. The message is uv's."""

    @property
    def reason(self) -> str:
        """The last cause in uv's message, as one line."""
        causes = re.split(r"\n\s*\n", str(self).strip())[0].split("cause:")
        return " ".join(causes[-1].removeprefix("error:").split())


@dataclass(frozen=True)
class Found:
    version: Version
    first_day: date | None  # of its files on the index
    last_day: date | None
    has_wheel: bool
    has_pure_wheel: bool


class Uv:
    """Runs uv in `scratch`, outside the project, so that the project's own settings for uv are not followed."""

    def __init__(self, scratch: Path, index_options: Sequence[str], progress: Callable[[str], None]) -> None:
        self.scratch = scratch
        self.progress = progress
        self._declared: dict[tuple[str, Version], str] = {}
        self._options = ["--python", sys.executable, *index_options]
        # Old source archives import pkg_resources as they build. None may download a torch to build with.
        self._options += ["--build-constraints", self._file("build.txt", ["setuptools<81", _NO_TORCH])]
        self._variables = {**os.environ, "UV_PYTHON_DOWNLOADS": "never", "NO_COLOR": "1", "UV_NO_WRAP": "1"}
        if "PIP_INDEX_URL" in os.environ and not {"UV_DEFAULT_INDEX", "UV_INDEX_URL"} & os.environ.keys():
            self._variables["UV_DEFAULT_INDEX"] = os.environ["PIP_INDEX_URL"]

    def resolve(
        self,
        requirements: Iterable[str],
        prefer: Literal["lowest", "highest"],
        *options: str,
        day: date | None = None,
        days: Mapping[str, date] | None = None,
        **lists: Iterable[str],
    ) -> dict[str, Found]:
        """Only files up to `day` count, or up to a library's own in `days`. `lists` are options that take files."""
        command = ["pip", "compile", self._file("wanted.txt", requirements), "--resolution", prefer, *options]
        for option, lines in lists.items():
            command += [f"--{option}", self._file(f"{option}.txt", lines)]
        if day:
            command += ["--exclude-newer", _end_of(day)]
            # A source archive is built by this Python, which the tools of its own day do not know.
            ends = {"setuptools": "false", "wheel": "false"}
            ends |= {name: _end_of(end) for name, end in (days or {}).items()}
            command += [f"--exclude-newer-package={name}={end}" for name, end in ends.items()]
        lock = self.scratch / f"pylock.{threading.get_ident()}.toml"
        lock.unlink(missing_ok=True)  # uv would prefer the versions in it
        self.call(*command, *self._options, "--output-file", str(lock))
        return {each["name"]: _found(each) for each in parse_toml(lock.read_text("utf-8")).get("packages", ())}

    def install(self, requirements: Iterable[str], *options: str, may_compile: bool = True) -> None:
        """Install exactly these, without their own requirements."""
        variables = {} if may_compile else dict.fromkeys(("CC", "CXX", "RUSTC", "FC"), "false")
        wanted = ["--no-deps", "--requirements", self._file("wanted.txt", requirements)]
        shared = self._options[2:] if "--python" in options else self._options
        self.call("pip", "install", *wanted, *shared, *options, **variables)

    def unpacked(self, name: str, version: Version, *, may_compile: bool = True) -> Path:
        """A folder that holds that version alone. It is built once, even where the index forbids caching."""
        target = self.scratch / f"{name}-{version}"
        install = partial(self.install, [f"{name}=={version}"], "--target", str(target), may_compile=may_compile)
        if not any(target.glob("*-info")):
            try:
                install()
            except Unmet as error:
                if "torch" not in str(error).partition("hint:")[0].replace(name, ""):
                    raise
                self._options.append(f"--no-build-isolation-package={name}")  # it builds with the user's torch
                install()
        return target

    def declare(self, name: str, version: Version, requires: Sequence[str], extras: Sequence[str]) -> None:
        """Have uv take these for the requirements of that version, whatever the index says."""
        fields = {"name": name, "version": str(version), "requires-dist": requires, "provides-extras": extras}
        lines = ["[[dependency-metadata]]", *(f"{key} = {json.dumps(value)}" for key, value in fields.items())]
        self._declared[name, version] = "\n".join(lines)
        (self.scratch / "uv.toml").write_text("\n".join(self._declared.values()), "utf-8")

    def call(self, *arguments: str, **variables: str) -> None:
        said = []
        with subprocess.Popen(
            [find_uv_bin(), *arguments],
            cwd=self.scratch,
            env=self._variables | variables,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
        ) as process:
            try:
                for line in process.stderr or ():
                    said.append(line)
                    if line.lstrip().startswith(("Downloading ", "Building ")) and arguments[1] == "install":
                        self.progress(f"  {line.strip()}")
            except BaseException:
                process.kill()
                raise
        if process.returncode:
            raise _failure("".join(said), process.returncode)

    def _file(self, name: str, lines: Iterable[str]) -> str:
        """Write `lines` to a scratch file of this thread's own, and return its name."""
        name = f"{threading.get_ident()}-{name}"
        (self.scratch / name).write_text("".join(f"{line}\n" for line in lines), "utf-8")
        return name


def all_that_fit(
    items: Sequence[_Item], attempt: Callable[[list[_Item]], dict[str, Found]]
) -> tuple[dict[str, Found], list[tuple[_Item, Unmet]]]:
    """The result for as many items as can be had together, the earlier first, and why each of the rest cannot."""
    accepted: list[_Item] = []
    solution: dict[str, Found] = {}
    refused = []
    waiting = [list(items)] if items else []
    while waiting:
        part = waiting.pop()
        try:
            solution = attempt(accepted + part)
            accepted += part
        except Unmet as error:
            if len(part) == 1:
                refused.append((part[0], error))
            else:
                waiting += [part[len(part) // 2 :], part[: len(part) // 2]]
    return solution, refused


def _failure(said: str, status: int) -> BaseException:
    error = Unmet(said[max(said.find("error:"), 0) :])
    if status in (-signal.SIGINT, -signal.SIGTERM, 130):
        return KeyboardInterrupt()
    if status < 0:
        return UsageError(f"uv was killed by signal {-status}, as happens when memory runs out.")
    if _DISK_IS_FULL.search(said):
        return UsageError(
            f"a disk is full ({error.reason}). Free some space there, or set UV_CACHE_DIR to move uv's cache."
        )
    if _HAS_NO_DATES.search(said):
        return UsageError(
            "the package index gives no upload dates, which setup needs to find the versions that the authors had. "
            "Set UV_DEFAULT_INDEX to an index that gives them, such as https://pypi.org/simple."
        )
    if _UNREACHABLE.search(re.split(r"\[std(?:out|err)\]", said)[0]) and not re.search(r"git\+|Git operation", said):
        return UsageError(f"the package index cannot be reached ({error.reason}). Check the network, and try again.")
    return error if status == 1 or "Failed to" in said else UsageError(f"uv failed: {error.reason}.")


def _found(package: dict[str, Any]) -> Found:
    files = [*package.get("wheels", ()), package.get("sdist", {})]
    days = [file["upload-time"].date() for file in files if "upload-time" in file]
    first, last = min(days, default=None), max(days, default=None)
    is_pure = any("-none-any.whl" in file.get("url", file.get("path", "")) for file in files)
    return Found(Version(package["version"]), first, last, "wheels" in package, is_pure)


def _end_of(day: date) -> str:
    return f"{day}T23:59:59Z"
