"""A name that one call of a hook logs twice. The later value replaced the earlier; Lightning 2 refuses, or averages."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from compat.diagnostics import codes
from compat.tools.analysis import Function, Project, scope_of
from compat.tools.analysis.dicts import loose_content
from compat.tools.analysis.facts.metrics import log_calls
from compat.tools.analysis.syntax import (
    CannotRewrite,
    arguments_of,
    called_in,
    is_plain,
    is_set,
    last_name,
    literal,
    quoted,
    receiver_of,
    text_of,
    texts_in,
    uses_of,
    within,
    words_in,
)
from compat.tools.editing.job import Job
from compat.tools.emit.hooks import block
from compat.tools.registry import fixer

_ADVICE = "`{}` is logged again further down, and only the later value counted. Lightning 2 refuses that. Log it once"


@fixer()
def rewrite(job: Job) -> None:
    if job.release.self_log_counts == "live":
        return
    project = job.project
    for function in (method for cls in (*project.modules, *project.callbacks) for method in cls.methods.values()):
        calls = sorted(
            (x for x in log_calls(function) if isinstance(project.parent(x), ast.Expr)), key=lambda x: x.lineno
        )
        for place, first in enumerate(calls):
            later = [each for each in calls[place + 1 :] if _surely_follows(project, first, each)]
            with job.attempt(codes.FIT_ARGUMENT, first):
                if last_name(first) == "log":
                    _drop_value(job, function, first, later)
                else:
                    _drop_entries(job, first, later)


def _surely_follows(project: Project, first: ast.Call, second: ast.Call) -> bool:
    function = scope_of(first)
    leaves = any(first.lineno < each.lineno < second.lineno for each in function.nodes(ast.Return))
    return scope_of(second) is function and project.statement_of(second) in project.blocks_around(first) and not leaves


def _subject(call: ast.Call) -> ast.expr | None:
    """The name that it logs, or the dict."""
    given = arguments_of(call, ("name",))
    return given.get("name") or given.get("dictionary")


def _logs(project: Project, call: ast.Call, name: str) -> bool | None:
    """None if it logs a dict that may have that key."""
    if last_name(call) == "log":
        return text_of(_subject(call)) == name
    content = loose_content(project, _subject(call))
    keys = [each.key for each in content.entries] if content else [None]
    if name in keys or None not in keys:
        return name in keys
    end = name.rpartition("/")[2]
    is_spelled = any(text == name or (text.endswith(f"/{end}") and "/" in name) for text in _keys_in(project))
    return None if is_spelled else False


def _keys_in(project: Project) -> Iterator[str]:
    """The texts from which the project's dicts get their keys."""
    keys = [key for node in project.nodes(ast.Dict) for key in node.keys if key]
    keys += [node.slice for node in project.nodes(ast.Subscript) if is_set(node)]
    return (text for key in keys for text in texts_in(key))


def _drop_value(job: Job, function: Function, first: ast.Call, later: list[ast.Call]) -> None:
    project, edit, name = job.project, job.edit, text_of(_subject(first))
    verdicts = {each: _logs(project, each, name) for each in later} if name else {}
    statement = project.statement_of(first)
    if True in verdicts.values():
        if called_in(first) - {"log", "mean", "sum", "item", "detach", "float"}:
            raise CannotRewrite(_ADVICE.format(name))
        again = next(each for each, verdict in verdicts.items() if verdict)
        edit.instead(statement, *_forks(job, function, first, again))
    elif doubtful := [each for each, verdict in verdicts.items() if verdict is None and _differs(first, each)]:
        entries = _subject(doubtful[0])
        if entries is not None and _is_ready(function, entries, first):
            test = block(f"if {quoted(name)} not in {edit.code(entries)}", edit.code(first))
            forks = _forks(job, function, first, doubtful[0])
            edit.instead(statement, "\n".join([test, *[block("else", *forks)] * bool(forks)]))


def _differs(first: ast.Call, second: ast.Call) -> bool:
    return sorted(map(ast.dump, first.keywords)) != sorted(map(ast.dump, second.keywords))


def _is_ready(function: Function, entries: ast.expr, first: ast.Call) -> bool:
    """The dict has all its keys by the time of the first call."""
    uses = [
        use for word in words_in(entries) for use in uses_of(word, function) if use not in within(entries, ast.Name)
    ]
    return is_plain(entries) and all(use.lineno <= (first.end_lineno or 0) or not is_set(use) for use in uses)


def _is_forked(function: Function, call: ast.Call) -> bool:
    given = arguments_of(call)
    is_training = function.name.startswith("train")
    return (
        literal(given.get("on_step"), is_training) is True and literal(given.get("on_epoch"), not is_training) is True
    )


def _forks(job: Job, function: Function, first: ast.Call, second: ast.Call) -> list[str]:
    """A value that was logged on step and on epoch kept its two further names."""
    given, edit = arguments_of(first, ("name", "value")), job.edit
    if not _is_forked(function, first) or _is_forked(function, second):
        return []
    rest = [
        f"{x.arg}={edit.code(x.value)}" for x in first.keywords if x.arg not in ("name", "value", "on_step", "on_epoch")
    ]
    return [
        f"{edit.code(receiver_of(first))}.log({', '.join([name, edit.code(given['value']), levels, *rest])})"
        for name, levels in (
            (quoted(f"{text_of(given['name'])}_step"), "on_step=True, on_epoch=False"),
            (quoted(f"{text_of(given['name'])}_epoch"), "on_step=False, on_epoch=True"),
        )
    ]


def _drop_entries(job: Job, first: ast.Call, later: list[ast.Call]) -> None:
    project, entries = job.project, _subject(first)
    names: list[str | None] = []
    for call in later:
        content = loose_content(project, _subject(call)) if last_name(call) == "log_dict" else None
        names += [each.key for each in content.entries] if content else [text_of(_subject(call))]
    again = [name for name in dict.fromkeys(names) if name and _logs(project, first, name) is not False]
    if entries is not None and again:
        test = f"key != {quoted(again[0])}" if len(again) == 1 else f"key not in ({', '.join(map(quoted, again))})"
        job.edit.replace(entries, f"{{key: value for key, value in {job.edit.operand(entries)}.items() if {test}}}")
