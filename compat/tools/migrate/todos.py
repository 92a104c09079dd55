"""The comments that are left for a person."""

from __future__ import annotations

import ast
import re
from collections import defaultdict
from collections.abc import Collection, Iterable

from compat.tools.analysis import Source
from compat.tools.analysis.sources import LINE_END
from compat.tools.editing.history import line_in
from compat.tools.editing.job import Todo
from compat.tools.editing.parts import Part, texts_of, with_texts

_TODO = re.compile(r"[ \t]*# TODO\(compat (LC\d+)\): (.*)")
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")


def todos_in(source: Source) -> list[Todo]:
    found = enumerate(map(_TODO.match, source.lines), 1) if "TODO(compat" in source.text else ()
    return [Todo(match[1], source, line, match[2]) for line, match in found if match]


def without_todos(source: Source, codes: Collection[str]) -> Source:
    """They are written anew on each run, so that one which is settled goes away."""
    if not any(todo.code in codes for todo in todos_in(source)):
        return source
    kept = {
        part: "".join(line for line in _LINE.findall(text) if not ((todo := _TODO.match(line)) and todo[1] in codes))
        for part, text in texts_of(source).items()
    }
    return with_texts(source, {part: text for part, text in kept.items() if text != texts_of(source)[part]})


def moved_to(source: Source, todo: Todo) -> Todo:
    """`todo`, on the first line of its statement in another version of its file."""
    line = line_in(source, todo.source, todo.line)
    return todo._replace(source=source, line=line if source.is_yaml else _statement_line(source, line))


def _statement_line(source: Source, line: int) -> int:
    """That of the innermost statement which holds `line` and opens its own line. Between two, the one before."""
    found, block = line, source.tree.body
    while above := [each for each in block if _first_line(each) <= line]:
        statement = above[-1]
        if not source.lines[statement.lineno - 1].encode()[: statement.col_offset].strip():
            found = _first_line(statement)
        parts = [statement, *getattr(statement, "handlers", ()), *getattr(statement, "cases", ())]
        blocks = (getattr(part, name, ()) for part in parts for name in ("body", "orelse", "finalbody"))
        block = sorted((each for some in blocks for each in some), key=_first_line)
    return found


def _first_line(statement: ast.stmt) -> int:
    return min(each.lineno for each in (statement, *getattr(statement, "decorator_list", ())))


def with_todos(source: Source, todos: Iterable[Todo]) -> Source:
    wanted: dict[Part, dict[int, list[Todo]]] = defaultdict(lambda: defaultdict(list))
    for todo in todos:
        part, line = source.locate(todo.line)
        wanted[part][line].append(todo)
    texts = {}
    for part, by_line in wanted.items():
        text = texts_of(source)[part]
        lines, end = _LINE.findall(text), next(iter(LINE_END.findall(text)), "\n")
        for line, here in by_line.items():
            code = lines[line - 1]
            indent = code[: len(code) - len(code.lstrip(" \t"))]
            lines[line - 1] = (
                "".join(f"{indent}# TODO(compat {each.code}): {each.message}{end}" for each in here) + code
            )
        texts[part] = "".join(lines)
    return with_texts(source, texts) if texts else source
