"""Where the helpers go: once into a module that their users can import, or else into the one file that needs them."""

from __future__ import annotations

import ast
import sys
import textwrap
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path

from compat.tools.analysis import Project, Source
from compat.tools.editing.editor import Editor
from compat.tools.editing.helpers import Helper, definitions_in
from compat.tools.editing.import_paths import DOCSTRING, HELPER_MODULE, ImportPaths
from compat.tools.editing.parts import BadFile, with_texts
from compat.tools.emit.imports import from_import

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
    modules: dict[Path, list[Helper]] = defaultdict(list)  # by folder
    for path, named in wanted.items():
        if path.stem == HELPER_MODULE:
            for helper in named.values():
                if any(f"{HELPER_MODULE}.{helper.name}" in source.text for source in project.sources):
                    modules[path.parent].append(helper)
    if not (users or modules):
        return project, []
    edit, paths = Editor(project, writable), ImportPaths(project, writable)
    ways = _ways_to_import(paths, users, list(modules))
    for source, helpers in users.items():
        use = _first_use(source, helpers)
        assert use is not None
        if source in ways:
            folder, module = ways[source]
            modules[folder] += helpers
            edit.add_import(_import_of(module, sorted(each.name for each in helpers)), use)
        else:
            _define_in_place(edit, source, helpers, use)
    changed, created = edit.finish(), []
    for folder, helpers in modules.items():
        if old := paths.module_in(folder):
            changed[old] = with_texts(old, {None: _extended(old, helpers)})
        else:
            text = "\n\n".join(filter(None, [DOCSTRING, _import_block(_imports(helpers).values())]))
            text = "\n\n\n".join([text, *_definitions(helpers).values()])
            created.append(Source(folder / f"{HELPER_MODULE}.py", f"{text}\n".encode()))
    return project.with_files(changed), created


def _import_of(module: str, names: Sequence[str]) -> str:
    if module:
        return from_import(module, names)
    relative, plain = (textwrap.indent(from_import(each + HELPER_MODULE, names), "    ") for each in (".", ""))
    return f"\ntry:\n{relative}\nexcept ImportError:  # this file is run as a script\n{plain}"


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
    bound, known = module.scopes[0].bindings, definitions_in(module)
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
    paths: ImportPaths, users: Mapping[Source, Sequence[Helper]], taken: Collection[Path]
) -> dict[Source, tuple[Path, str]]:
    """For the users that get a module: its folder, and the name under which they import it.

    The name is empty for a module beside a file of which nothing shows whether it is run or imported.
    """
    choices = {user: paths.choices(user) or paths.own_folder(user) for user in users}
    ways: dict[Source, tuple[Path, str]] = {}
    while folder := paths.best(choices, taken):
        served = {user: choices.pop(user)[folder] for user in list(choices) if folder in choices[user]}
        user = next(iter(served))
        is_short = "\n".join(_definitions(users[user]).values()).count("\n") < _MOST_LINES_IN_PLACE
        is_shared = len(served) > 1 or folder in taken or paths.module_in(folder)
        if is_shared or not (is_short or user.is_notebook) or _clash(user, users[user]):
            ways |= {user: (folder, name) for user, name in served.items()}
    return ways
