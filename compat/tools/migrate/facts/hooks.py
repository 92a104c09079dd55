"""Finding a module's hooks, and giving it new ones."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence

from compat.tools.classes import Class
from compat.tools.migrate.job import Job
from compat.tools.migrate.project import Project
from compat.tools.migrate.syntax import Unsure, is_on_self, last_name, within
from compat.tools.outline import Function

STAGES = ("training", "validation", "test")


def epoch_end_names(stage: str) -> tuple[str, ...]:
    return (f"{stage}_epoch_end",) if stage == "training" else (f"{stage}_end", f"{stage}_epoch_end")


def step_end_names(stage: str) -> tuple[str, ...]:
    return ("training_step_end", "training_end") if stage == "training" else (f"{stage}_step_end",)


def in_family(cls: Class, *names: str) -> list[tuple[Class, Function]]:
    return [(each, each.methods[name]) for each in cls.family() for name in names if name in each.methods]


def sole(cls: Class, *names: str) -> Function:
    """The one definition that `cls`, its ancestors and its heirs have among `names`."""
    found = in_family(cls, *names)
    bindings = [binding for each in cls.family() for name in names for binding in each.scope.bindings.get(name, ())]
    if len(found) != 1 or len(bindings) != 1:
        amount = "more than one" if bindings else "no"
        raise Unsure(f"This module, with its bases and heirs, has {amount} `{names[-1]}`. Rewrite them by hand")
    return found[0][1]


def hides(project: Project, cls: Class, *names: str) -> bool:
    """It has a method or an attribute of its own under one of those names."""
    return any(
        name in each.scope.bindings or name in project.index.own_attributes(each)
        for each in cls.family()
        for name in names
    )


def require_own_log(project: Project, cls: Class | None) -> None:
    if cls is not None and hides(project, cls, "log", "log_dict"):
        raise Unsure("This module's own `log` hides Lightning's, which is needed here. Rename it")


def trained_roots(project: Project, modules: Sequence[Class] | None = None) -> list[Class]:
    """For each line of modules that can be trained, the first that has a `training_step`."""
    lines = [cls.lineage() for cls in (project.modules if modules is None else modules)]
    having = [[each for each in line if "training_step" in each.methods] for line in lines]
    return list(dict.fromkeys(line[-1] for line in having if line))


def reached_from(cls: Class, *names: str) -> Iterator[Function]:
    """Those methods, and each that they call on `self`."""
    waiting, seen = list(names), set(names)
    for name in waiting:
        for _, function in in_family(cls, name):
            yield function
            called = {each.attr for each in within(function, ast.Attribute) if is_on_self(each)}
            called |= {"forward" for call in within(function, ast.Call) if last_name(call) == "self"}
            waiting += sorted(called - seen)
            seen |= called


def add_hook(job: Job, cls: Class, code: str, after: Function | None = None) -> None:
    """`code` defines one hook, which the module must not have yet."""
    name = code.partition("def ")[2].partition("(")[0]
    if found := in_family(cls, name):
        raise Unsure(f"To keep the old numbers, this hook also has to do: {code.splitlines()[-1].strip()}", found[0][1])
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
        raise Unsure(
            f"A base or an heir has its own `{name}`, which also has to do: {code[-1].splitlines()[-1].strip()}"
        )
    else:
        (job.edit.append if last else job.edit.prepend)(sole(cls, name), *code)
