"""Adding hooks to a module, and giving a hook the parameters that Lightning 2 passes."""

from __future__ import annotations

import ast
import textwrap
from collections.abc import Mapping, Sequence

from compat.tools.analysis import Class, Function, lightning2
from compat.tools.analysis.facts.hooks import only_definition, optional_parameters
from compat.tools.analysis.syntax import (
    CannotRewrite,
    calls_in,
    is_on_self,
    last_name,
    parameter_names,
    receiver_of,
    unused_name,
    uses_of,
)
from compat.tools.editing.job import Job


def add_hook(job: Job, cls: Class, code: str) -> None:
    """`code` defines one hook, which the module must not have yet."""
    name = code.partition("def ")[2].partition("(")[0]
    if found := cls.definitions(name):
        raise CannotRewrite(f"To keep the old numbers, this hook also has to do: {_last_line(code)}", found[0])
    job.edit.add_method(cls, code, after=cls.methods.get("configure_optimizers"))


def extend_hook(
    job: Job,
    cls: Class,
    name: str,
    *code: str,
    last: bool = False,
    after: Function | None = None,
    takes: Sequence[str] | None = None,
) -> None:
    """Run `code` first, or `last`, in a hook. One that is missing is added, and `takes` what Lightning 2 passes."""
    if not cls.definitions(name):
        takes = [*lightning2.HOOKS["LightningModule"][name], *optional_parameters(name)] if takes is None else takes
        job.edit.add_method(cls, block(f"def {name}({', '.join(['self', *takes])})", *code), after)
    elif name not in cls.methods:
        raise CannotRewrite(f"A base or a subclass has its own `{name}`, which also has to do: {_last_line(code[-1])}")
    else:
        (job.edit.append if last else job.edit.prepend)(only_definition(cls, name), *code)


def _last_line(code: str) -> str:
    return code.splitlines()[-1].strip()


def block(header: str, *body: str) -> str:
    return f"{header}:\n" + textwrap.indent("\n".join(body), "    ")


def forwarder(name: str, like: Function, to: str) -> str:
    """A method with the parameters of `like`, which only calls the method `to`."""
    return block(f"def {name}({ast.unparse(like.args)})", f"return self.{to}({', '.join(parameter_names(like))})")


def reshape(
    job: Job, hook: Function, old: Sequence[str], new: Sequence[str], lost: Mapping[str, str]
) -> dict[str, str]:
    """`old` and `new` say what each position means. One in `new` may have a default; `=` or `=None` marks a keyword.

    `lost` has the value of each old argument that is no longer passed. Returns the body's name for each new one.
    """
    own = dict(zip(old, parameter_names(hook), strict=False))
    onward = [call for call in calls_in(hook, hook.name) if last_name(receiver_of(call)) == "super"]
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
    callers = [job.project.class_of(use) for use in job.project.attributes(hook.name) if is_on_self(use)]
    if job.project.class_of(hook) in callers:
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
        job.edit.set_arguments(call, *names.values())
    job.edit.set_parameters(hook, ", ".join(declared))
    job.edit.prepend(hook, *lines)
    return names


def add_class_attribute(job: Job, cls: Class, code: str) -> None:
    job.edit.before(cls.node.body[ast.get_docstring(cls.node) is not None], code)
