"""Writing a migration's files, or showing them as a diff."""

from __future__ import annotations

import difflib
import os
import stat
from collections.abc import Iterator

from compat.io.files import replacing
from compat.io.paths import shown
from compat.tools.analysis import Source
from compat.tools.analysis.sources import LINE_END, Problem
from compat.tools.editing.parts import texts_of
from compat.tools.migrate import Plan


def diffs_of(result: Plan) -> Iterator[str]:
    for old, new in result.changes.items():
        before = texts_of(old)
        for part, text in texts_of(new).items():
            name = shown(old.path) + ("" if part is None else f":cell {part}")
            lines = [LINE_END.split(each.removesuffix("\n").removesuffix("\r")) for each in (before[part], text)]
            if diff := list(difflib.unified_diff(lines[0], lines[1], f"a/{name}", f"b/{name}", lineterm="")):
                yield "\n".join(diff)
    for new in result.created:
        yield "\n".join(
            difflib.unified_diff([], new.text.splitlines(), "/dev/null", f"b/{shown(new.path)}", lineterm="")
        )


def obstacles_to(result: Plan) -> list[Problem]:
    return [Problem(old.path, obstacle) for old in result.changes if (obstacle := _obstacle(old))]


def write_all(result: Plan) -> list[Problem]:
    """The files depend on each other, so none is written if one is known not to be writable."""
    if problems := obstacles_to(result):
        result.changes.clear()
        result.created.clear()
    for new in result.created:  # first, since the others import them
        try:
            with replacing(new.path) as file:
                file.write(new.data)
        except OSError as error:
            result.changes.clear()
            return [Problem(new.path, f"it cannot be written, so nothing was changed: {error.strerror}")]
    for old, new in list(result.changes.items()):
        try:
            with replacing(old.path) as file:
                file.write(new.data)
        except OSError as error:
            problems.append(Problem(old.path, f"it cannot be written: {error.strerror}"))
            del result.changes[old]
    return problems


def _obstacle(source: Source) -> str | None:
    path = source.path.resolve()
    try:
        if path.read_bytes() != source.data:
            return "it changed while it was being migrated. Migrate again"
        is_writable = (
            path.stat().st_mode & stat.S_IWUSR and os.access(path, os.W_OK) and os.access(path.parent, os.W_OK)
        )
    except OSError as error:
        return f"it cannot be read: {error.strerror}"
    return None if is_writable else "it or its folder is read-only, so nothing was changed"
