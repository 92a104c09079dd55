"""From an import to the project's own file, whether or not that file is being checked."""

from __future__ import annotations

import os
import sys
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from compat.io.parsing import Unreadable
from compat.tools.analysis.outline import Imported
from compat.tools.analysis.sources import Source, read_source

# A script's folder is not searched for these: `lightning.py` beside a model is a common name, and no stand-in.
_LIBRARIES = frozenset({"pytorch_lightning", "torch", "numpy", "yaml", "PIL", "test_tube"})


class Modules:
    def __init__(self, sources: Sequence[Source]) -> None:
        self._sources: dict[Path, Source | None] = {Path(os.path.abspath(each.path)): each for each in sources}
        self._by_name: dict[str, list[Path]] = defaultdict(list)
        self._folders: set[Path] = set()
        for path in self._sources:
            if path.suffix == ".py":
                self._by_name[path.stem].append(path.with_suffix(""))
                for folder in path.parents:
                    if folder in self._folders:
                        break
                    self._folders.add(folder)
                    self._by_name[folder.name].append(folder)
        self.exists, self._top, self._roots_of = cache(self._exists), cache(self._find_top), cache(self._find_roots)

    def start_of(self, imported: Imported, importer: Source) -> tuple[Path, list[str]] | None:
        """The module, as a path without a suffix, with which `imported` begins, and the names that follow it."""
        folder = Path(os.path.abspath(importer.path)).parent
        parts = imported.dotted.split(".") if imported.dotted else []
        if imported.level:
            return [folder, *folder.parents][min(imported.level - 1, len(folder.parents))], parts
        if parts[0] in _LIBRARIES or parts[0] in sys.stdlib_module_names or parts[:2] == ["lightning", "pytorch"]:
            return None
        top = self._top(folder, parts[0])
        return None if top is None or self.source_of(top) is importer else (top, parts[1:])

    def _exists(self, module: Path) -> bool:
        return self._has_file(module) or module in self._folders or os.path.isdir(module)

    def source_of(self, module: Path) -> Source | None:
        for path in _files(module):
            if path not in self._sources:
                try:  # a symbolic link may lead to a file that is known under another path
                    self._sources[path] = self._sources.get(Path(os.path.realpath(path))) or read_source(path)
                except Unreadable:
                    self._sources[path] = None
            if self._sources[path] is not None:
                return self._sources[path]
        return None

    def _has_file(self, module: Path) -> bool:
        return any(self._sources.get(path) or os.path.isfile(path) for path in _files(module))

    def _find_top(self, folder: Path, name: str) -> Path | None:
        """The nearest on the way up. Scripts also extend `sys.path`, so failing that, the only one of its name."""
        candidates = [root / name for root in self._roots_of(folder)]
        if found := next(filter(self._has_file, candidates), None):
            return found
        if name == "lightning":  # a mere folder does not hide an installed package
            return None
        elsewhere = [path for path in self._by_name.get(name, ()) if self._has_file(path)]
        return next(filter(self.exists, candidates), elsewhere[0] if len(elsewhere) == 1 else None)

    def _find_roots(self, folder: Path) -> list[Path]:
        line = [folder, *folder.parents]
        end = next((place for place, each in enumerate(line) if os.path.exists(each / ".git")), len(line) - 2)
        roots = [root for each in line[: end + 1] for root in (each, each / "src") if self.exists(root)]
        # A package's own folder is on `sys.path` only when a script in it is run.
        return sorted(roots, key=lambda root: os.path.isfile(root / "__init__.py"))


def _files(module: Path) -> tuple[Path, Path]:
    return module / "__init__.py", Path(f"{module}.py")
