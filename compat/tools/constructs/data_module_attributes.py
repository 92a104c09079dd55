"""A data module declares the transforms, the shape and the flags that its base class used to have."""

from __future__ import annotations

import ast

from compat.diagnostics import codes
from compat.tools.analysis import Class, Role
from compat.tools.analysis.facts.hooks import only_definition
from compat.tools.analysis.kinds import kind_of
from compat.tools.analysis.syntax import CannotRewrite, arguments_of, calls_in, is_set, last_name, parameter_names
from compat.tools.editing.job import Job
from compat.tools.emit.hooks import add_class_attribute
from compat.tools.registry import Phase, fixer

ARGUMENTS = ("train_transforms", "val_transforms", "test_transforms", "dims")
_FLAGS = {
    "has_prepared_data": "prepare_data",
    **{f"has_setup_{stage}": "setup" for stage in ("fit", "validate", "test", "predict")},
}
_SIZE = "def size(self, dim=None):\n    return self.dims if dim is None else self.dims[dim]"


@fixer(Phase.SPELL_OUT)
def rewrite(job: Job) -> None:
    for cls in job.project.with_role(Role.DATAMODULE):
        if cls.lightning_base not in cls.bases:
            continue
        constructor = cls.methods.get("__init__")
        for call in calls_in(constructor, "__init__") if constructor else ():
            with job.attempt(codes.MODULE_ATTRIBUTE, call):
                _assign_arguments(job, call)
        reads = _reads(job, cls)
        for name, node in reads.items():
            with job.attempt(codes.MODULE_ATTRIBUTE, node):
                if name in _FLAGS:
                    _keep_flag(job, cls, name, node)
                elif name == "size":
                    job.edit.add_method(cls, _SIZE)
                else:
                    add_class_attribute(job, cls, f"{name} = {'()' if name == 'dims' else None}")


def _assign_arguments(job: Job, call: ast.Call) -> None:
    by_position = ARGUMENTS if last_name(getattr(call.func, "value", None)) == "super" else ("self", *ARGUMENTS)
    given = {name: value for name, value in arguments_of(call, by_position).items() if name in ARGUMENTS}
    job.edit.arguments(call, dict.fromkeys(given.values(), ()))
    lines = (f"self.{name} = {job.edit.code(value)}" for name, value in given.items())
    job.edit.after(job.project.statement_of(call), *lines)


def _reads(job: Job, cls: Class) -> dict[str, ast.Attribute]:
    """The first use of each name that the class still has to declare."""
    project, found = job.project, dict[str, ast.Attribute]()
    for node in project.attributes(*ARGUMENTS, *_FLAGS, "size"):
        kind, holder = kind_of(project, node.value), last_name(node.value).lower()
        is_named_so = holder in ("dm", "datamodule", "data_module") or (holder == "data" and cls.shadows("dims"))
        may_be_one = kind is None and (is_named_so or (node.attr not in ("size", "dims") and holder != "self"))
        is_own = cls.declares(node.attr) or (node.attr != "size" and _is_always_assigned(cls, node.attr))
        is_own = is_own or (node.attr in ("size", *_FLAGS) and cls.shadows(node.attr))
        if (kind in cls.family or may_be_one) and not is_set(node) and not is_own:
            found.setdefault(node.attr, node)
    if "size" in found and not (cls.declares("dims") or _is_always_assigned(cls, "dims")):
        found.setdefault("dims", found["size"])
    return found


def _is_always_assigned(cls: Class, name: str) -> bool:
    statements = cls.methods["__init__"].body if "__init__" in cls.methods else []
    return any(last_name(target) == name for each in statements for target in getattr(each, "targets", ()))


def _keep_flag(job: Job, cls: Class, name: str, use: ast.Attribute) -> None:
    hook = only_definition(cls, _FLAGS[name])
    if job.project.function_of(use) is hook or (hook.name == "setup" and not parameter_names(hook)):
        raise CannotRewrite(
            f"Lightning 2's LightningDataModule has no `{name}`. Set a flag of your own in `{hook.name}`"
        )
    add_class_attribute(job, cls, f"{name} = False")
    stage = name.removeprefix("has_setup_")
    value = "= True" if hook.name != "setup" else f'|= {parameter_names(hook)[0]} in (None, "{stage}")'
    job.edit.prepend(hook, f"self.{name} {value}")
