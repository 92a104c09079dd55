"""Which files the paths on a command line stand for."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from compat.tools.settings import Settings
from compat.tools.sources import Problem

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

CODE_SUFFIXES = (".py", ".ipynb")

# Other people's code, and what earlier runs wrote.
_NEVER = frozenset({"site-packages", "dist-packages", "node_modules", "__pycache__", "lightning_logs", "mlruns"})
_ENVIRONMENT_MARKS = frozenset({"pyvenv.cfg", "conda-meta"})

_Patterns = tuple[tuple[Path, "GitIgnoreSpec"], ...]  # each with the folder that it starts from, outermost first


def discover(
    paths: Sequence[Path], settings: Settings, suffixes: tuple[str, ...] = CODE_SUFFIXES
) -> tuple[list[Path], list[Problem]]:
    """Each file once, in a stable order. A path that is named counts even if .gitignore lists it."""
    excluded: _Patterns = ((settings.folder, _compiled(settings.exclude)),) if settings.exclude else ()
    files: dict[str, Path] = {}
    problems: list[Problem] = []
    for path in paths:
        if not os.path.lexists(path):
            problems.append(Problem(path, "there is no such file or folder"))
        elif not _matches(excluded, path, os.path.isdir(path)):
            for file in _walk(path, suffixes, excluded, problems) if os.path.isdir(path) else [path]:
                files.setdefault(os.path.realpath(file), file)
    return list(files.values()), problems


def _walk(top: Path, suffixes: tuple[str, ...], excluded: _Patterns, problems: list[Problem]) -> Iterator[Path]:
    waiting = [(top, _inherited(top))]
    while waiting:
        folder, ignored = waiting.pop()
        try:
            with os.scandir(folder) as listing:
                entries = {entry.name: entry for entry in listing}
        except OSError as error:
            problems.append(Problem(folder, f"it cannot be listed: {error.strerror}"))
            continue
        if folder != top and _is_foreign(folder, entries.keys()):
            continue
        if ".gitignore" in entries:
            ignored += _gitignore(folder)
        inner = []
        for name, entry in sorted(entries.items()):
            is_folder = entry.is_dir(follow_symlinks=False)
            if name.startswith(".") or (name in _NEVER if is_folder else not name.endswith(suffixes)):
                continue
            path = folder / name
            if _matches(excluded, path, is_folder) or _matches(ignored, path, is_folder):
                continue
            if is_folder:
                inner.append((path, ignored))
            else:
                yield path
        waiting += reversed(inner)


def _is_foreign(folder: Path, names: Iterable[str]) -> bool:
    held = set(names)
    is_copy_of_lightning = folder.name == "pytorch_lightning" and {"__init__.py", "callbacks"} <= held
    is_wandb_output = folder.name == "wandb" and not any(name.endswith(".py") for name in held)
    return is_copy_of_lightning or is_wandb_output or not held.isdisjoint(_ENVIRONMENT_MARKS)


def _inherited(top: Path) -> _Patterns:
    """The .gitignore files above `top`, up to its repository's root, or without one up to the current folder."""
    top = Path(os.path.abspath(top))
    line = [top, *top.parents]
    root = next((folder for folder in line if os.path.exists(folder / ".git")), Path.cwd())
    above = line[1 : line.index(root) + 1] if root in line else []
    patterns = tuple(pattern for folder in reversed(above) for pattern in _gitignore(folder))
    return () if _matches(patterns, top, True) else patterns


def _gitignore(folder: Path) -> _Patterns:
    path = folder / ".gitignore"
    try:
        data = path.read_bytes() if os.path.isfile(path) else b""
    except OSError:  # git, too, goes on without it
        return ()
    text = data.decode("utf-16" if data.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig", "replace")
    return ((Path(os.path.abspath(folder)), _compiled(text.splitlines())),) if text else ()


def _compiled(lines: Sequence[str]) -> GitIgnoreSpec:
    from pathspec import GitIgnoreSpec

    def is_valid(line: str) -> bool:
        try:
            GitIgnoreSpec.from_lines([line])
        except Exception:  # pathspec's own errors differ between its versions, and `re` adds more
            return False
        return True

    try:
        return GitIgnoreSpec.from_lines(lines)
    except Exception:
        return GitIgnoreSpec.from_lines(list(filter(is_valid, lines)))  # as git does


def _matches(patterns: _Patterns, path: Path, is_folder: bool) -> bool:
    if not patterns:
        return False
    absolute = Path(os.path.abspath(path))
    for folder, spec in reversed(patterns):
        if absolute != folder and absolute.is_relative_to(folder):
            verdict = spec.check_file(absolute.relative_to(folder).as_posix() + "/" * is_folder).include
            if verdict is not None:
                return verdict
    return False
