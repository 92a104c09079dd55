"""Code that Lightning 2 runs without a word, but to another effect than its release did."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from compat.diagnostics import codes
from compat.releases import Release
from compat.tools.check.findings import Sighting
from compat.tools.check.project import Project, role
from compat.tools.check.syntax import last_name, text_of
from compat.tools.classes import Class, Role
from compat.tools.outline import Scope, parameters
from compat.tools.sources import Source

_HARDWARE = frozenset({
    *("gpus", "accelerator", "devices", "tpu_cores", "num_tpu_cores", "ipus", "num_processes", "distributed_backend"),
})  # fmt: skip
_EVALUATING = ("validation_step", "test_step")
_VALIDATING = ("validation_", "on_validation_")
_SETS_MODES = ("train", "on_train_start", "on_train_epoch_start", "on_validation_model_train")
_NOT_MODELS = ("oken", "onfig", "rocessor", "xtractor", "cheduler", "Embedding")


def detect(source: Source, project: Project) -> Iterator[Sighting]:
    release = project.release
    if (
        release is None
        or project.has_switched
        or any(each.startswith("lightning.") for each in project.imports(source))
    ):
        return
    for scope in project.index.scopes(source) if "Trainer" in source.text else ():
        for call, called in project.calls(scope):
            if isinstance(called, str) and role(called) is Role.TRAINER:
                yield from _of_trainer(call, release, project)
    for cls in project.index.classes_in(source):
        if cls.role is not Role.MODULE:
            continue
        scopes = {name: project.index.scope_of(method) for name, method in cls.methods.items()}
        if release.step_counts != "optimizer_steps" and "global_step" in source.text:
            yield from _step_reads(cls, scopes, project)
        if release.epoch_values_cover_all_ranks and project.looks_distributed:
            yield from _local_means(scopes)
        if release.steps_manual_schedulers and "configure_optimizers" in scopes:
            schedulers = list(_schedulers(scopes["configure_optimizers"], project))
            yield from schedulers if schedulers and _is_manual(cls, project) else ()
        if project.declares(cls, "training_step") and not any(project.declares(cls, name) for name in _SETS_MODES):
            yield from _left_in_eval_mode(scopes)


def _of_trainer(call: ast.Call, release: Release, project: Project) -> Iterator[Sighting]:
    named = {each.arg: each for each in call.keywords}
    if None not in named and not call.args and _HARDWARE.isdisjoint(named):
        yield Sighting(codes.DEFAULT_DEVICE, call, "Trainer", only_if_old=True)
    limits = [named[name] for name in ("max_steps", "min_steps") if name in named]
    limits = [each for each in limits if ast.unparse(each.value) not in ("None", "-1")]
    if limits and release.step_counts != "optimizer_steps":
        modules = (cls for each in project.sources for cls in project.index.classes_in(each) if cls.role is Role.MODULE)
        if any(_steps_several_times(cls, project) for cls in modules):
            for each in limits:
                message = f"Lightning 2 counts every optimizer's step towards `{each.arg}`, so it is reached sooner"
                remedy = "the old number times the steps that a batch takes"
                yield Sighting(codes.STEP_COUNTER, each, each.arg or "", message, remedy, only_if_old=True)


def _steps_several_times(cls: Class, project: Project) -> bool:
    """In one batch: for several optimizers, or for the splits of a sequence."""
    found = cls.method("training_step")
    if found is None:
        return False
    if any(each.arg in ("optimizer_idx", "hiddens") for each in parameters(found[1])):
        return True
    scope = project.index.scope_of(found[1])
    several = [each.value for each in scope.nodes(ast.Assign) if isinstance(each.targets[0], ast.Tuple)]
    several += [each.iter for each in scope.nodes(ast.For)] + [each.value for each in scope.nodes(ast.Subscript)]
    return any(isinstance(each, ast.Call) and last_name(each.func) == "optimizers" for each in several)


def _step_reads(cls: Class, scopes: dict[str, Scope], project: Project) -> Iterator[Sighting]:
    """The first in each method."""
    is_faster = any(_steps_several_times(each, project) for each in project.family(cls))
    for name, scope in scopes.items():
        reads = (each for each in scope.nodes(ast.Attribute) if each.attr == "global_step")
        read = next((each for each in reads if role(project.class_of(each.value, scope))), None)
        if read and is_faster:
            message = "Lightning 2's `global_step` counts every optimizer's step, where this release counted batches"
            yield Sighting(codes.STEP_COUNTER, read, "global_step", message, only_if_old=True)
        elif read and name.startswith(_VALIDATING):
            message = "In validation, Lightning 2's `global_step` is one more than this release's was"
            yield Sighting(codes.STEP_COUNTER, read, "global_step", message, "`global_step - 1`", only_if_old=True)


def _local_means(scopes: dict[str, Scope]) -> Iterator[Sighting]:
    for name, scope in scopes.items():
        for call in scope.nodes(ast.Call):
            if last_name(call.func) not in ("log", "log_dict") or not ast.unparse(call.func).startswith("self.log"):
                continue
            named = {each.arg: ast.unparse(each.value) for each in call.keywords}
            is_mean = named.get("on_epoch", str(name in _EVALUATING or name.endswith("_epoch_end"))) == "True"
            is_object = any(map(_looks_like_metric_object, call.args))
            if is_mean and not is_object and None not in named and named.get("sync_dist", "False") == "False":
                key = text_of(call.args[0]) if call.args else None
                yield Sighting(codes.RANK_MEAN, call, f"`{key}`" if key else "this", only_if_old=True)


def _looks_like_metric_object(value: ast.expr) -> bool:
    """Or like the result of one. It gathers its own state."""
    if isinstance(value, ast.Call):
        return last_name(value.func) == "compute"
    return isinstance(value, ast.Attribute) and last_name(value.value) == "self"


def _is_manual(cls: Class, project: Project) -> bool:
    return any(
        last_name(call.func) == "manual_backward"
        for scope in project.method_scopes(cls)
        for call in scope.nodes(ast.Call)
    )


def _schedulers(scope: Scope, project: Project) -> Iterator[Sighting]:
    for call, called in project.calls(scope):
        if isinstance(called, str) and "schedule" in called:
            yield Sighting(codes.MANUAL_SCHEDULER, call, last_name(call.func), only_if_old=True)


def _left_in_eval_mode(scopes: dict[str, Scope]) -> Iterator[Sighting]:
    if "training_step" in scopes and any(
        last_name(call.func) in ("train", "eval") for call in scopes["training_step"].nodes(ast.Call)
    ):
        return
    for scope in (scopes[name] for name in ("__init__", "setup") if name in scopes):
        for call in scope.nodes(ast.Call):
            name = last_name(call.func) if isinstance(call.func, ast.Attribute) else ""
            is_model = name == "from_pretrained" and not any(each in ast.unparse(call.func) for each in _NOT_MODELS)
            if is_model or (name in ("eval", "freeze") and not call.args):
                yield Sighting(codes.TRAIN_MODE, call, name, only_if_old=True)
