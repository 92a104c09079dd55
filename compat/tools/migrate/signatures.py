"""Giving a hook the parameters that Lightning 2 passes, under the names that its body uses."""

from __future__ import annotations

import ast
from collections.abc import Mapping, Sequence

from compat.tools.migrate.job import Job
from compat.tools.migrate.syntax import (
    Unsure,
    calls_in,
    is_on_self,
    last_name,
    parameter_names,
    unused_name,
    uses_of,
)
from compat.tools.outline import Function


def reshape(
    job: Job, hook: Function, old: Sequence[str], new: Sequence[str], lost: Mapping[str, str]
) -> dict[str, str]:
    """`old` and `new` say what each position means. One in `new` may have a default; `=` or `=None` marks a keyword.

    `lost` has the value of each old argument that is no longer passed. Returns the body's name for each new one.
    """
    own = dict(zip(old, parameter_names(hook), strict=False))
    onward = [call for call in calls_in(hook, hook.name) if last_name(getattr(call.func, "value", None)) == "super"]
    handed_on = {each.value if isinstance(each, ast.Starred) else each for call in onward for each in call.args}
    handed_on |= {each.value for call in onward for each in call.keywords}
    rest = [each.arg for each in (hook.args.vararg, hook.args.kwarg) if each]
    is_as_given = all(isinstance(each, ast.Name) and each.id in (*own.values(), *rest) for each in handed_on)

    def uses(name: str) -> list[ast.Name]:
        return [each for each in uses_of(name, hook) if each not in handed_on]

    if not is_as_given or any(map(uses, rest)) or len(parameter_names(hook)) > len(old):
        raise Unsure(
            f"Lightning 2 passes `{hook.name}` ({', '.join(each.rstrip('=') for each in new)}). Rewrite it for those"
        )
    if any(
        is_on_self(use) and job.project.class_of(use) is job.project.class_of(hook)
        for use in job.project.attributes(hook.name)
    ):
        raise Unsure(f"Other code calls `{hook.name}` with its old arguments. Rewrite both")

    annotations = {each.arg: f": {job.edit.code(each.annotation)}" for each in hook.args.args if each.annotation}
    names, declared, lines = {}, ["self"], []
    for entry in new:
        meaning, is_special, default = entry.partition("=")
        by_keyword = is_special and default in ("", "None")
        name = names[meaning] = meaning if by_keyword else own.get(meaning) or unused_name(meaning, hook)
        if own.get(meaning, name) != name:
            if uses(name):
                raise Unsure(f"Lightning 2 passes `{name}` by keyword. Give the parameter that name")
            for use in uses(own[meaning]):
                job.edit.replace(use, name)
        annotation = annotations.get(name, "")
        declared.append(name + annotation + (f"{' = ' if annotation else '='}{default}" if default else ""))
    for meaning, name in own.items():
        if meaning not in names and any(isinstance(use.ctx, ast.Load) for use in uses(name)):
            if meaning not in lost:
                raise Unsure(f"Lightning 2 does not pass `{name}` to `{hook.name}`. Keep what it held yourself")
            lines.append(f"{name} = {lost[meaning]}")
    for call in onward:
        job.edit.arguments(call, dict.fromkeys([*call.args, *call.keywords], ()), list(names.values()))
    job.edit.set_parameters(hook, ", ".join(declared))
    job.edit.prepend(hook, *lines)
    return names
