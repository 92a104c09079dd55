"""The text of a helper that differs between releases."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterable, Mapping

from compat.tools.analysis.syntax import quoted
from compat.tools.editing.text import lines_of

_CONDITION = re.compile(r"^ *#(if|end) ?(not )?(\w*)$")
_WIDTH = 116
_MOST_ON_ONE_LINE = 86  # which leaves room for an assignment ahead of the brackets


def rendered(template: str, **values: object) -> str:
    """`$name` stands for a value. The lines between `#if name` or `#if not name` and `#end` depend on one."""
    lines, conditions = [], list[bool]()
    for line in template.strip("\n").split("\n"):
        if (found := _CONDITION.match(line)) and found[1] == "if":
            conditions.append(bool(values[found[3]]) != bool(found[2]))
        elif found:
            conditions.pop()
        elif all(conditions):
            lines.append(re.sub(r"\$(\w+)", lambda name: str(values[name[1]]), line))
    return "\n".join(lines) + "\n"


def tuple_code(values: Iterable[object]) -> str:
    items = [quoted(each) for each in values]
    return f"({', '.join(items)}{',' * (len(items) == 1)})"


def table_code(entries: Mapping[str, str], indent: str = "", *, is_packed: bool = False) -> str:
    """A dict, from its keys and the code of its values. Packed, a line holds as many entries as fit."""
    return bracketed("{}", [f"{quoted(key)}: {code}" for key, code in entries.items()], indent, is_packed=is_packed)


def bracketed(brackets: str, items: list[str], indent: str = "", *, is_packed: bool = True) -> str:
    """On one line if that is short."""
    if len(flat := ", ".join(items)) <= _MOST_ON_ONE_LINE:
        return f"{brackets[0]}{flat}{',' * (brackets == '()' and len(items) == 1)}{brackets[1]}"
    inner = indent + "    "
    words = " ".join(each.replace(" ", "\0") + "," for each in items)
    packed = textwrap.wrap(words, _WIDTH - len(inner), break_long_words=False, break_on_hyphens=False)
    lines = [line.replace("\0", " ") for line in packed] if is_packed else [f"{each}," for each in items]
    return "\n".join([brackets[0], *(inner + line for line in lines), indent + brackets[1]])


def call_code(arguments: list[str], column: int) -> str:
    """A call's parentheses, which open at `column`: on one line if that fits, and else with an argument on each."""
    flat = ", ".join(arguments)
    if "\n" not in flat and column + len(flat) <= _WIDTH:
        return f"({flat})"
    return "\n".join(["(", *(f"    {_indented(each)}," for each in arguments), ")"])


def _indented(code: str) -> str:
    """The later lines of an argument, below a first one that is indented once."""
    first, *rest = lines_of(code)
    depth = min((len(line) - len(line.lstrip()) for line in rest if line.strip()), default=0)
    is_closed = bool(rest) and len(rest[-1]) - len(rest[-1].lstrip()) == depth and rest[-1].lstrip()[:1] in ")]}"
    return "\n".join([first, *(" " * (4 if is_closed else 8) + line[depth:] if line.strip() else "" for line in rest)])
