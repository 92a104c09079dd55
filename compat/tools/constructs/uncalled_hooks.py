"""Methods that look like hooks and that nothing calls, and those that only Lightning 2 would call."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence

from compat.diagnostics import codes
from compat.releases import Release
from compat.releases.hook_likeness import CALLBACK_HOOKS, CALLED_BY_NAME, MODULE_HOOKS, NEW_ONLY_HOOKS, looks_like_hook
from compat.tools.analysis import Class, Function, Project, RawFinding, Role, lightning2, lightning_path, parameters
from compat.tools.analysis.classes import ROLE_CLASSES, is_in_old_package
from compat.tools.analysis.facts.hooks import EPOCH_ENDS, STEP_ENDS, STEPS, called_hooks, old_hooks
from compat.tools.analysis.facts.inheritance import (
    definers,
    has_unread_base,
    onward_calls,
    owner_of,
    unused_member,
    uses_of_method,
    with_heirs,
)
from compat.tools.analysis.facts.order import SUCCESSORS
from compat.tools.analysis.syntax import arguments_of, is_on_self, last_name
from compat.tools.constructs import removed_hooks
from compat.tools.editing.job import Job
from compat.tools.emit.methods import rename_method
from compat.tools.registry import Phase, finder, fixer

_CALLED_TODAY = {
    Role.MODULE: {*lightning2.HOOKS["LightningModule"], *STEPS, *CALLED_BY_NAME},
    Role.CALLBACK: {*lightning2.HOOKS["Callback"]},
}
_OTHER_HOOKS = ("setup", "teardown", "prepare_data", "optimizer_zero_grad")
# The other hooks that a release lacked are those that half-migrated code has on purpose.
_EASILY_MISPLACED = (
    *("setup", "teardown", "prepare_data", "on_before_zero_grad", "on_fit_start", "on_fit_end"),
    *(f"on_{stage}_{moment}" for stage in ("train", "validation", "test") for moment in ("start", "end")),
)
_UNUSED = "_unused_"  # what `migrate` puts before the name of a hook that never ran
# Any other decorator may register the method somewhere.
_PLAIN_DECORATORS = ("rank_zero_only", "no_grad", "inference_mode", "staticmethod")


@finder
def find(project: Project) -> Iterator[RawFinding]:
    release, rule = project.sure_release, codes.UNCALLED_HOOK
    dormant = _dormant_hooks(project, release) if release and not project.has_switched else []
    for cls in *project.modules, *project.callbacks:
        for name, method in cls.methods.items():
            if release and method in dormant and not _is_mentioned(name, project):
                message = f"Lightning {release.version} never calls `{name}`, and Lightning 2 does"
                yield RawFinding(rule, method, name, message, "another name or no such method, to train as before")
            elif _is_dead(cls, method, project):
                yield RawFinding(rule, method, name)


@fixer(Phase.GUARD)
def guard(job: Job) -> None:
    """A single `self.log` makes a run call these, and so does the switch."""
    project = job.project
    dormant = _dormant_hooks(project, job.release)
    if project.sure_release is None:  # then such a hook more likely means that the guess is wrong
        _leave_todos(job, dormant)
        return
    for method in (*dormant, *_dead_old_hooks(job)):
        cls = project.class_of(method)
        assert cls is not None
        if cls is (group := definers(cls, method.name))[0] and not _is_left_to_user(job, method):
            with job.attempt(codes.UNCALLED_HOOK, method):
                _retire(job, group, method)


def _dead_old_hooks(job: Job) -> Iterator[Function]:
    """Hooks of other old releases than the project's, and epoch ends that one under the older name overruled."""
    project = job.project
    for cls in (*project.modules, *project.callbacks):
        names = (*SUCCESSORS, *(EPOCH_ENDS + STEP_ENDS) * (cls.role is Role.MODULE))
        called = called_hooks(job.release, cls)
        for name, method in old_hooks(project, cls, names):
            older = name.replace("_epoch_end", "_end") if name.startswith(("validation_epoch", "test_epoch")) else ""
            is_overruled = older in called and all(owner_of(each, older) for each in with_heirs(cls))
            rule = codes.EPOCH_END if name in EPOCH_ENDS else codes.REMOVED_HOOK
            is_dead = name not in called or is_overruled
            if isinstance(method, Function) and is_dead and not job.is_ignored(rule, method):
                yield method


