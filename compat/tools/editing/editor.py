"""The edits that a fixer can ask for. New code is given as text, without indentation."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from operator import methodcaller
from pathlib import Path
from typing import Any

import libcst as cst

from compat.io.parsing import Unreadable
from compat.io.paths import shown
from compat.tools.analysis import OLD_PACKAGE, Class, Function, Project, Source, lightning_path, scope_of
from compat.tools.analysis.syntax import CannotRewrite, returns_of
from compat.tools.analysis.yaml_files import Item
from compat.tools.editing.arguments import NO_SPACE, with_arguments
from compat.tools.editing.helpers import Helper, definitions_in, helper_from
from compat.tools.editing.parts import BadFile, Part, masked, unmasked, with_texts, with_values
from compat.tools.editing.tree import Change, Tree, statements

HELPER_MODULE = "lightning_helpers"
_LOOSE = ast.IfExp | ast.BoolOp | ast.Compare | ast.BinOp | ast.UnaryOp | ast.Lambda | ast.NamedExpr | ast.Tuple


class Editor:
    """A file is parsed with LibCST when a fixer first asks about it. Nothing changes before `finish`."""

    def __init__(
        self, project: Project, writable: Collection[Path], helpers: Mapping[Path, Mapping[str, Helper]] | None = None
    ) -> None:
        """`helpers` are those that earlier fixers asked for, by file and by name."""
        self.helpers = {path: dict(each) for path, each in (helpers or {}).items()}
        self._writable = writable
        self._project = project
        self._trees: dict[tuple[Source, Part], Tree] = {}
        self._imports: set[tuple[ast.AST, str]] = set()
        self._values: dict[Source, dict[Item, str]] = defaultdict(dict)
        self.pending: list[Callable[[], object]] = []

    def code(self, node: ast.expr) -> str:
        tree, twin = self._twin(node)
        code = tree.module.code_for_node(twin).replace("\r\n", "\n")
        is_bare = not twin.lpar and (isinstance(node, ast.Tuple | ast.GeneratorExp) or "\n" in code)
        return f"({code})" if is_bare and not _stands_alone(code, node) else code

    def operand(self, node: ast.expr) -> str:
        """Its code, in parentheses if an operator next to it would bind more tightly."""
        code = self.code(node)
        return f"({code})" if isinstance(node, _LOOSE) and not self._twin(node)[1].lpar else code

    def replace(self, node: ast.expr, code: str) -> None:
        is_operand = isinstance(self._project.parent(node), ast.Attribute | ast.BinOp | ast.UnaryOp | ast.Compare)
        twin = self._twin(node)[1]
        keeps_parentheses = twin.lpar and not isinstance(node, ast.Tuple)
        is_loose = isinstance(ast.parse(f"({code})", mode="eval").body, _LOOSE)
        new = cst.parse_expression(f"({code})" if keeps_parentheses or (is_operand and is_loose) else code)
        self._change(node, lambda _: new)

    def replace_value(self, item: Item, text: str) -> None:
        """In a YAML file."""
        if item.source.path in self._writable:
            self.pending.append(lambda: self._values[item.source].update({item: text}))

    def take_first(self, node: ast.expr) -> None:
        self._change(node, lambda twin: cst.Subscript(twin, [cst.SubscriptElement(cst.Index(cst.Integer("0")))]))

    def set_module(self, statement: ast.ImportFrom, dotted: str) -> None:
        self._change(statement, lambda twin: twin.with_changes(module=cst.parse_expression(dotted)))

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
            field = "attr" if isinstance(node, ast.Attribute) else "name"
            self._change(node, methodcaller("with_changes", **{field: cst.Name(name)}))

    def set_parameters(self, function: Function, code: str) -> None:
        new = statements(f"def f({code}): pass")[0]
        self._change(function, lambda old: old.with_changes(params=new.params, whitespace_before_params=NO_SPACE))

    def drop_return_annotation(self, function: Function) -> None:
        if function.returns is not None and not isinstance(function.returns, ast.Constant):
            self._change(function, lambda old: old.with_changes(returns=cst.Annotation(cst.Name("None"))))

    def drop_decorator(self, function: Function, decorator: ast.expr) -> None:
        place = function.decorator_list.index(decorator)
        self._change(
            function, lambda old: old.with_changes(decorators=[*old.decorators[:place], *old.decorators[place + 1 :]])
        )

    def arguments(self, call: ast.Call, changes: Mapping[ast.expr, Sequence[str]], added: Sequence[str] = ()) -> None:
        """Put the given arguments in the place of each old one, which is known by its value, and `added` at the end."""
        if changes or added:
            values = [each.value for each in self._twin(call)[1].args]
            given = {old: old.value if isinstance(old, ast.Starred) else old for old in changes}
            places = {values.index(self._twin(given[old])[1]): new for old, new in changes.items()}
            self._change(call, partial(with_arguments, changes=places, added=added, column=call.col_offset))

    def set_arguments(self, call: ast.Call, *code: str) -> None:
        self.arguments(call, dict.fromkeys([*call.args, *(each.value for each in call.keywords)], ()), code)

    def instead(self, statement: ast.stmt, *code: str) -> None:
        tree, twin = self._twin(statement)
        new = statements(*code)
        self.pending.append(lambda: setattr(tree.around[twin], "instead", new))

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
                f"`{code[0].splitlines()[0]}` has to run at the end of this method, which may return", function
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
            raise CannotRewrite(f"This needs Lightning's `{name}`, but that name is taken", user)
        self.add_import(f"from {OLD_PACKAGE}.{module} import {name}", user)
        return name

    def module_name(self, name: str, user: ast.AST) -> str:
        if self._project.index.dotted(ast.Name(name), scope_of(user)) != name:
            self.add_import(f"import {name}", user)
        return name

    def helper(self, name: str, code: str, user: ast.expr | ast.stmt) -> str:
        """How `user` can spell the function or class `name` of the module `code`, such as `stock("metrics")`.

        When all fixers are done, it is added to the project with the imports and definitions of `code` that it needs.
        Until then the name is unbound.
        """
        self._twin(user)
        source = self._project.source_of(user)
        taken = {name: "" for scope in source.scopes for name in scope.bindings}
        for each in self._project.sources:
            if each.path.stem == HELPER_MODULE or (each is source and not each.is_notebook):
                taken |= definitions_in(each.text)
        for helpers in self.helpers.values():
            taken |= {name: text for each in helpers.values() for name, text in each.definitions.items()}
        helper = helper_from(code, name, taken)
        self.helpers.setdefault(source.path, {})[helper.name] = helper
        return helper.name

    def add_import(self, code: str, user: ast.AST) -> None:
        """After the last import above `user`, at the top level."""
        top, module = self._project.top_statement(user), self._project.source_of(user).tree
        above = [
            each for each in module.body[: module.body.index(top)] if isinstance(each, ast.Import | ast.ImportFrom)
        ]
        tree, twin = self._twin(above[-1] if above else top)

        def add() -> None:
            if (module, code) not in self._imports:
                self._imports.add((module, code))
                (tree.around[twin].after if above else tree.around[twin].before).extend(statements(code))

        self.pending.append(add)

    def finish(self) -> dict[Source, Source]:
        """The new version of each file that has changed."""
        for edit in self.pending:
            edit()
        changed = {}
        for source in dict.fromkeys(source for source, _ in self._trees):
            cells = {cell.number: cell for cell in source.cells}
            with _with_libcst(source):
                texts = {
                    part: tree.rewritten() if part is None else unmasked(tree.rewritten(), cells[part])
                    for (owner, part), tree in self._trees.items()
                    if owner is source and (tree.changes or tree.around)
                }
                if texts:
                    changed[source] = with_texts(source, texts)
        return changed | {source: with_values(source, values) for source, values in self._values.items()}

    def _insert(self, statement: ast.stmt, side: str, code: Sequence[str]) -> None:
        if code:
            tree, twin = self._twin(statement)
            new = statements(*code)
            self.pending.append(lambda: getattr(tree.around[twin], side).extend(new))

    def _change(self, node: ast.expr | ast.stmt, change: Change) -> None:
        tree, twin = self._twin(node)
        self.pending.append(lambda: tree.changes[twin].append(change))

    def _twin(self, node: ast.expr | ast.stmt) -> tuple[Tree, Any]:
        source = self._project.source_of(node)
        if source.path not in self._writable:
            raise CannotRewrite(f"{shown(source.path)} has to change too. Migrate both files together")
        part, line = source.locate(node.lineno)
        if (source, part) not in self._trees:
            text = next((masked(cell) for cell in source.cells if cell.number == part), source.text)
            with _with_libcst(source):
                self._trees[source, part] = Tree(text)
        tree = self._trees[source, part]
        return tree, tree.twin_of(node, node.lineno - line)


@contextmanager
def _with_libcst(source: Source) -> Iterator[None]:
    try:
        yield
    except Unreadable as error:
        raise BadFile(source, str(error)) from None
    except RecursionError:
        raise BadFile(source, "it is nested too deeply to be rewritten. Break up its longest expression") from None


def _stands_alone(code: str, node: ast.expr) -> bool:
    """False for code that leans on the brackets around it."""
    try:
        ast.parse(code, mode="eval")
    except SyntaxError:
        return False
    return not isinstance(node, ast.Tuple)
