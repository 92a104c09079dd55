"""Finding the hooks of a module or a callback."""

from __future__ import annotations

import ast
from collections.abc import Container, Iterator, Sequence

from compat.releases import Release
from compat.releases.behaviour.hooks import HookTable
from compat.releases.hook_likeness import CALLBACK_HOOKS, MODULE_HOOKS
from compat.tools.analysis import Class, Function, Project, Role, parameters
from compat.tools.analysis.syntax import CannotRewrite, is_on_self, last_name

STAGES = ("training", "validation", "test")
STEPS = ("training_step", "validation_step", "test_step", "predict_step")
BY_LOADER = tuple(f"on_{stage}_batch" for stage in ("validation", "test", "predict"))
CLIPPING_KEYWORDS = ("gradient_clip_val", "gradient_clip_algorithm")


def epoch_end_names(stage: str) -> tuple[str, ...]:
    return (f"{stage}_epoch_end",) if stage == "training" else (f"{stage}_end", f"{stage}_epoch_end")


def step_end_names(stage: str) -> tuple[str, ...]:
    return ("training_step_end", "training_end") if stage == "training" else (f"{stage}_step_end",)


def stage_hook(stage: str, moment: str) -> str:
    """Such as `on_train_epoch_end`."""
    return f"on_{'train' if stage == 'training' else stage}_{moment}"


EPOCH_ENDS = tuple(name for stage in STAGES for name in epoch_end_names(stage))
STEP_ENDS = tuple(name for stage in STAGES for name in step_end_names(stage))


def called_hooks(release: Release, cls: Class) -> HookTable:
    return release.callback_hooks if cls.role is Role.CALLBACK else release.module_hooks


def optional_parameters(name: str) -> list[str]:
    """Those that Lightning 2 passes to a hook only at times, or by keyword."""
    if name == "configure_gradient_clipping":
        return [f"{each}=None" for each in CLIPPING_KEYWORDS]
    return ["dataloader_idx=0"] * name.startswith(BY_LOADER)


def members(cls: Class) -> Iterator[tuple[str, ast.stmt]]:
    """Methods, and second names for them: `test_end = validation_end`."""
    yield from cls.methods.items()
    for assignment in cls.scope.nodes(ast.Assign):
        if not isinstance(assignment.value, ast.Constant):
            yield from ((target.id, assignment) for target in assignment.targets if isinstance(target, ast.Name))


def old_hooks(project: Project, cls: Class, names: Container[str]) -> list[tuple[str, ast.stmt]]:
    """Those of `names` that `cls` defines as hooks."""
    return [(name, node) for name, node in members(cls) if name in names and not is_plain_method(project, cls, name)]


def is_plain_method(project: Project, cls: Class, name: str) -> bool:
    """It is named like a hook that went long before the project's release."""
    release = project.sure_release
    if release is None or not release.uncalled_hooks_are_plain_methods:
        return False
    called_by_some = MODULE_HOOKS if cls.role is Role.MODULE else CALLBACK_HOOKS if cls.role is Role.CALLBACK else ()
    return name in called_by_some and name not in called_hooks(release, cls)


def calls_itself(cls: Class, name: str) -> bool:
    """Then a hook that Lightning 2 lacks may live on as a helper."""
    return any(node.attr == name and is_on_self(node) for node in cls.nodes(ast.Attribute))


def own_parameters(method: Function) -> tuple[list[ast.arg], int]:
    """Those after `self`, and how many of them have no default."""
    is_static = any(last_name(each) == "staticmethod" for each in method.decorator_list)
    own = parameters(method)[0 if is_static else 1 :]
    return own, len(own) - len(method.args.defaults)


def only_definition(cls: Class, *names: str) -> Function:
    """The one definition that `cls`, its ancestors and its subclasses have among `names`."""
    bindings = cls.bindings(*names)
    if len(bindings) != 1 or not isinstance(bindings[0], Function):
        owners = [f"`{each.name}`" for each in cls.family if any(name in each.scope.bindings for name in names)]
        if not owners:
            raise CannotRewrite(f"This needs the module's `{names[-1]}`, which is not in these files. Add its file")
        raise CannotRewrite(
            f"This rewrite needs a single `def {names[-1]}`, but {' and '.join(owners[:2])} "
            f"{'both define it' if len(owners) > 1 else 'defines it twice, or assigns it'}. Merge the definitions"
        )
    return bindings[0]


def require_called(release: Release, cls: Class, name: str, otherwise: str) -> None:
    if name not in called_hooks(release, cls):
        raise CannotRewrite(
            f"Lightning {release.version} never called `{name}`, so this code did not run. If the release is right, "
            f"remove it, or {otherwise}"
        )


def require_own_log(cls: Class | None) -> None:
    if cls is not None and cls.shadows("log", "log_dict"):
        raise CannotRewrite(
            "The new code needs Lightning's self.log, but the module has a `log` or `log_dict` of its own. Rename yours"
        )


def trained_roots(project: Project, modules: Sequence[Class] | None = None) -> list[Class]:
    """For each line of modules that can be trained, the first that has a `training_step`."""
    lines = [cls.lineage() for cls in (project.modules if modules is None else modules)]
    having = [[each for each in line if "training_step" in each.methods] for line in lines]
    return list(dict.fromkeys(line[-1] for line in having if line))
