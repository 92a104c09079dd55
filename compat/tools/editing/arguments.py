"""Laying out a call whose arguments have changed, in the style that it had."""

from __future__ import annotations

import ast
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from compat.tools.analysis.sources import LINE_END
from compat.tools.editing.blocks import describes_code
from compat.tools.editing.splicing import Inside, without_marks
from compat.tools.editing.text import Span, Text, lines_of

_LINE_LENGTH = 110
_SPACE = " \t\f\r\n\\#"  # in a skeleton
_IS_NAMED = re.compile(r"\*\*|\w+\s*=(?!=)")


@dataclass
class _Argument:
    span: Span
    new: str | None = None
    above: list[str] = field(default_factory=list)  # comments, and "" for a blank line
    beside: str = ""


def parentheses_of(text: Text, call: ast.Call) -> Span:
    return text.skeleton.index("(", text.span(call.func)[1]), text.span(call)[1]


def with_arguments(
    inside: Inside, call: ast.Call, changes: Mapping[ast.expr, Sequence[str]], added: Sequence[str]
) -> str:
    """The call's parentheses, and what is between them. `changes` goes by the value of each old argument."""
    text, (start, end) = inside.text, parentheses_of(inside.text, call)
    values, spans = _arguments_of(text, call)
    edges = [start + 1, *(edge for span in spans for edge in span), end - 1]
    gaps = [LINE_END.split(text.text[a:b]) for a, b in zip(edges[::2], edges[1::2], strict=True)]
    if values and text.span(values[0]) == (start, end) and added and values[0] not in changes:
        return inside.replacing(start, "(") + ", ".join([inside.kept(start, end), *added]) + ")"  # a lone generator
    items, carried = [], list[str]()
    for place, (value, span) in enumerate(zip(values, spans, strict=True)):
        old = _Argument(span, None, carried + _above(gaps[place]), _beside(gaps[place + 1]))
        new = [
            replace(old, new=code) if not n else _Argument(span, code) for n, code in enumerate(changes.get(value, ()))
        ]
        items += new if value in changes else [old]
        carried = old.above if value in changes and not new else []
        if place + 1 == len(spans) or _above(gaps[place + 1]):  # the comment was about this argument alone
            carried = [each for each in carried if each and not describes_code(each)]
    items += [_Argument((end - 1, end - 1), code) for code in added]
    items.sort(key=lambda item: bool(_IS_NAMED.match(item.new or text.text[item.span[0] : item.span[1]])))

    indent = text.indent_at(start)
    breaks = [gap[-1] for gap in gaps[:-1] if len(gap) > 1]
    inner = breaks[0].replace(",", " ") if breaks else indent + text.unit
    if breaks and [item.span for item in items] == spans:  # each argument stays in its place
        pieces = [inside.kept(a, b) for a, b in zip([start, *edges[2::2]], [*edges[1:-1:2], end], strict=True)]
        return (
            "".join(piece + _code(inside, item, inner) for piece, item in zip(pieces, items, strict=False)) + pieces[-1]
        )
    last = carried + _above(gaps[-1])
    if not (items or any(last)):
        return inside.replacing(start, "()")
    if not breaks and not any([*last, *(item.beside or "\n" in (item.new or "") for item in items)]):
        flat = inside.replacing(start, "(") + ", ".join(_code(inside, item, indent) for item in items) + ")"
        column = start - text.line_around(start)[0]
        if max(map(len, LINE_END.split(" " * column + without_marks(flat)))) <= _LINE_LENGTH:
            return flat

    is_hanging = not breaks or len(gaps[0]) > 1 or not items or any(items[0].above)
    is_hugging = bool(breaks and items) and len(gaps[-1]) == 1 and not (items[-1].beside or any(last))
    lines = [inside.replacing(start, "(" + _beside(gaps[0]) * bool(spans))]
    for item in items:
        code = _code(inside, item, inner)
        if not breaks and item.new is None:
            code = f"\n{text.unit}".join(lines_of(code))
        code += ")" if is_hugging and item is items[-1] else f",{item.beside}"
        if item is items[0] and not is_hanging:
            lines[0] += code
        else:
            lines += [*(inner + each if each else "" for each in item.above), inner + code]
    if not is_hugging:
        closing = gaps[-1][-1] if len(gaps[-1]) > 1 else indent
        lines += [*(inner + each for each in last if each), inside.replacing(end - 1, f"{closing.replace(',', '')})")]
    return text.newline.join(lines)


def _arguments_of(text: Text, call: ast.Call) -> tuple[list[ast.expr], list[Span]]:
    """Their values, and their spans with any parentheses of their own."""
    given: list[ast.expr | ast.keyword] = [*call.args, *call.keywords]
    given.sort(key=lambda each: (each.lineno, each.col_offset))
    values = [each.value if isinstance(each, ast.keyword | ast.Starred) else each for each in given]
    start, end = parentheses_of(text, call)
    spans = []
    for each in given:
        comma = text.skeleton.find(",", min(text.span(each)[1], end - 1), end)
        piece = text.skeleton[start + 1 : end - 1 if comma < 0 else comma]
        spans.append((start + 1 + len(piece) - len(piece.lstrip(_SPACE)), start + 1 + len(piece.rstrip(_SPACE))))
        start = comma
    return values, spans


def _code(inside: Inside, item: _Argument, indent: str) -> str:
    text, (start, end) = inside.text, item.span
    if item.new is not None:
        return inside.replacing(start, text.fitted(item.new, indent))
    return inside.kept(start, end)


def _above(gap: list[str]) -> list[str]:
    return [line[line.index("#") :] if "#" in line else "" for line in gap[1:-1]]


def _beside(gap: list[str]) -> str:
    return f"  {gap[0][gap[0].index('#') :]}" if "#" in gap[0] else ""
