"""Where a module of helpers can lie so that a file finds it, as the project's own imports show."""

from __future__ import annotations

import ast
import os
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

from compat.tools.analysis import Project, Source
from compat.tools.analysis.imports import Modules
from compat.tools.analysis.outline import Imported

HELPER_MODULE = "lightning_helpers"
DOCSTRING = '"""What this project relied on in its old versions of Lightning and torch, written for today\'s."""'
# A file with such a call may look up a class that a configuration names.
_BUILDS = re.compile(r"\b(?:instantiate|import_module|locate|fit|\w*CLI)\(|\bLightningCLI\b")


class ImportPaths:
    def __init__(self, project: Project, writable: Collection[Path]) -> None:
        self._project, self._writable = project, writable
        self._top = Path(os.path.commonpath([absolute(path).parent for path in writable]))
        self._is_installed = any(os.path.exists(self._top / name) for name in ("setup.py", "pyproject.toml"))
        self._sources = {absolute(source.path): source for source in project.sources}
        modules = Modules(project.sources)
        # For each file, the top-level modules and packages that can be imported whenever it runs.
        self._packages: dict[Source, dict[Path, None]] = {source: {} for source in project.sources}
        importers = []
        for source in project.sources:
            for each in _top_imports(source):
                if start := modules.start_of(each, source):
                    self._packages[source] |= {} if each.level else {start[0]: None}
                    named = (modules.source_of(start[0].joinpath(*start[1][:n])) for n in range(len(start[1]) + 1))
                    importers += [(source, other) for other in named if other and other in self._packages]
        own_imports = {source: dict(packages) for source, packages in self._packages.items()}
        is_growing = True
        while is_growing:  # a file can import the package through which it was imported, unless it also runs alone
            is_growing = False
            for importer, imported in importers:
                path, known = absolute(imported.path), self._packages[imported]
                own = [x for x in self._packages[importer] if path.with_suffix("").is_relative_to(x) and x not in known]
                if own and "__main__" not in imported.text:
                    known |= dict.fromkeys(own)
                    is_growing = True
        for source, packages in self._packages.items():
            if len({each.parent for each in packages}) > 1:  # it runs with several search paths, and each must do
                self._packages[source] = own_imports[source]

    def module_in(self, folder: Path) -> Source | None:
        return self._sources.get(folder / f"{HELPER_MODULE}.py")

    def choices(self, user: Source) -> dict[Path, str]:
        """The folders, each with the name under which `user` would import the module."""
        return {folder: name for folder, name in self._reachable(user) if self._is_free(folder)}

    def own_folder(self, user: Source) -> dict[Path, str]:
        """As a choice without a name. A notebook's folder is its working folder."""
        folder = absolute(user.path).parent
        return {folder: HELPER_MODULE if user.is_notebook else ""} if self._is_free(folder) else {}

    def best(self, choices: Mapping[Source, Collection[Path]], taken: Collection[Path] = ()) -> Path | None:
        """The folder that serves the most. Inside a package, the module is installed with it."""
        counts = Counter(folder for folders in choices.values() for folder in folders)

        users = [path for path, source in self._sources.items() if source.imports_lightning or source in choices]

        def merit(folder: Path) -> tuple[object, ...]:
            is_package = folder != self._top and any(path.is_relative_to(folder) for path in users)
            return counts[folder], folder in taken or bool(self.module_in(folder)), is_package, -len(folder.parts)

        return max(counts, key=merit, default=None)

    def for_configurations(self) -> tuple[Path, str] | None:
        """The folder and the absolute name of a module that the project's configurations can name."""
        builders = [each for each in self._project.sources if each.tree.body and _BUILDS.search(each.text)]
        choices = {
            user: {folder: name for folder, name in self._reachable(user) if self._is_free(folder) and name[0] != "."}
            for user in builders
        }
        if (folder := self.best(choices)) is None:
            return None
        return (folder, next(names[folder] for names in choices.values() if folder in names))

    def _is_free(self, folder: Path) -> bool:
        if module := self.module_in(folder):
            return module.path in self._writable and module.text.startswith(DOCSTRING)
        return folder.is_relative_to(self._top) and not os.path.lexists(folder / f"{HELPER_MODULE}.py")

    def _reachable(self, user: Source) -> Iterator[tuple[Path, str]]:
        """Of two names for one folder, the later is the better."""
        path = absolute(user.path)
        if path.parent == self._top and not os.path.exists(self._top / "__init__.py"):
            yield self._top, HELPER_MODULE
        for package in self._packages[user]:
            is_packaged = self._is_installed and path.is_relative_to(package)
            if not is_packaged:  # or a module beside the package would be left behind
                yield package.parent, HELPER_MODULE
            if os.path.isdir(package) and not os.path.isfile(f"{package}.py"):
                yield (
                    Path(os.path.realpath(package)) if package.is_symlink() else package,
                    f"{package.name}.{HELPER_MODULE}",
                )
        for level in range(1, max((each.level for each in _top_imports(user)), default=0) + 1):
            yield path.parents[level - 1], "." * level + HELPER_MODULE


def _top_imports(source: Source) -> list[Imported]:
    """Those that run whenever the file does."""
    found = []
    for node in source.tree.body:
        if isinstance(node, ast.Import):
            found += [Imported(alias.name) for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            found += [Imported(f"{node.module or ''}.{alias.name}".lstrip("."), node.level) for alias in node.names]
    return found


def absolute(path: Path) -> Path:
    return Path(os.path.abspath(path))
