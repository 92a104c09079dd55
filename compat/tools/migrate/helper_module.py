"""Where the helpers go: once into a module that their users can import, or else into the one file that needs them."""

from __future__ import annotations

import ast
import os
import sys
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from compat.tools.analysis import Project, Source
from compat.tools.analysis.imports import Modules
from compat.tools.analysis.outline import Imported
from compat.tools.editing.editor import HELPER_MODULE, Editor
from compat.tools.editing.helpers import Helper, definitions_in
from compat.tools.editing.parts import BadFile, with_texts

_DOCSTRING = '"""What this project relied on in its old versions of Lightning and torch, for today\'s."""'
_MOST_LINES_IN_PLACE = 20  # of the helpers that only one file uses


def with_helpers(
    project: Project, wanted: Mapping[Path, Mapping[str, Helper]], writable: Collection[Path]
) -> tuple[Project, list[Source]]:
    """The project in which each file has the helpers that it calls, and the new files."""
    users = {
        source: helpers
        for source in project.sources
        if (helpers := [each for each in wanted.get(source.path, {}).values() if _first_use(source, [each])])
    }
    if not users:
        return project, []
    edit, ways = Editor(project, writable), _ways_to_import(project, users, writable)
    modules: dict[Path, list[Helper]] = defaultdict(list)
    for source, helpers in users.items():
        use = _first_use(source, helpers)
        assert use is not None
        if source in ways:
            folder, module = ways[source]
            modules[folder / f"{HELPER_MODULE}.py"] += helpers
            edit.add_import(f"from {module} import {', '.join(sorted(each.name for each in helpers))}", use)
        else:
            _define_in_place(edit, source, helpers, use)
    changed, created = edit.finish(), []
    existing = {_absolute(source.path): source for source in project.sources}
    for path, helpers in modules.items():
        if old := existing.get(path):
            changed[old] = with_texts(old, {None: _extended(old, helpers)})
        else:
            text = "\n\n".join(filter(None, [_DOCSTRING, _import_block(_imports(helpers).values())]))
            created.append(Source(path, "\n\n\n".join([text, *_definitions(helpers).values()]).encode() + b"\n"))
    return project.with_files(changed), created


def _first_use(source: Source, helpers: Iterable[Helper]) -> ast.Name | None:
    names = {each.name for each in helpers}.difference(source.scopes[0].bindings)
    uses = (node for scope in source.scopes for node in scope.nodes(ast.Name) if node.id in names)
    return min(uses, key=lambda node: node.lineno, default=None)


def _imports(helpers: Iterable[Helper]) -> dict[str, str]:
    return {name: code for helper in helpers for name, code in helper.imports.items()}


def _definitions(helpers: Iterable[Helper]) -> dict[str, str]:
    return {name: code for helper in helpers for name, code in helper.definitions.items()}


def _import_block(imports: Iterable[str]) -> str:
    """The standard library comes first, and the names of one module share a line."""
    names: dict[str, list[str]] = defaultdict(list)
    for code in sorted(imports, key=lambda code: (code.startswith("from "), code)):
        start, _, name = code.partition(" import ")
        names[start] += [name] * bool(name)
    lines = [f"{start} import {', '.join(some)}" if some else start for start, some in names.items()]
    standard = [line for line in lines if line.split()[1].partition(".")[0] in sys.stdlib_module_names]
    return "\n\n".join("\n".join(group) for group in (standard, [x for x in lines if x not in standard]) if group)


def _extended(module: Source, helpers: Sequence[Helper]) -> str:
    """An earlier migration wrote this module."""
    bound, known = module.scopes[0].bindings, definitions_in(module.text)
    imports = [code for name, code in _imports(helpers).items() if name not in bound]
    first = next((each for each in module.tree.body if not isinstance(each, ast.Expr)), None)
    place = first.lineno - 1 if isinstance(first, ast.Import | ast.ImportFrom) else 1
    text = "\n".join([*module.lines[:place], *imports, *module.lines[place:]]).rstrip("\n")
    return "\n\n\n".join([text, *(code for name, code in _definitions(helpers).items() if name not in known)]) + "\n"


def _define_in_place(edit: Editor, source: Source, helpers: Sequence[Helper], use: ast.Name) -> None:
    if name := _clash(source, helpers):
        raise BadFile(source, f"its new code has to import `{name}`, but that name is taken. Rename yours")
    top = next(each for each in reversed(source.tree.body) if each.lineno <= use.lineno or each is source.tree.body[0])
    above = source.tree.body[: source.tree.body.index(top)]
    imported = {alias.asname or alias.name for each in above for alias in getattr(each, "names", ())}
    for name, code in _imports(helpers).items():
        if name not in imported:
            edit.add_import(code, use)
    if new := [code for name, code in _definitions(helpers).items() if name not in source.scopes[0].bindings]:
        edit.define_above(top, "\n\n\n".join(new))


