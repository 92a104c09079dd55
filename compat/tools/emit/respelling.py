"""Putting successors in the place of names from other packages, wherever a project imports or spells them out."""

from __future__ import annotations

import ast
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import NamedTuple

from compat.diagnostics import Rule
from compat.tools.analysis import OLD_PACKAGE, Project, Scope, Source, scope_of
from compat.tools.analysis.outline import Imported
from compat.tools.analysis.syntax import CannotRewrite, text_of, texts_in
from compat.tools.analysis.uses import attribute_for, missing_names, uses_by_scope
from compat.tools.editing.job import Job
from compat.tools.emit.spelling import local_name, spelling

_Import = ast.Import | ast.ImportFrom


class Reference(NamedTuple):
    """`node` stands for `dotted`. It has no parent where an import binds it, or a configuration names it."""

    dotted: str
    node: ast.expr
    parent: ast.AST | None = None

    @property
    def call(self) -> ast.Call | None:
        return self.parent if isinstance(self.parent, ast.Call) and self.parent.func is self.node else None


@dataclass(frozen=True)
class Successor:
    """`name` of `module`, or of the text `helper`. With neither, it is an expression."""

    name: str
    module: str = ""
    helper: str = ""
    then: str = ""  # what follows the name, such as a call
    arguments: Mapping[ast.expr, Sequence[str]] = field(default_factory=dict)  # the changes to the call
    added: Sequence[str] = ()
    replaces: ast.expr | None = None  # a greater expression than the reference
    keeps_its_name: bool = False  # something goes by the name of this class


def moved(dotted: str) -> Successor:
    module, _, name = dotted.rpartition(".")
    return Successor(name, module)


def named(dotted: str) -> Reference:
    """For a name that no expression spells."""
    return Reference(dotted, ast.Constant(dotted))


Test = Callable[[str], object]
Chooser = Callable[[Reference], Successor | None]


def respell(job: Job, rule: Rule, concerns: Test, choose: Chooser, *, is_gone: Test | None = None) -> None:
    """`concerns` tells the names to ask about, and the modules that are gone. An import goes once nothing uses it.

    `choose` returns None for what stays, or raises `CannotRewrite`. It is asked about each part of a chain of
    attributes, the longest first. `is_gone` is needed only if some of the names are still there.
    """
    concerns = cache(concerns)
    chains: dict[Source, list[Reference]] = defaultdict(list)
    for scope, uses in uses_by_scope(job.project).items():
        for use in (each for each in uses if each.root):
            parts = use.dotted.split(".")
            names = (".".join(parts[:end]) for end in range(len(parts), use.root.count(".") + 1, -1))
            for name in filter(concerns, names):
                if node := attribute_for(use, name):
                    chains[scope.source].append(Reference(name, node, job.project.parent(node)))
    for source in job.project.sources:
        imports = [each for each in _imports(job.project, source) if concerns(each.dotted)]
        if imports or chains[source] or any(scope.starred for scope in source.scopes):
            staying = [each for each in imports if is_gone and not is_gone(each.dotted)]
            _File(job, rule, source, concerns, choose).rewrite(chains[source], imports, staying)


class _Binding(NamedTuple):
    dotted: str
    statement: _Import
    alias: ast.alias


def _imports(project: Project, source: Source) -> Iterator[_Binding]:
    """Also what comes from outside through another file of the project."""
    for whole in project.nodes(ast.Import, source):
        outside = (alias for alias in whole.names if project.index.is_outside(Imported(alias.name), source))
        yield from (_Binding(alias.name, whole, alias) for alias in outside)
    for statement in project.nodes(ast.ImportFrom, source):
        for alias in statement.names:
            written = f"{statement.module or ''}.{alias.name}".removesuffix(".*").lstrip(".")
            if isinstance(meant := project.index.imported(Imported(written, statement.level), source), str):
                yield _Binding(meant, statement, alias)


def _root(node: ast.expr) -> ast.expr:
    return _root(node.value) if isinstance(node, ast.Attribute) else node


