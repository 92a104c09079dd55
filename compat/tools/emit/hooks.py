"""Adding hooks to a module, and giving a hook the parameters that Lightning 2 passes."""

from __future__ import annotations

import ast
from collections.abc import Mapping, Sequence

from compat.tools.analysis import Class, Function
from compat.tools.analysis.facts.hooks import in_family, only_definition
from compat.tools.analysis.syntax import (
    CannotRewrite,
    calls_in,
    is_on_self,
    last_name,
    parameter_names,
    unused_name,
    uses_of,
)
from compat.tools.editing.job import Job


def add_hook(job: Job, cls: Class, code: str, after: Function | None = None) -> None:
    """`code` defines one hook, which the module must not have yet."""
    name = code.partition("def ")[2].partition("(")[0]
    if found := in_family(cls, name):
        raise CannotRewrite(
            f"To keep the old numbers, this hook also has to do: {code.splitlines()[-1].strip()}", found[0][1]
        )
    job.edit.add_method(cls, code, after)


def extend_hook(
    job: Job, cls: Class, header: str, *code: str, last: bool = False, after: Function | None = None
) -> None:
    """Run `code` first, or `last`, in the hook that `header` declares. It is added if the module lacks it."""
    name = header.partition("(")[0]
    if not in_family(cls, name):
        body = "".join(f"\n    {line}" for text in code for line in text.split("\n"))
        job.edit.add_method(cls, f"def {header}:{body}", after)
    elif name not in cls.methods:
        raise CannotRewrite(
            f"A base or a subclass has its own `{name}`, which also has to do: {code[-1].splitlines()[-1].strip()}"
        )
    else:
        (job.edit.append if last else job.edit.prepend)(only_definition(cls, name), *code)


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
        raise CannotRewrite(
            f"Lightning 2 passes `{hook.name}` ({', '.join(each.rstrip('=') for each in new)}). Rewrite it for those"
        )
    if any(
        is_on_self(use) and job.project.class_of(use) is job.project.class_of(hook)
        for use in job.project.attributes(hook.name)
    ):
        raise CannotRewrite(f"Other code calls `{hook.name}` with its old arguments. Rewrite both")

    annotations = {each.arg: f": {job.edit.code(each.annotation)}" for each in hook.args.args if each.annotation}
    names, declared, lines = {}, ["self"], []
    for entry in new:
        meaning, is_special, default = entry.partition("=")
        by_keyword = is_special and default in ("", "None")
        name = names[meaning] = meaning if by_keyword else own.get(meaning) or unused_name(meaning, hook)
        if own.get(meaning, name) != name:
            if uses(name):
                raise CannotRewrite(f"Lightning 2 passes `{name}` by keyword. Give the parameter that name")
            for use in uses(own[meaning]):
                job.edit.replace(use, name)
        annotation = annotations.get(name, "")
        declared.append(name + annotation + (f"{' = ' if annotation else '='}{default}" if default else ""))
    for meaning, name in own.items():
        if meaning not in names and any(isinstance(use.ctx, ast.Load) for use in uses(name)):
            if meaning not in lost:
                raise CannotRewrite(f"Lightning 2 does not pass `{name}` to `{hook.name}`. Keep what it held yourself")
            lines.append(f"{name} = {lost[meaning]}")
    for call in onward:
        job.edit.arguments(call, dict.fromkeys([*call.args, *call.keywords], ()), list(names.values()))
    job.edit.set_parameters(hook, ", ".join(declared))
    job.edit.prepend(hook, *lines)
    return names


def add_class_attribute(job: Job, cls: Class, code: str) -> None:
    job.edit.before(cls.node.body[ast.get_docstring(cls.node) is not None], code)
