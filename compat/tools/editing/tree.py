"""One piece of a file in LibCST, with the changes that are waiting for it."""

from __future__ import annotations

import ast
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import libcst as cst
from libcst import matchers
from libcst.metadata import MetadataWrapper, PositionProvider

from compat.io.parsing import Unreadable
from compat.tools.analysis.sources import LINE_END
from compat.tools.analysis.syntax import CannotRewrite

Change = Callable[[Any], Any]


@dataclass
class Around:
    """What becomes of a statement. With `instead` None it stays."""

    before: list[Any] = field(default_factory=list)
    instead: list[Any] | None = None
    after: list[Any] = field(default_factory=list)


class Tree:
    def __init__(self, text: str) -> None:
        try:
            self.module = cst.parse_module(text)
            if self.module.code != text:
                raise Unreadable("LibCST cannot write it back unchanged. Look for form feeds and odd line ends")
            positions = MetadataWrapper(self.module, unsafe_skip_copy=True).resolve(PositionProvider)
        except cst.ParserSyntaxError as error:
            raise Unreadable(f"LibCST cannot parse line {error.editor_line}") from None
        self._lines = LINE_END.split(text)
        self._positions = positions
        self._nodes: dict[tuple[int, ...], Any] = {}
        for node, span in positions.items():
            start, end = span.start, span.end
            if isinstance(node, cst.Tuple | cst.GeneratorExp) and node.lpar:  # `ast` counts their parentheses in
                start, end = positions[node.lpar[-1]].start, positions[node.rpar[0]].end
            if isinstance(node, cst.BaseExpression):
                self._nodes[start.line, start.column, end.line, end.column] = node
            elif isinstance(node, cst.BaseSmallStatement | cst.BaseCompoundStatement):
                self._nodes[start.line, start.column] = node
        self.changes: dict[cst.CSTNode, list[Change]] = defaultdict(list)
        self.around: dict[cst.CSTNode, Around] = defaultdict(Around)

    def twin_of(self, node: ast.expr | ast.stmt, line_offset: int) -> Any:
        key: tuple[int, ...] = self._place(node.lineno - line_offset, node.col_offset)
        if isinstance(node, ast.expr):
            key += self._place((node.end_lineno or 0) - line_offset, node.end_col_offset or 0)
        if key not in self._nodes:
            raise CannotRewrite("This cannot be rewritten where it stands. Give it a line of its own", node)
        return self._nodes[key]

    def _place(self, line: int, byte: int) -> tuple[int, int]:
        return line, len(self._lines[line - 1].encode()[:byte].decode(errors="ignore"))

    def lines_of(self, node: cst.CSTNode) -> range:
        span = self._positions[node]
        return range(span.start.line, span.end.line + 1)

    def rewritten(self) -> str:
        return self.module.visit(_Applying(self)).code


def statements(*pieces: str) -> list[Any]:
    """Blank lines and comments at the start of a piece of code belong to its first statement."""
    body = []
    for module in (cst.parse_module(f"{code}\n") for code in pieces):
        body += [module.body[0].with_changes(leading_lines=module.header), *module.body[1:]]
    return [each.visit(_BareBlankLines()) for each in body]


class _BareBlankLines(cst.CSTTransformer):
    def leave_EmptyLine(self, original_node: cst.EmptyLine, updated_node: cst.EmptyLine) -> cst.EmptyLine:
        return updated_node.with_changes(indent=updated_node.comment is not None)


