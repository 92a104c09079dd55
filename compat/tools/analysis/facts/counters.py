"""Where the code reads `global_step` and `current_epoch`, and at which moments of a run."""

from __future__ import annotations

import ast
from collections import defaultdict
from functools import lru_cache

from compat.tools.analysis import Class, Function, Project, Role, lightning2, scope_of
from compat.tools.analysis.classes import role_of
from compat.tools.analysis.facts.fit_settings import STEP_LIMITS
from compat.tools.analysis.kinds import is_assigned, kind_of, looks_like_trainer
from compat.tools.analysis.syntax import is_set, last_name

SCRIPT, CALLBACK = "the script", "a function that is handed on"  # the moments that are no hooks
_REPORTS = ("add_", "log", "print", "info", "debug", "save", "format", "plot", "write")
_LOADERS = ("train_dataloader", "val_dataloader", "test_dataloader", "predict_dataloader")
_STEPS = frozenset({"training_step", "validation_step", "test_step", "predict_step"})


def counter_reads(project: Project, name: str) -> list[tuple[ast.Attribute, Role]]:
    """Each read of that counter, and whether it is a module's or a Trainer's."""
    found: list[tuple[ast.Attribute, Role]] = []
    for node in project.attributes(name):
        kind, owner = kind_of(project, node.value), last_name(node.value)
        role = Role.TRAINER if looks_like_trainer(project, node.value) else role_of(kind)
        if role is None and project.meaning(node.value) is None and isinstance(node.value, ast.Name):
            role = {"pl_module": Role.MODULE, "trainer": Role.TRAINER if project.class_of(node) is None else None}.get(
                owner
            )
        is_own = isinstance(kind, Class) and (is_assigned(kind, name) or kind.declares(name))
        if role in (Role.MODULE, Role.TRAINER) and role and not (is_set(node) or is_own):
            found.append((node, role))
    return found


def moments_of(project: Project, node: ast.AST) -> frozenset[str]:
    """The hooks from which it may be reached, by the names of what is called, and SCRIPT or CALLBACK."""
    hooks = {*project.release.module_hooks, *project.release.callback_hooks, *lightning2.HOOKS["LightningModule"]}
    hooks |= {*lightning2.HOOKS["Callback"], *_STEPS, *_LOADERS, "configure_optimizers"}
    moments, seen, waiting = set[str](), set[ast.AST](), [node]
    for place in waiting:  # which grows
        scope = scope_of(place)
        function = scope.node
        if function in seen:
            continue
        seen.add(function)
        if isinstance(function, ast.Module | ast.ClassDef):
            moments.add(SCRIPT)
            continue
        if not isinstance(function, Function):
            moments.add(CALLBACK)
            continue
        owner = project.class_of(function) if scope.parent and isinstance(scope.parent.node, ast.ClassDef) else None
        uses = _mentions(project).get(function.name, [])
        if owner and owner.role and (function.name in hooks or function.name == "forward"):
            steps = {each for each in _STEPS if owner.definitions(each)}
            moments |= steps if function.name == "forward" else {function.name}
            uses = [use for use in uses if last_name(getattr(use, "value", None)) in ("self", "super")]
            uses = [use for use in uses if project.class_of(use) in owner.family]
        elif owner and owner.role and not uses and not function.name.startswith(("on_", "_")):
            moments.add(SCRIPT)
        elif not uses:
            moments.add(CALLBACK)
        is_property = any(last_name(each).endswith("property") for each in function.decorator_list)
        for use in uses:
            if is_property or getattr(project.parent(use), "func", None) is use:
                waiting.append(use)
            else:
                moments.add(CALLBACK)
    return frozenset(moments)


@lru_cache(maxsize=1)
def _mentions(project: Project) -> dict[str, list[ast.expr]]:
    found: dict[str, list[ast.expr]] = defaultdict(list)
    for kind in ast.Attribute, ast.Name:
        for node in project.nodes(kind):
            if not is_set(node):
                found[last_name(node)].append(node)
    return found


def epoch_end_adds_step(project: Project, hook: Function) -> bool:
    """The release raised `global_step` as it called this hook, and the project may go by that count."""
    if not project.release.training_epoch_end_adds_step or hook.name != "training_epoch_end":
        return False
    may_be_limited = any(word in source.text for source in project.sources for word in (*STEP_LIMITS, "argparse_args"))
    return may_be_limited or bool(counter_reads(project, "global_step"))


def looks_like_label(project: Project, node: ast.AST) -> bool:
    """It is an argument of a call that reports."""
    calls = [each for each in project.ancestors(node) if isinstance(each, ast.Call)]
    return any(
        last_name(call).startswith(_REPORTS) and not project.dotted(call.func).startswith(("math", "numpy"))
        for call in calls
    )
