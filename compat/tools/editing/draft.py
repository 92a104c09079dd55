"""One piece of a file, with the changes that are waiting for it."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property, partial

from compat.tools.analysis import Project, Source
from compat.tools.editing.arguments import parentheses_of, with_arguments
from compat.tools.editing.blocks import Around, block_splice
from compat.tools.editing.splicing import Inside, Splice, Spliced, spliced
from compat.tools.editing.text import Span, Text

_Node = ast.expr | ast.stmt


class Draft:
    def __init__(self, project: Project, source: Source, text: Text) -> None:
        self._project, self._source, self.text = project, source, text
        self.around: dict[ast.stmt, Around] = defaultdict(Around)
        self._replaced: dict[Span, tuple[_Node, str]] = {}
        self._wrapped: list[tuple[ast.expr, str, str]] = []
        self._calls: dict[ast.Call, tuple[dict[ast.expr, Sequence[str]], list[str]]] = {}

    @property
    def has_changes(self) -> bool:
        return bool(self.around or self._replaced or self._wrapped or self._calls)

    def replace(self, node: _Node, span: Span, code: str) -> None:
        """`span` is `node` or a part of it."""
        self._replaced[span] = node, code

    def wrap(self, node: ast.expr, before: str, after: str) -> None:
        self._wrapped.insert(0, (node, before, after))

    def change_arguments(self, call: ast.Call, changes: Mapping[ast.expr, Sequence[str]], added: Sequence[str]) -> None:
        known = self._calls.setdefault(call, ({}, []))
        known[0].update(changes)
        known[1].extend(added)

    def rewritten(self) -> Spliced:
        for span, (node, _) in self._replaced.items():
            if lost := [each for each in self.text.comments_in(*span) if each not in self._new_code]:
                self.around[self._statement_of(node)].comments += lost
        if any(each.before for each in self.around.values()):
            for node in (*(node for node, _ in self._replaced.values()), *self._calls):
                if not hasattr(statement := self._statement_of(node), "body") and statement in self.around:
                    self.around[statement].is_edited = True
        return spliced(self.text, [*self._blocks(), *self._expressions()])

    @cached_property
    def _new_code(self) -> str:
        """A comment that is in it has moved with its code."""
        pieces = [code for _, code in self._replaced.values()]
        for changes, added in self._calls.values():
            pieces += [*added, *(code for new in changes.values() for code in new)]
        for each in self.around.values():
            pieces += [*each.before, *(each.instead or ()), *each.after]
        return "\n".join(pieces)

    def _statement_of(self, node: _Node) -> ast.stmt:
        statement = self._project.statement_of(node)
        while self.is_elif(statement):
            statement = self._project.statement_of(self._project.parent(statement))
        return statement

    def is_elif(self, statement: ast.stmt) -> bool:
        return isinstance(statement, ast.If) and self.text.text.startswith("elif", self.text.span(statement)[0])

    def _blocks(self) -> Iterator[Splice]:
        project, text = self._project, self.text
        for statement in {id(project.block_of(each)): each for each in self.around}.values():
            owner, block = project.parent(statement), project.block_of(statement)
            if isinstance(owner, ast.Module):
                cell = self._source.locate(statement.lineno)[0]
                indent, block = None, [each for each in block if self._source.locate(each.lineno)[0] == cell]
            else:
                indent = text.indent_at(text.span(getattr(owner, "pattern", owner))[0])  # type: ignore[arg-type]
            yield block_splice(text, block, indent, self.around, self._new_code)

    def _expressions(self) -> Iterator[Splice]:
        text = self.text
        for node, before, after in self._wrapped:
            yield Splice(*text.span(node), _wrapping(text.span(node), before, after))
        for call, (changes, added) in self._calls.items():
            yield Splice(*parentheses_of(text, call), partial(with_arguments, call=call, changes=changes, added=added))
        for (start, end), (_, code) in self._replaced.items():
            yield Splice(
                start, end, partial(Inside.replacing, offset=start, new=text.fitted(code, text.indent_at(start)))
            )


def _wrapping(span: Span, before: str, after: str) -> Callable[[Inside], str]:
    return lambda inside: inside.replacing(span[0], before) + inside.kept(*span) + after