def _clash(source: Source, helpers: Iterable[Helper]) -> str | None:
    """A name that the helpers import, and that means something else in `source`."""
    for name, code in _imports(helpers).items():
        meant = Source(source.path.with_suffix(".py"), code.encode()).scopes[0].bindings[name][0]
        if any(each != meant for each in source.scopes[0].bindings.get(name, ())):
            return name
    return None


def _ways_to_import(
    project: Project, users: Mapping[Source, Sequence[Helper]], writable: Collection[Path]
) -> dict[Source, tuple[Path, str]]:
    """For the users that get a module: its folder, and the name under which they import it."""
    top = Path(os.path.commonpath([_absolute(path).parent for path in writable]))
    sources = {_absolute(source.path): source for source in project.sources}

    def is_free(folder: Path) -> bool:
        path = folder / f"{HELPER_MODULE}.py"
        is_ours = path in sources and sources[path].path in writable and sources[path].text.startswith(_DOCSTRING)
        return folder.is_relative_to(top) and (is_ours or not (path in sources or os.path.lexists(path)))

    modules = Modules(project.sources)
    packages = [
        (source, *start)
        for source in project.sources
        for each in _top_imports(source)
        if not each.level and (start := modules.start_of(each, source))
    ]
    choices = {
        user: {folder: name for folder, name in _reachable(user, top, packages, modules) if is_free(folder)}
        for user in users
    }
    ways: dict[Source, tuple[Path, str]] = {}
    while counts := Counter(folder for user, folders in choices.items() if user not in ways for folder in folders):
        # Inside a package, the module is installed with it.
        best = max(counts, key=lambda folder: (counts[folder], _holds_a_user(folder, top, users), -len(folder.parts)))
        served = [user for user, folders in choices.items() if best in folders and user not in ways]
        helpers = users[served[0]]
        is_short = "\n".join(_definitions(helpers).values()).count("\n") < _MOST_LINES_IN_PLACE
        is_alone = len(served) == 1 and best / f"{HELPER_MODULE}.py" not in sources
        if is_alone and (is_short or len(writable) == 1) and not _clash(served[0], helpers):
            choices[served[0]] = {}
        else:
            ways |= {user: (best, choices[user][best]) for user in served}
    return ways


def _holds_a_user(folder: Path, top: Path, users: Iterable[Source]) -> bool:
    return folder != top and any(_absolute(user.path).is_relative_to(folder) for user in users)


def _reachable(
    user: Source, top: Path, packages: Sequence[tuple[Source, Path, list[str]]], modules: Modules
) -> Iterator[tuple[Path, str]]:
    """The folders from which `user` can import, as the imports that work today show. A later name is the better."""
    path = _absolute(user.path)
    if path.parent == top and not os.path.exists(top / "__init__.py"):
        yield top, HELPER_MODULE
    is_script = "__main__" in user.text
    for importer, package, parts in packages:
        named = (modules.source_of(package.joinpath(*parts[:length])) for length in range(len(parts) + 1))
        if importer is user or (not is_script and path.is_relative_to(package.parent) and user in named):
            if not os.path.exists(package / "__init__.py") or not path.is_relative_to(package) or _is_uninstalled(top):
                yield package.parent, HELPER_MODULE
            is_folder = os.path.isdir(package) and not os.path.isfile(f"{package}.py")
            if is_folder and (importer is user or path.is_relative_to(package)):
                yield package, f"{package.name}.{HELPER_MODULE}"
    for level in range(1, max((each.level for each in _top_imports(user)), default=0) + 1):
        yield path.parents[level - 1], "." * level + HELPER_MODULE


def _is_uninstalled(top: Path) -> bool:
    """A package that is built and installed would leave a module beside it behind."""
    return not any(os.path.exists(top / name) for name in ("setup.py", "pyproject.toml"))


def _top_imports(source: Source) -> list[Imported]:
    """Those that run whenever the file does."""
    found = []
    for node in source.tree.body:
        if isinstance(node, ast.Import):
            found += [Imported(alias.name) for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            found += [Imported(f"{node.module or ''}.{alias.name}".lstrip("."), node.level) for alias in node.names]
    return found


def _absolute(path: Path) -> Path:
    return Path(os.path.abspath(path))