class _File:
    def __init__(
        self, job: Job, rule: Rule, source: Source, concerns: Callable[[str], object], choose: Chooser
    ) -> None:
        self._job, self._project, self._rule, self._source = job, job.project, rule, source
        self._concerns, self._choose = concerns, choose
        self._uses: dict[str, list[ast.Name]] = defaultdict(list)
        for name in job.project.nodes(ast.Name, source):
            if isinstance(name.ctx, ast.Load):
                self._uses[name.id].append(name)
        exports = source.scopes[0].bindings.get("__all__", ())
        self._exported = {text for each in exports if isinstance(each, ast.expr) for text in texts_in(each)}
        self._gone: set[ast.expr] = set()  # the names with which the replaced references began
        self._needed: set[str] = set()  # the names with which their successors begin
        self._statements: dict[_Import, dict[ast.alias, list[str]]] = defaultdict(dict)

    def rewrite(self, chains: Sequence[Reference], imports: Sequence[_Binding], staying: Sequence[_Binding]) -> None:
        """`staying` are the imports that today's package still serves."""
        names = {each: local_name(each.alias) for each in imports}
        self._exported |= {name for name in names.values() if self._is_read_as_an_attribute(name)}
        self._exported |= {
            names[each] for each in staying if not (self._uses[names[each]] and self._is_private(names[each]))
        }
        chosen = self._chosen([*chains, *self._names(imports)])
        self._gone = {_root(reference.node) for reference in chosen}
        frees = {local_name(each.alias) for each in imports if self._is_freed(each)}
        for reference, new in chosen.items():
            self._gone.discard(root := _root(reference.node))
            with self._job.attempt(self._rule, reference.node):
                code = self._replace(reference, new, frees, imports)
                self._needed.update(re.findall(r"\w+(?=\.)", code + new.then))
                self._gone.add(root)
        for binding in _imports(self._project, self._source):
            if not self._job.is_ignored(self._rule, binding.statement):
                self._settle(binding, binding in imports, binding in staying)
        for statement, changes in self._statements.items():
            with self._job.attempt(self._rule, statement):
                self._rewrite_import(statement, changes)

    def _names(self, imports: Sequence[_Binding]) -> Iterator[Reference]:
        has_star = any(scope.starred for scope in self._source.scopes)
        for local in list(self._uses) if has_star else dict.fromkeys(local_name(each.alias) for each in imports):
            for name in self._uses[local]:
                if self._has_one_meaning(local, scope_of(name)) and self._concerns(self._project.dotted(name)):
                    yield Reference(self._project.dotted(name), name, self._project.parent(name))

    def _has_one_meaning(self, name: str, scope: Scope) -> bool:
        holder = scope.holder_of(name)
        bindings = holder.bindings[name] if holder else []
        return len(set(bindings)) <= 1 and all(isinstance(each, Imported) for each in bindings)

    def _chosen(self, references: Sequence[Reference]) -> dict[Reference, Successor]:
        chosen, settled = {}, set()
        for reference in references:
            if (root := _root(reference.node)) in settled or self._job.is_ignored(self._rule, reference.node):
                continue
            try:
                if new := self._choose(reference):
                    chosen[reference] = new
                    settled.add(root)
            except CannotRewrite as error:
                self._job.todo(self._rule, error.node or reference.node, str(error))
                settled.add(root)
        return chosen

    def _own_uses(self, binding: _Binding) -> list[ast.Name]:
        name, scope = local_name(binding.alias), scope_of(binding.statement)
        return [use for use in self._uses[name] if scope_of(use).holder_of(name) is scope]

    def _is_freed(self, binding: _Binding) -> bool:
        name = local_name(binding.alias)
        is_alone = all(self._has_one_meaning(name, each) for each in self._source.scopes if name in each.bindings)
        return is_alone and name not in self._exported and self._gone.issuperset(self._uses[name])

    def _replace(self, reference: Reference, new: Successor, frees: set[str], imports: Sequence[_Binding]) -> str:
        edit, node = self._job.edit, reference.node
        own = [each for each in imports if isinstance(node, ast.Name) and node in self._own_uses(each)]
        if new.helper:
            code = self._helper(new, node, frees)
        elif not new.module:
            if new.name.isidentifier() and scope_of(node).holder_of(new.name):
                new = Successor(new.name, "builtins")
            code = spelling(self._job, f"{new.module}.{new.name}", node) if new.module else new.name
        elif own and local_name(own[0].alias) in frees and self._may_import(own[0], new):
            code = own[0].alias.asname or new.name
            lines = self._statements[own[0].statement].setdefault(own[0].alias, [])
            lines.append(f"from {new.module} import {new.name}{f' as {code}' * (code != new.name)}")
        else:
            code = spelling(self._job, f"{new.module}.{new.name}", node)
        if new.replaces or code + new.then != getattr(node, "id", ""):
            edit.replace(new.replaces or node, code + new.then)
        if reference.call:
            edit.arguments(reference.call, new.arguments, new.added)
        return code

    def _may_import(self, binding: _Binding, new: Successor) -> bool:
        """In the place of the old import."""
        is_taken = any(new.name in scope.bindings for scope in self._source.scopes)
        if binding.alias.asname:
            return not new.then and all(
                each.startswith(f"from {new.module} import {new.name}") for each in self._lines(binding)
            )
        return not is_taken or new.name == binding.alias.name

    def _lines(self, binding: _Binding) -> list[str]:
        return self._statements.get(binding.statement, {}).get(binding.alias, [])

    def _helper(self, new: Successor, user: ast.expr | ast.stmt, frees: set[str]) -> str:
        name, code = new.name, new.helper
        if name.islower() and name not in frees and any(name in scope.bindings for scope in self._source.scopes):
            name, code = f"old_{name}", re.sub(rf"^def {name}\(", f"def old_{name}(", code, flags=re.MULTILINE)
            code = re.sub(rf"(?<![\w.]){new.name}(?=[()])", name, code)
        spelled = self._job.edit.helper(name, code, user, frees=frees)
        if new.keeps_its_name and spelled != name:
            raise CannotRewrite(
                f"A MetricCollection logs this metric under its class name, `{name}`, but that name is taken in this "
                "file. Give the MetricCollection a dict of names and metrics"
            )
        return spelled

    def _settle(self, binding: _Binding, is_concerned: bool, is_staying: bool) -> None:
        """Drop an import that is no longer needed, or bind its name anew where its uses could not change."""
        name, uses, scope = local_name(binding.alias), self._own_uses(binding), scope_of(binding.statement)
        if name == "*":
            stars = (use for each in self._uses.values() for use in each if not scope_of(use).holder_of(use.id))
            needed = (use for use in stars if self._project.dotted(use).startswith(f"{binding.dotted}."))
            if is_concerned and binding.dotted.startswith(OLD_PACKAGE) and self._gone.issuperset(needed):
                self._statements[binding.statement][binding.alias] = []
        elif self._gone.issuperset(uses) and name not in self._exported | self._needed:
            if is_concerned or (uses and isinstance(binding.statement, ast.Import) and self._is_private(name)):
                self._statements[binding.statement].setdefault(binding.alias, [])
        elif is_concerned and not is_staying and (name in self._exported or not self._has_one_meaning(name, scope)):
            is_missing = any(use.node is binding.alias for use in missing_names(self._project, binding.dotted.__eq__))
            with self._job.attempt(self._rule, binding.statement):
                if is_missing and (new := self._choose(named(binding.dotted))):
                    self._statements[binding.statement][binding.alias] = [self._bound_anew(name, new, binding)]

    def _is_read_as_an_attribute(self, name: str) -> bool:
        """As in `utils.name`, in another file."""
        owners = (self._project.meaning(each.value) for each in self._project.attributes(name))
        return any(isinstance(each, Path) and each.name == self._module for each in owners)

    @property
    def _module(self) -> str:
        path = self._source.path
        return path.resolve().parent.name if path.stem == "__init__" else path.stem

    def _is_private(self, name: str) -> bool:
        """No other file may count on getting the name from this one, and no annotation in quotes needs it."""
        takers = (
            each
            for each in self._project.nodes(ast.ImportFrom)
            if (each.module or "").rpartition(".")[2] in (self._module, "")
        )
        is_taken = any(alias.name in (name, "*") for each in takers for alias in each.names)
        texts = (text_of(each) or "" for each in self._project.nodes(ast.Constant, self._source))
        return not is_taken and not any(text.startswith(f"{name}.") for text in texts)

    def _bound_anew(self, name: str, new: Successor, binding: _Binding) -> str:
        if new.module and not new.then:
            return f"from {new.module} import {new.name}{f' as {name}' * (name != new.name)}"
        if new.helper:
            return f"{name} = {self._helper(new, binding.statement, set())}{new.then}"
        code = spelling(self._job, f"{new.module}.{new.name}", binding.statement) if new.module else new.name
        return f"{name} = {code}{new.then}"

    def _rewrite_import(self, statement: _Import, changes: Mapping[ast.alias, list[str]]) -> None:
        kept = ", ".join(ast.unparse(alias) for alias in statement.names if alias not in changes)
        start = (
            f"from {'.' * statement.level}{statement.module or ''} " if isinstance(statement, ast.ImportFrom) else ""
        )
        lines: dict[str, list[str]] = {f"{start}import ": [kept]} if kept else {}
        for line in dict.fromkeys(line for each in changes.values() for line in each):
            head, word, name = line.partition(" import ")
            lines.setdefault(head + word, []).append(name)
        self._job.edit.instead(statement, *(head + ", ".join(names) for head, names in lines.items()))