def _retire(job: Job, group: Sequence[Class], method: Function) -> None:
    """Under another name it stays as it was: a plain method, which only the project's own code calls."""
    name, onward = method.name, {call.func for cls in group for call in onward_calls(cls.methods[method.name])}
    is_called = any(use not in onward for use in uses_of_method(job.project, group, name)[0])
    new = unused_member(group, f"_{name}" if is_called else _UNUSED + name)
    rename_method(job, group, name, new)
    if not is_called:
        job.note(
            f"Lightning {job.release.version} never called `{name}` here, so it is renamed to `{new}`, and training "
            "stays as it was. If it did run for you, migrate the old code again with the right `--release`.",
            method,
        )


def _is_left_to_user(job: Job, method: Function) -> bool:
    return job.is_ignored(codes.REMOVED_HOOK, method) and job.selects(codes.REMOVED_HOOK)


@fixer(Phase.PREPARE)
def review(job: Job) -> None:
    """A half-migrated module may have hooks of callbacks or of newer releases that were never meant to run."""
    names = [name for name in _EASILY_MISPLACED if name not in job.release.module_hooks]
    if job.selects(codes.OLD_PACKAGE) and not job.project.has_switched:
        _leave_todos(job, [method for _, method in job.project.methods(*names)])


def _leave_todos(job: Job, methods: list[Function]) -> None:
    for method in methods:
        if not _is_left_to_user(job, method):
            message = f"Release {job.release.version} never called `{method.name}`, and Lightning 2 does"
            job.todo(codes.UNCALLED_HOOK, method, f"{message}. Rename or remove it, or give the right --release")


def _dormant_hooks(project: Project, release: Release) -> list[Function]:
    """There are none in code that shows a sign of Lightning 2, since a run of such code calls them too."""
    lacking = [method for cls in (*project.modules, *project.callbacks) for method in _hooks_it_lacks(cls, release)]
    if not lacking or any(method.name in NEW_ONLY_HOOKS for method in lacking) or _uses_lightning_2(project, release):
        return []
    callers = {project.class_of(call) for call in project.calls("log", "log_dict") if is_on_self(call.func)}
    logs = any(cls in callers and not cls.shadows("log") for cls in project.modules)
    return [] if logs and not release.has_self_log else lacking


def _hooks_it_lacks(cls: Class, release: Release) -> Iterator[Function]:
    todays, called = lightning2.HOOKS[ROLE_CLASSES[cls.role]], (*called_hooks(release, cls), *CALLED_BY_NAME)
    for name, method in cls.methods.items():
        is_event = name.startswith("on_") or name in (*_OTHER_HOOKS, *NEW_ONLY_HOOKS)
        if is_event and name in todays and name not in called:
            yield method


def _uses_lightning_2(project: Project, release: Release) -> bool:
    """It imports it, or gives the Trainer an argument that only Lightning 2 has."""
    imports_it = any(lightning_path(name) is not None and not is_in_old_package(name) for name in project.imports)
    given = {name for call in project.lightning_calls("Trainer") for name in arguments_of(call)}
    return imports_it or bool(given.difference(release.signatures["Trainer"].names) & lightning2.KEYWORDS["Trainer"])


def _is_dead(cls: Class, method: Function, project: Project) -> bool:
    name, role = method.name, cls.role or Role.MODULE
    if name in _CALLED_TODAY[role] or not looks_like_hook(name, [each.arg for each in parameters(method)]):
        return False
    if name.startswith(_UNUSED):
        return False
    if (release := project.sure_release) is None:
        is_called = name in (MODULE_HOOKS if role is Role.MODULE else CALLBACK_HOOKS)
    else:
        is_called = name in called_hooks(release, cls)
    return not (
        is_called
        or name in dict(removed_hooks.removed_hooks_of(project, cls))
        or (role is Role.MODULE and name in dict(old_hooks(project, cls, EPOCH_ENDS + STEP_ENDS)))
        or any(last_name(each) not in _PLAIN_DECORATORS for each in method.decorator_list)
        or any(map(has_unread_base, cls.family))
        or _is_mentioned(name, project)
        or _builds_names(cls)
    )


def _is_mentioned(name: str, project: Project) -> bool:
    """As an attribute, a variable or a string. A call of `super()` only passes it on."""
    sources = [each for each in project.sources if name in each.text]
    return any(each.is_yaml or any(_mentions(node, name) for node in ast.walk(each.tree)) for each in sources)


def _mentions(node: ast.AST, name: str) -> bool:
    if isinstance(node, ast.Attribute):
        return node.attr == name and last_name(node.value) != "super"
    return name in (getattr(node, "id", None), getattr(node, "value", None))


def _builds_names(cls: Class) -> bool:
    """`getattr(self, f"on_{stage}_end")`."""
    lookups = (call for call in cls.nodes(ast.Call) if last_name(call) == "getattr" and len(call.args) > 1)
    return any(last_name(each.args[0]) == "self" and not isinstance(each.args[1], ast.Constant) for each in lookups)
