"""Reading the files that the paths on a command line stand for, and telling what code was passed over."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from compat.io.paths import shown
from compat.own_files import Foreign, OwnFiles, Patterns
from compat.tools.analysis import Source
from compat.tools.analysis.sources import YAML_SUFFIXES, Problem, read_sources
from compat.tools.progress import progress
from compat.tools.settings import Settings

_CODE_SUFFIXES = (".py", ".ipynb")

_SEARCHED_FOLDERS = 200  # of one that is passed over, to see whether it holds any code
_PATHS_SHOWN = 5  # for one reason


class Found(NamedTuple):
    sources: list[Source]  # each once, in a stable order
    problems: list[Problem]
    passed_over: list[str]  # sentences for the user


def discover(paths: Sequence[Path], settings: Settings) -> Found:
    """A path that is named counts, whatever it is. Below a folder, only the project's own files do."""
    walk = _Walk(settings)
    files: dict[str, Path] = {}
    for path in paths:
        if not os.path.lexists(path):
            walk.problems.append(Problem(path, "there is no such file or folder"))
        elif not walk.excludes(path, os.path.isdir(path)):
            for file in walk.files_in(path) if os.path.isdir(path) else [path]:
                files.setdefault(os.path.realpath(file), file)
    named = [Path(os.path.realpath(path)) for path in paths]
    by_reason: dict[Foreign, list[str]] = {}
    for path, reason in walk.foreign.items():
        real = Path(os.path.realpath(path))
        if not any(each.is_relative_to(real) for each in named) and str(real) not in files and _is_code(path):
            by_reason.setdefault(reason, []).append(shown(path))
    sources, unread = read_sources(progress(list(files.values()), "Reading"))
    return Found(sources, walk.problems + unread, [_sentence(*each) for each in by_reason.items()])


class _Walk:
    def __init__(self, settings: Settings) -> None:
        self.problems: list[Problem] = []
        self.foreign: dict[Path, Foreign] = {}
        self._excluded = Patterns(settings.folder, settings.exclude) if settings.exclude else None

    def excludes(self, path: Path, is_folder: bool) -> bool:
        return bool(self._excluded and self._excluded.verdict(path, is_folder))

    def files_in(self, top: Path) -> Iterator[Path]:
        own, waiting = OwnFiles(top), [top]
        while waiting:
            folder, inner = waiting.pop(), []
            for entry in self._entries(folder):
                is_folder = os.path.isdir(entry) if entry.is_symlink() else entry.is_dir()
                if not (is_folder or entry.name.endswith(_CODE_SUFFIXES + YAML_SUFFIXES)):
                    continue
                path = folder / entry.name
                if self.excludes(path, is_folder):
                    continue
                if reason := own.why_foreign(path):
                    if reason is not Foreign.HIDDEN:
                        self.foreign[path] = reason
                elif not is_folder:
                    yield path
                elif not entry.is_symlink():  # a link to an own folder would only find its files again
                    inner.append(path)
            waiting += reversed(inner)

    def _entries(self, folder: Path) -> list[os.DirEntry[str]]:
        try:
            with os.scandir(folder) as listing:
                return sorted(listing, key=lambda entry: entry.name)
        except OSError as error:
            self.problems.append(Problem(folder, f"it cannot be listed: {error.strerror}"))
            return []


def _is_code(path: Path) -> bool:
    """Whether it is code or holds some. Data and logs are passed over without a word."""
    names = (name for _, _, names in islice(os.walk(path), _SEARCHED_FOLDERS) for name in names)
    return path.name.endswith(_CODE_SUFFIXES) or any(name.endswith(_CODE_SUFFIXES) for name in names)


def _sentence(reason: Foreign, paths: list[str]) -> str:
    more = f" and {len(paths) - _PATHS_SHOWN} more" * (len(paths) > _PATHS_SHOWN)
    return f"Passed over as {reason.value}: {', '.join(paths[:_PATHS_SHOWN])}{more}. Name a path to include it."
