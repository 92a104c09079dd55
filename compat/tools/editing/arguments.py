"""Laying out a call whose arguments have changed, in the style that it had."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import libcst as cst

_LINE_LENGTH = 110
NO_SPACE = cst.SimpleWhitespace("")


def with_arguments(call: cst.Call, changes: Mapping[int, Sequence[str]], added: Sequence[str], column: int) -> cst.Call:
    """`changes` says what takes the place of each numbered argument. The call starts at `column`."""
    # Each argument, with the space that follows it: there are its comment and the break before the next one.
    items: list[tuple[cst.Arg, Any]] = []
    for place, old in enumerate(call.args):
        new = [_argument(code) for code in changes[place]] if place in changes else [old]
        items += [(each, _space_after(old) if each is new[0] else None) for each in new]
    items += [(_argument(code), None) for code in added]
    items.sort(key=lambda item: item[0].keyword is not None or item[0].star == "**")
    if not items:
        return call.with_changes(args=[], whitespace_before_args=NO_SPACE)

    opening = call.whitespace_before_args
    gaps = [opening, *map(_space_after, call.args[:-1])]
    breaks = [gap for gap in gaps if isinstance(gap, cst.ParenthesizedWhitespace)]
    if not breaks:
        spaced = cst.Comma(whitespace_after=cst.SimpleWhitespace(" "))
        flat = call.with_changes(args=_separated(items, [spaced] * len(items), cst.MaybeSentinel.DEFAULT))
        if column + len(cst.Module([]).code_for_node(flat)) <= _LINE_LENGTH:
            return flat
        opening = cst.ParenthesizedWhitespace(indent=True, last_line=cst.SimpleWhitespace("    "))
        breaks = [opening]

    between = [cst.Comma(whitespace_after=_break(space, breaks[0])) for _, space in items]
    closing = _space_after(call.args[-1]) if call.args else None
    if opening is not call.whitespace_before_args:
        closing = cst.ParenthesizedWhitespace(indent=True)
    is_hugging = not isinstance(closing, cst.ParenthesizedWhitespace)
    end = cst.MaybeSentinel.DEFAULT if is_hugging else cst.Comma(whitespace_after=_break(items[-1][1], closing))
    return call.with_changes(args=_separated(items, between, end), whitespace_before_args=opening)


def _space_after(argument: cst.Arg) -> Any:
    return argument.comma.whitespace_after if isinstance(argument.comma, cst.Comma) else argument.whitespace_after_arg


def _argument(code: str) -> cst.Arg:
    return cst.ensure_type(cst.parse_expression(f"f({code})"), cst.Call).args[0]


def _break(space: Any, like: Any) -> cst.ParenthesizedWhitespace:
    """A line break that is indented `like` another, and keeps the comments of `space`."""
    own = space if isinstance(space, cst.ParenthesizedWhitespace) else cst.ParenthesizedWhitespace()
    return own.with_changes(indent=like.indent, last_line=like.last_line)


def _separated(items: Sequence[tuple[cst.Arg, Any]], between: Sequence[cst.Comma], end: Any) -> list[cst.Arg]:
    return [
        argument.with_changes(comma=comma, whitespace_after_arg=NO_SPACE)
        for (argument, _), comma in zip(items, [*between[:-1], end], strict=True)
    ]
