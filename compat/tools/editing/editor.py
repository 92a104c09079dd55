"""The edits that a fixer can ask for. New code is given as text, without indentation."""

from __future__ import annotations

import ast
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path

from compat.io.paths import shown
from compat.tools.analysis import OLD_PACKAGE, Class, Function, Project, Source, lightning_path, scope_of
from compat.tools.analysis.syntax import CannotRewrite, returns_of
from compat.tools.analysis.yaml_files import Item
from compat.tools.editing.draft import Draft
from compat.tools.editing.expressions import LOOSE, fitted_to, is_bare_generator, is_in_place, stands_alone
from compat.tools.editing.helpers import Helper, definitions_in, helper_from
from compat.tools.editing.import_paths import HELPER_MODULE, ImportPaths
from compat.tools.editing.parts import Part, is_magic, text_of_part, with_spliced, with_values
from compat.tools.editing.text import Span

_NAME_OF_FUNCTION = re.compile(r"def[\s\\]+(\w+)")
_FROM = re.compile(r"from[\s\\]*(.*?)[\s\\]*\bimport\b", re.DOTALL)


class Editor:
    """Nothing changes before `finish`, and then only the text of what was edited."""

    def __init__(
        self, project: Project, writable: Collection[Path], helpers: Mapping[Path, Mapping[str, Helper]] | None = None
    ) -> None:
        """`helpers` are those that earlier fixers asked for, by file and by name."""
        self.helpers = {path: dict(each) for path, each in (helpers or {}).items()}
        self._writable = writable
        self._project = project
        self._drafts: dict[tuple[Source, Part], Draft] = {}
        self._imports: set[tuple[ast.AST, str]] = set()
        self._values: dict[Source, dict[Item, str]] = defaultdict(dict)
        self.pending: list[Callable[[], object]] = []

    def code(self, node: ast.expr) -> str:
        text = self._draft(node).text
        code = text.code(*text.span(node))
        return code if stands_alone(code, node) else f"({code})"

    def operand(self, node: ast.expr) -> str:
        """Its code, in parentheses if an operator next to it would bind more tightly."""
        text = self._draft(node).text
        code = text.code(*text.span(node))
        is_loose = isinstance(node, LOOSE) and not isinstance(node, ast.Tuple)
        return code if stands_alone(code, node) and not is_loose else f"({code})"

    def replace(self, node: ast.expr, code: str) -> None:
        text = self._draft(node).text
        code = fitted_to(self._project, text, node, code)
        self._replace(node, text.span(node), f"({code})" if is_bare_generator(self._project, node) else code)

    def replace_value(self, item: Item, text: str) -> None:
        """In a YAML file."""
        if item.source.path in self._writable:
            self.pending.append(lambda: self._values[item.source].update({item: text}))

    def take_first(self, node: ast.expr) -> None:
        self.wrap(node, *(("(", ")[0]") if isinstance(node, LOOSE) else ("", "[0]")))

    def wrap(self, node: ast.expr, before: str, after: str) -> None:
        """Put text on both sides of it. Unlike `replace`, this keeps the other edits of `node` and of its parts."""
        self.pending.append(partial(self._draft(node).wrap, node, before, after))

    def set_module(self, statement: ast.ImportFrom, dotted: str) -> None:
        self._replace(statement, self._found(_FROM, statement), dotted)

    def define_above(self, statement: ast.stmt, code: str) -> None:
        """A function, between two top-level statements."""
        body = self._project.block_of(statement)
        source, place = self._project.source_of(statement), body.index(statement)
        if place and source.locate(body[place - 1].lineno)[0] == source.locate(statement.lineno)[0]:
            self.after(body[place - 1], f"\n\n{code}")
        else:
            self.before(statement, code)

    def rename(self, name: str, *nodes: Function | ast.Attribute) -> None:
        for node in nodes:
            if isinstance(node, ast.Attribute):
                end = self._draft(node).text.span(node)[1]
                self._replace(node, (end - len(node.attr), end), name)
            else:
                self._replace(node, self._found(_NAME_OF_FUNCTION, node), name)

    def set_parameters(self, function: Function, code: str) -> None:
        text = self._draft(function).text
        opening = text.skeleton.index("(", self._found(_NAME_OF_FUNCTION, function)[1])
        self._replace(function, (opening, text.closing(opening) + 1), f"({code})")

    def drop_return_annotation(self, function: Function) -> None:
        if function.returns is not None and not isinstance(function.returns, ast.Constant):
            self._replace(function, self._draft(function).text.span(function.returns), "None")

    def drop_decorator(self, definition: Function | ast.ClassDef, decorator: ast.expr) -> None:
        text = self._draft(definition).text
        start, end = text.span(decorator)
        following = self._found(re.compile(r"(@|\basync\b|\bdef\b|\bclass\b)"), definition, end)[0]
        self._replace(definition, (text.skeleton.rindex("@", 0, start), following), "")

    def arguments(self, call: ast.Call, changes: Mapping[ast.expr, Sequence[str]], added: Sequence[str] = ()) -> None:
        """Put the given arguments in the place of each old one, which is known by its value, and `added` at the end."""
        if changes or added:
            fit = partial(fitted_to, self._project, self._draft(call).text, call, is_argument=True)
            new = {
                old.value if isinstance(old, ast.Starred) else old: [*map(fit, code)] for old, code in changes.items()
            }
            self.pending.append(partial(self._draft(call).change_arguments, call, new, [*map(fit, added)]))

    def set_arguments(self, call: ast.Call, *code: str) -> None:
        self.arguments(call, dict.fromkeys([*call.args, *(each.value for each in call.keywords)], ()), code)

    def instead(self, statement: ast.stmt, *code: str) -> None:
        draft = self._draft_of_statement(statement)
        self.pending.append(lambda: setattr(draft.around[statement], "instead", list(code)))

    def before(self, statement: ast.stmt, *code: str) -> None:
        self._insert(statement, "before", code)

    def after(self, statement: ast.stmt, *code: str) -> None:
        self._insert(statement, "after", code)

    def prepend(self, function: Function, *code: str) -> None:
        if ast.get_docstring(function) is None:
            self.before(function.body[0], *code)
        else:
            self.after(function.body[0], *code)

    def append(self, function: Function, *code: str) -> None:
        if returns_of(function):
            raise CannotRewrite(
                f"`{code[0].splitlines()[0]}` has to run at the end of this method, which may return before that. "
                "Rewrite the method without `return`",
                function,
            )
        self.after(function.body[-1], *code)

    def add_method(self, cls: Class, code: str, after: Function | None = None) -> None:
        self.after(after if after in cls.node.body else cls.node.body[-1], f"\n{code}")

    def lightning_name(self, path: str, user: ast.AST) -> str:
        """How `user` can spell a name such as "callbacks.EarlyStopping". It is imported if need be."""
        module, _, name = path.rpartition(".")
        scope = scope_of(user)
        if (lightning_path(self._project.index.dotted(ast.Name(name), scope)) or "").endswith(name):
            return name
        if (
            module in ("callbacks", "loggers")
            and lightning_path(self._project.index.dotted(ast.Name("pl"), scope)) == ""
        ):
            return f"pl.{path}"
        if scope.holder_of(name):
            raise CannotRewrite(
                f"The new code needs Lightning's `{name}`, but that name is taken in this file. Rename yours", user
            )
        self.add_import(f"from {OLD_PACKAGE}.{module} import {name}", user)
        return name

    def module_name(self, name: str, user: ast.AST) -> str:
        if self._project.index.dotted(ast.Name(name), scope_of(user)) != name:
            self.add_import(f"import {name}", user)
        return name

    def helper(self, name: str, code: str, user: ast.expr | ast.stmt, *, frees: Collection[str] = ()) -> str:
        """How `user` can spell the function or class `name` of the module `code`, such as `stock("metrics")`.

        When all fixers are done, it is added to the project with the imports and definitions of `code` that it needs.
        Until then the name is unbound. `frees` are names whose imports the caller removes from this file.
        """
        self._draft(user)
        source = self._project.source_of(user)
        taken = {name: "" for scope in source.scopes for name in scope.bindings if name not in frees}
        return self._asked_for(name, code, source.path, taken | definitions_in(source))

    def helper_path(self, name: str, code: str, user: ast.AST | Item) -> str:
        """The dotted name by which a configuration can name a helper."""
        if self._home is None:
            raise CannotRewrite(
                "This needs a class of the project's own, and no folder is known from which all scripts can import. "
                "Build the object in Python",
                user if isinstance(user, ast.AST) else None,
            )
        folder, module = self._home
        return f"{module}.{self._asked_for(name, code, folder / f'{HELPER_MODULE}.py', {})}"

    @cached_property
    def _home(self) -> tuple[Path, str] | None:
        return ImportPaths(self._project, self._writable).for_configurations()

    def _asked_for(self, name: str, code: str, path: Path, taken: dict[str, str]) -> str:
        for source in self._project.sources:
            if source.path.stem == HELPER_MODULE:
                taken |= definitions_in(source)
        for helpers in self.helpers.values():
            taken |= {name: text for each in helpers.values() for name, text in each.definitions.items()}
        helper = helper_from(code, name, taken)
        self.helpers.setdefault(path, {})[helper.name] = helper
        return helper.name

    def add_import(self, code: str, user: ast.AST) -> None:
        """After the last import above `user`, at the top level."""
        top, module = self._project.top_statement(user), self._project.source_of(user).tree
        above = [
            each for each in module.body[: module.body.index(top)] if isinstance(each, ast.Import | ast.ImportFrom)
        ]
        draft = self._draft(neighbour := above[-1] if above else top)

        def add() -> None:
            if (module, code) not in self._imports:
                self._imports.add((module, code))
                (draft.around[neighbour].after if above else draft.around[neighbour].before).append(code)

        self.pending.append(add)

    def finish(self) -> dict[Source, Source]:
        """The new version of each file that has changed."""
        for edit in self.pending:
            edit()
        drafts: dict[Source, dict[Part, Draft]] = defaultdict(dict)
        for (source, part), draft in self._drafts.items():
            if draft.has_changes:
                drafts[source][part] = draft
        changed = {
            source: with_spliced(source, {part: draft.rewritten() for part, draft in parts.items()})
            for source, parts in drafts.items()
        }
        return changed | {source: with_values(source, values) for source, values in self._values.items()}

    def _insert(self, statement: ast.stmt, side: str, code: Sequence[str]) -> None:
        if code:
            draft = self._draft_of_statement(statement)
            self.pending.append(lambda: getattr(draft.around[statement], side).extend(code))

    def _replace(self, node: ast.expr | ast.stmt, span: Span, code: str) -> None:
        self.pending.append(partial(self._draft(node).replace, node, span, code))

    def _found(self, pattern: re.Pattern[str], statement: ast.stmt, start: int = 0) -> Span:
        """Its first group, in the statement's own code."""
        text = self._draft(statement).text
        found = pattern.search(text.skeleton, start or text.span(statement)[0])
        assert found is not None
        return found.span(1)

    def _draft_of_statement(self, statement: ast.stmt) -> Draft:
        draft = self._draft(statement)
        if draft.is_elif(statement):
            raise CannotRewrite(
                "`migrate` has to add code next to this `elif`. Write it as `else:` with an `if` inside", statement
            )
        return draft

    def _draft(self, node: ast.expr | ast.stmt) -> Draft:
        source = self._project.source_of(node)
        if source.path not in self._writable:
            raise CannotRewrite(f"{shown(source.path)} has to change too. Migrate both files together")
        part, line = source.locate(node.lineno)
        if (source, part) not in self._drafts:
            text = text_of_part(source, part, node.lineno - line + 1)
            self._drafts[source, part] = Draft(self._project, source, text)
        draft = self._drafts[source, part]
        if (source.is_notebook and is_magic(draft.text, node)) or not is_in_place(self._project, draft.text, node):
            raise CannotRewrite("This cannot be rewritten where it stands. Give it a line of its own", node)
        return draft
