"""Where a file of the project lies in the scratch copy, and keeping a script's imports inside that copy."""

from __future__ import annotations

import os
import re
import sys
from functools import cache
from importlib.machinery import SourceFileLoader
from types import ModuleType
from typing import Any

from ...drift.patching import Changes

ONLY_THE_WAY = ".only-the-way-to-the-project"  # marks such a folder of the copy

_ABSOLUTE_PATH = re.compile(r"""(?<![^\s=,:'"\[])(?:[A-Za-z]:\\|/(?!/))[^\s,:'"\]]*""")


class Mirror:
    """The copy of /home/me/project is TREE/home/me/project. What is not worth copying is a link there."""

    def __init__(self, tree: str) -> None:
        self.tree = os.path.realpath(tree)
        self.original_of = cache(self._original_of)

    def place_of(self, path: str | os.PathLike[str]) -> str:
        return os.path.normpath(os.path.join(self.tree, os.path.splitdrive(os.path.realpath(path))[1].lstrip(os.sep)))

    def copy_of(self, path: str) -> str:
        """`path` itself, unless the copy holds that file or folder, or the folder in which it is to be made."""
        if self.original_of(path) or os.path.dirname(real := os.path.realpath(path)) == real:
            return path
        place = known = self.place_of(real)
        while not os.path.lexists(real):
            real, known = os.path.dirname(real), os.path.dirname(known)
            if os.path.dirname(real) == real:  # no part of it exists, so it may be no path at all
                return path
        is_copied = os.path.exists(known) and os.path.realpath(known) == known and self._is_filled(known)
        return place + os.sep * path.endswith(os.sep) if is_copied else path

    def with_copies(self, text: str) -> str:
        """An argument or a variable, in which each absolute path into the project leads into the copy."""
        if os.path.isabs(text) and os.path.lexists(text):
            return self.copy_of(text)
        return _ABSOLUTE_PATH.sub(lambda found: self.copy_of(found[0]), text)

    def _is_filled(self, place: str) -> bool:
        """The folders far above the project hold only the way down to it."""
        return not os.path.exists(os.path.join(place, ONLY_THE_WAY))

    def _original_of(self, filename: str) -> str | None:
        if filename.startswith("<") or not (real := os.path.realpath(filename)).startswith(self.tree + os.sep):
            return None
        return os.path.splitdrive(os.getcwd())[0] + real.removeprefix(self.tree)

    def keep_imports_inside(self, changes: Changes) -> None:
        """An editable install, and a path that a script appends, lead to the user's own files."""

        def finder_for(entry: str) -> Any:
            if not os.path.isdir(entry) or (copy := self.copy_of(entry)) == entry:
                raise ImportError(entry)  # which leaves it to the next hook
            return for_folders(copy)

        def execute(original: Any, loader: SourceFileLoader, module: ModuleType) -> None:
            if "site-packages" not in loader.path and (copy := self.copy_of(loader.path)) != loader.path:
                loader.path = module.__file__ = copy
            original(loader, module)

        for_folders = next(hook for hook in sys.path_hooks if "FileFinder" in getattr(hook, "__qualname__", ""))
        sys.path_hooks.insert(0, finder_for)
        changes.on_undo(lambda: sys.path_hooks.remove(finder_for))
        sys.path_importer_cache.clear()
        changes.intercept(SourceFileLoader, "exec_module", execute)
