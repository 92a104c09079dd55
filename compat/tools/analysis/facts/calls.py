"""What is passed to Lightning's classes and methods, also through a subclass, `partial` or a dict."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Container, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

from compat.diagnostics import Rule, codes
from compat.releases import Release
from compat.releases.signatures import arguments_of_any_release
from compat.releases.versions import WHEN_NONE_IS_INSTALLED
from compat.tools.analysis import (
    OLD_PACKAGE,
    Class,
    Kind,
    Project,
    RawFinding,
    Role,
    base_name,
    lightning2,
    parameters,
    role_of,
)
from compat.tools.analysis.classes import lightning_class
from compat.tools.analysis.dicts import KnownEntry, keyword_entries, possible_entries
from compat.tools.analysis.facts.configs import configured_arguments
from compat.tools.analysis.facts.spreads import TRAINER_CLASS
from compat.tools.analysis.kinds import is_lightnings
from compat.tools.analysis.syntax import last_name, spreads

_INDIRECT = ("__init__", "from_argparse_args", "partial")
_REFUSE_POSITIONS = ("Trainer", "ProgressBar", "LightningLoggerBase")


@dataclass(frozen=True)
class Construction:
    call: ast.Call
    name: str  # of the Lightning class
    positional: list[ast.expr]
    named: dict[str, KnownEntry]
    is_whole: bool  # nothing comes from a place that cannot be read
    release: Release | None  # None where it is not known, or the class is the new package's

    @cached_property
    def given(self) -> dict[str, ast.expr]:
        """Each argument by its name, for a class whose signature the releases have."""
        order = (self.release or WHEN_NONE_IS_INSTALLED).signatures[self.name].names
        return dict(zip(order, self.positional, strict=False)) | {key: each.value for key, each in self.named.items()}

    def takes_default(self, name: str) -> bool:
        return self.is_whole and last_name(self.call) != "partial" and name not in self.given


def gone_arguments(name: str) -> frozenset[str]:
    return arguments_of_any_release(name) - lightning2.KEYWORDS[name]


def constructions(project: Project, name: str) -> list[Construction]:
    return _constructions(project).get(name, [])


def find_removed_arguments(
    project: Project, rule: Rule, name: str, gone: Container[str] = (), kept: int = 0
) -> Iterator[RawFinding]:
    """For one class: the keywords that are `gone`, and the first argument after those that `kept` their position."""
    start = f"Lightning 2's {name}"
    for item in configured_arguments(project, name):
        if item.key in gone:
            yield RawFinding(rule, item, item.key, f"{start} does not take `{item.key}`", fixable=False)
    kept = project.likely_release.positions_like_lightning_2.get(name, kept) if project.likely_release else kept
    is_refused = name in _REFUSE_POSITIONS
    for made in constructions(project, name):
        for key, entry in made.named.items():
            if key in gone:
                yield RawFinding(rule, entry.place, key, f"{start} does not take `{key}`")
        if len(made.positional) > kept and (is_refused or made.release):
            verb = "takes no argument by position" if is_refused else "reads this position as another argument"
            message, remedy = f"{start} {verb}", "the arguments by name, as in the guide's table"
            yield RawFinding(
                rule, made.positional[kept], "position", message, remedy, not is_refused, only_if_old=not is_refused
            )


def method_calls(project: Project, owner: Role, *names: str) -> list[ast.Call]:
    """The calls of Lightning's own methods of those names."""
    return [call for call in project.calls(*names) if is_lightnings(project, call.func, owner)]


def find_removed_keywords(project: Project, owner: Role, method: str, *gone: str) -> Iterator[RawFinding]:
    for call in method_calls(project, owner, method):
        for key, _, place in possible_entries(project, keyword_entries(call)):
            if key in gone:
                yield RawFinding(codes.FIT_ARGUMENT, place, key, f"Lightning 2's `{method}` does not take `{key}`")


@lru_cache(maxsize=1)
def _constructions(project: Project) -> dict[str, list[Construction]]:
    found = defaultdict(list)
    for call in dict.fromkeys([*project.calls(*_INDIRECT), *project.calls_where(role_of)]):
        kind, positional, holders = _called_class(project, call)
        takes_old_arguments = isinstance(kind, Class) and any(each.name == TRAINER_CLASS for each in holders)
        if kind is None or role_of(kind) is None or takes_old_arguments:
            continue
        named = {entry.key: entry for entry in possible_entries(project, keyword_entries(call))}
        is_whole = not spreads(call)
        for constructor in (each.methods["__init__"] for each in holders if "__init__" in each.methods):
            own = {each.arg for each in (*parameters(constructor), *constructor.args.kwonlyargs)}
            named = {key: entry for key, entry in named.items() if key not in own and constructor.args.kwarg}
            positional, is_whole = [], False
        positional = [each for each in positional if not isinstance(each, ast.Starred)]
        release = project.likely_release if lightning_class(kind).startswith(OLD_PACKAGE) else None
        found[base_name(kind)].append(Construction(call, base_name(kind), positional, named, is_whole, release))
    return found


def _called_class(project: Project, call: ast.Call) -> tuple[Kind | None, list[ast.expr], list[Class]]:
    """With the positional arguments, and the project's classes whose constructors see the arguments first."""
    function, positional = call.func, call.args
    if isinstance(function, ast.Attribute) and function.attr in ("__init__", "from_argparse_args"):
        function, positional = function.value, positional[1:]
        if isinstance(function, ast.Call) and last_name(function.func) == "super":
            cls = project.class_of(call)
            return cls, call.args, cls.lineage()[1:] if cls else []
    elif last_name(function) == "partial" and positional:
        function, positional = positional[0], positional[1:]
    kind = project.meaning(function)
    return kind if isinstance(kind, Kind) else None, positional, kind.lineage() if isinstance(kind, Class) else []