class _Applying(cst.CSTTransformer):
    def __init__(self, tree: Tree) -> None:
        super().__init__()
        self._tree = tree
        self._touched: set[cst.CSTNode] = set()
        self._path: list[cst.CSTNode] = []
        self._edited_lines = {tree.lines_of(node).start for node in (*tree.changes, *tree.around)}

    def on_visit(self, node: cst.CSTNode) -> bool:
        self._path.append(node)
        if node in self._tree.changes or node in self._tree.around:
            self._touched.update(self._path)
        if not isinstance(node, cst.BaseStatement):
            return True
        parts = (node, *getattr(node, "decorators", ()))
        return any(not self._edited_lines.isdisjoint(self._tree.lines_of(each)) for each in parts)

    def on_leave(self, original_node: Any, updated_node: Any) -> Any:
        self._path.pop()
        if original_node not in self._touched:
            return original_node
        if isinstance(original_node, cst.IndentedBlock | cst.Module):
            updated_node = self._block(original_node.body, updated_node)
        elif isinstance(original_node, cst.SimpleStatementSuite) and self._splits(original_node):
            lines = [cst.SimpleStatementLine(each.body) for each in (original_node, updated_node)]
            block = cst.IndentedBlock(lines[1:], header=updated_node.trailing_whitespace)
            updated_node = self._block(lines[:1], block)
        for change in self._tree.changes.get(original_node, ()):
            updated_node = change(updated_node)
        return updated_node

    def _splits(self, line: Any) -> bool:
        is_simple = isinstance(line, cst.SimpleStatementLine | cst.SimpleStatementSuite)
        return is_simple and any(small in self._tree.around for small in line.body)

    def _block(self, originals: Sequence[Any], block: Any) -> Any:
        body: list[Any] = []
        carried: list[cst.EmptyLine] = []  # from above statements that are gone
        for old, new in zip(originals, block.body, strict=True):
            if self._splits(old):
                pairs = zip(old.body, _one_a_line(new), strict=True)
                results = [each for small, line in pairs for each in self._expanded(small, line)]
            else:
                results = self._expanded(old, new.with_changes(leading_lines=()))
            above = list(new.leading_lines)
            if self._splits(old) or old in self._touched:
                is_replaced = self._splits(old) or self._tree.around.get(old, Around()).instead is not None
                before, after = (old, [*above, *results]) if is_replaced else (_head(old), [_head(new)])
                lost = Counter(_comments(before)) - Counter(text for each in after for text in _comments(each))
                above += [cst.EmptyLine(comment=cst.Comment(text)) for text in lost.elements()]
            carried = _joined(carried, above)
            if results:
                body += [results[0].with_changes(leading_lines=[*carried, *results[0].leading_lines]), *results[1:]]
                carried = []
        footer = carried if any(line.comment for line in carried) else []
        return block.with_changes(body=body, footer=[*footer, *block.footer])

    def _expanded(self, original: cst.CSTNode, statement: Any) -> list[Any]:
        around = self._tree.around.get(original, Around())
        middle = [statement] if around.instead is None else list(around.instead)
        if middle and all(isinstance(each, cst.SimpleStatementLine) for each in (statement, middle[-1])):
            middle[-1] = middle[-1].with_changes(trailing_whitespace=statement.trailing_whitespace)
        return [*around.before, *middle, *around.after]


def _one_a_line(line: cst.SimpleStatementLine) -> list[cst.SimpleStatementLine]:
    lines = [cst.SimpleStatementLine([small.with_changes(semicolon=cst.MaybeSentinel.DEFAULT)]) for small in line.body]
    return [*lines[:-1], lines[-1].with_changes(trailing_whitespace=line.trailing_whitespace)]


def _joined(carried: list[cst.EmptyLine], above: list[cst.EmptyLine]) -> list[cst.EmptyLine]:
    """Two gaps become one."""
    if any(line.comment for line in carried):
        return carried + above
    return above if above and not above[0].comment else carried + above


def _head(statement: Any) -> cst.CSTNode:
    """Without its block, which looks after its own comments."""
    block = statement.body
    return (
        statement.with_changes(body=block.with_changes(body=(), footer=()))
        if isinstance(block, cst.IndentedBlock)
        else statement
    )


def _comments(node: cst.CSTNode) -> list[str]:
    if "#" not in cst.Module([]).code_for_node(node):
        return []
    return [cst.ensure_type(each, cst.Comment).value for each in matchers.findall(node, matchers.Comment())]
