"""The parentheses and quotes that an expression needs in its place."""

from __future__ import annotations

import ast

from compat.io.parsing import try_parse
from compat.tools.analysis import Project
from compat.tools.analysis.syntax import CannotRewrite, same
from compat.tools.editing.text import Text

_LOOSEST = ast.IfExp | ast.BoolOp | ast.Lambda | ast.NamedExpr | ast.Tuple
LOOSE = _LOOSEST | ast.Compare | ast.BinOp | ast.UnaryOp


def stands_alone(code: str, node: ast.expr) -> bool:
    """False for code that leans on the brackets around it."""
    if isinstance(node, ast.NamedExpr | ast.Yield | ast.YieldFrom):
        return False
    if isinstance(node, ast.Tuple):
        return code.startswith("(") and Text(code).closing(0) == len(code) - 1
    return "\n" not in code or isinstance(node, ast.Starred) or try_parse(f"_ = {code}") is not None


def is_bare_generator(project: Project, node: ast.expr) -> bool:
    """It shares the parentheses of the call whose only argument it is."""
    call = project.parent(node) if isinstance(node, ast.GeneratorExp) else None
    return isinstance(call, ast.Call) and (call.end_lineno, call.end_col_offset) == (
        node.end_lineno,
        node.end_col_offset,
    )


def is_in_place(project: Project, text: Text, node: ast.expr | ast.stmt) -> bool:
    """Before 3.12, Python gives some expressions inside an f-string a wrong position."""
    if isinstance(node, ast.stmt) or not _is_in_string(project, node):
        return True
    tree = try_parse(f"({text.code(*text.span(node))})")
    return tree is not None and isinstance(tree.body[0], ast.Expr) and same(tree.body[0].value, node)


def fitted_to(project: Project, text: Text, node: ast.expr, code: str, *, is_argument: bool = False) -> str:
    """`code`, as it can stand in the place of `node`, or among its arguments."""
    if _is_in_string(project, node):
        code = _with_other_quotes(project, text, node, code)
    if is_argument or code.isidentifier():
        return code
    start, end = text.span(node)
    new, parent = ast.parse(f"({code})", mode="eval").body, project.parent(node)
    is_operand = (
        isinstance(parent, ast.Attribute | ast.BinOp | ast.UnaryOp | ast.Compare | ast.Await | ast.Starred)
        or (isinstance(parent, ast.Subscript) and parent.value is node)
        or (isinstance(parent, ast.Call) and parent.func is node)
    )
    is_in_condition = isinstance(parent, ast.BoolOp | ast.IfExp | ast.comprehension | ast.FormattedValue)
    if isinstance(new, ast.Tuple):
        return code if stands_alone(code, new) or isinstance(parent, ast.Return | ast.Assign) else f"({code})"
    binds_less = (is_operand and isinstance(new, LOOSE)) or (is_in_condition and isinstance(new, _LOOSEST))
    is_enclosed = text.skeleton[start - 1 : start] == "(" and text.skeleton[end : end + 1] == ")"
    has_own = code.startswith("(") and Text(code).closing(0) == len(code) - 1
    return f"({code})" if (binds_less or not stands_alone(code, new)) and not (is_enclosed or has_own) else code


def _is_in_string(project: Project, node: ast.expr) -> bool:
    return node in project.source_of(node).inside_f_strings


def _with_other_quotes(project: Project, text: Text, node: ast.expr, code: str) -> str:
    """Before Python 3.12, an f-string cannot hold its own kind of quote, a backslash or a line end."""
    strings = [each for each in project.ancestors(node) if isinstance(each, ast.JoinedStr)]
    own = text.text[text.span(strings[-1])[1] - 1]
    other = "'" if own == '"' else '"'
    if (own in code and other in code) or "\\" in code or "\n" in code:
        raise CannotRewrite("This cannot be rewritten inside an f-string. Assign it to a variable first", node)
    return code.replace(own, other)
