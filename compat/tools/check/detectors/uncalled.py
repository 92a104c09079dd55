"""Methods that look like hooks, and that neither Lightning nor the project's own code calls."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from compat.diagnostics import codes
from compat.releases.hook_likeness import (
    CALLBACK_HOOKS,
    CALLED_BY_NAME,
    MODULE_HOOKS,
    looks_like_hook,
)
from compat.tools.check import modern
from compat.tools.check.detectors.hooks import is_reported_as_removed
from compat.tools.check.findings import Sighting
from compat.tools.check.project import Project
from compat.tools.check.syntax import last_name
from compat.tools.classes import Class, Role, lightning_path
from compat.tools.index import PLAIN_BASES
from compat.tools.outline import Function, parameters
from compat.tools.sources import Source

# Lightning 2 calls these too, with parameters that vary.
_STEPS = ("training_step", "validation_step", "test_step", "predict_step")
_CALLED_TODAY = {
    Role.MODULE: {*modern.HOOKS["LightningModule"], *_STEPS, *CALLED_BY_NAME},
    Role.CALLBACK: {*modern.HOOKS["Callback"]},
}
# Any other decorator may register the method somewhere.
_PLAIN_DECORATORS = ("rank_zero_only", "no_grad", "inference_mode", "staticmethod")


def detect(source: Source, project: Project) -> Iterator[Sighting]:
    release, rule = project.sure_release, codes.UNCALLED_HOOK
    for cls in project.index.classes_in(source):
        for name, method in cls.methods.items() if cls.role in _CALLED_TODAY else ():
            if release is not None and method in project.dormant_hooks and not _is_mentioned(name, project):
                message = f"Lightning {release.version} never calls `{name}`, and Lightning 2 does"
                yield Sighting(rule, method, name, message, "another name or no such method, to train as before")
            elif _is_dead(cls, method, project):
                yield Sighting(rule, method, name)


def _is_dead(cls: Class, method: Function, project: Project) -> bool:
    name, role = method.name, cls.role or Role.MODULE
    if name in _CALLED_TODAY[role] or not looks_like_hook(name, [each.arg for each in parameters(method)]):
        return False
    if (release := project.sure_release) is None:
        is_called = name in (MODULE_HOOKS if role is Role.MODULE else CALLBACK_HOOKS)
    else:
        is_called = name in (release.module_hooks if role is Role.MODULE else release.callback_hooks)
    return not (
        is_called
        or is_reported_as_removed(name, cls, project)
        or any(last_name(getattr(each, "func", each)) not in _PLAIN_DECORATORS for each in method.decorator_list)
        or _has_unread_base(cls, project)
        or _is_mentioned(name, project)
        or _builds_names(cls, project)
    )


def _has_unread_base(cls: Class, project: Project) -> bool:
    """A base in another package may have hooks of its own."""
    bases = (base for each in project.family(cls) for base in each.foreign_bases())
    return any(lightning_path(base) is None and not base.startswith(PLAIN_BASES) for base in bases)


def _is_mentioned(name: str, project: Project) -> bool:
    """As an attribute, a variable or a string. A call of `super()` only passes it on."""
    for source in (each for each in project.sources if name in each.text):
        if source.is_yaml or any(_mentions(node, name) for node in ast.walk(source.tree)):
            return True
    return False


def _mentions(node: ast.AST, name: str) -> bool:
    if isinstance(node, ast.Attribute):
        return node.attr == name and not (isinstance(node.value, ast.Call) and last_name(node.value.func) == "super")
    return name in (getattr(node, "id", None), getattr(node, "value", None))


def _builds_names(cls: Class, project: Project) -> bool:
    """`getattr(self, f"on_{stage}_end")`."""
    calls = (call for scope in project.method_scopes(cls) for call in scope.nodes(ast.Call))
    lookups = (call for call in calls if last_name(call.func) == "getattr" and len(call.args) > 1)
    return any(last_name(each.args[0]) == "self" and not isinstance(each.args[1], ast.Constant) for each in lookups)
