"""Methods that Lightning 2 refuses, never calls, or calls with other arguments."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from compat.diagnostics import Rule, codes
from compat.releases.hook_likeness import CALLBACK_HOOKS, MODULE_HOOKS
from compat.tools.check import modern
from compat.tools.check.findings import Sighting
from compat.tools.check.project import Project, base_name
from compat.tools.check.syntax import last_name, text_of
from compat.tools.classes import Class, Role
from compat.tools.outline import Function, Scope, parameters
from compat.tools.sources import Source

EPOCH_ENDS = ("training_epoch_end", "validation_epoch_end", "test_epoch_end", "validation_end", "test_end")
STEP_ENDS = ("training_step_end", "validation_step_end", "test_step_end", "training_end")

_OWNERS = {Role.MODULE: "LightningModule", Role.CALLBACK: "Callback", Role.DATAMODULE: "LightningDataModule"}
_MODULE_EVENTS = {name for name in MODULE_HOOKS if name.startswith("on_")}
_CALLBACK_EVENTS = CALLBACK_HOOKS
_CALLED_BY_SOME = {
    Role.MODULE: MODULE_HOOKS,
    Role.CALLBACK: _CALLBACK_EVENTS,
}
_LOADER_EVENTS = {f"on_{stage}_dataloader" for stage in ("train", "val", "test", "predict")}
# Beside the events: what the old releases called from outside their loop.
REMOVED = {
    "LightningModule": (_MODULE_EVENTS - modern.HOOKS["LightningModule"].keys())
    | {"get_progress_bar_dict", "get_tqdm_dict", "tng_dataloader", "grad_norm", "on_hpc_save", "on_hpc_load"}
    | {"configure_ddp", "init_ddp_connection", "configure_sync_batchnorm", "configure_apex", "amp_scale_loss"}
    | {"log_grad_norm", "on_post_move_to_device", "add_to_queue", "get_from_queue", *_LOADER_EVENTS},
    "LightningDataModule": {"on_save_checkpoint", "on_load_checkpoint", *_LOADER_EVENTS},
    "Callback": (_CALLBACK_EVENTS - modern.HOOKS["Callback"].keys()) | {"on_train_begin", "on_epoch_begin"},
    "ModelCheckpoint": {"_save_model", "_del_model", "_do_check_save", "save_checkpoint"},
    "ProgressBar": {
        "init_sanity_tqdm",
        "init_train_tqdm",
        "init_validation_tqdm",
        "init_test_tqdm",
        "init_predict_tqdm",
    },
}
_MODULE_RULES = {
    **dict.fromkeys(EPOCH_ENDS, codes.EPOCH_END),
    **dict.fromkeys(STEP_ENDS, codes.STEP_END),
    "tbptt_split_batch": codes.HIDDENS,
    "truncated_bptt_steps": codes.HIDDENS,
}
_BATCH_EVENTS = ("on_validation_batch", "on_test_batch", "on_predict_batch")
_CLIPPING_KEYWORDS = ("gradient_clip_val", "gradient_clip_algorithm")
_INDEX_ENDS = ("_idx", "_i", "_nb", "_index")


def detect(source: Source, project: Project) -> Iterator[Sighting]:
    for cls in project.index.classes_in(source):
        if cls.role is None:
            continue
        for name, node in _members(cls):
            if cls.role is Role.TRAINER:
                yield from _loop_override(name, node)
            elif rule := _removed(name, cls):
                if _is_plain_method(name, cls, project):
                    continue
                is_refused = rule is codes.EPOCH_END and name.endswith("_epoch_end")
                is_helper = not is_refused and _calls_itself(name, cls, project)
                yield Sighting(rule, node, name, silent=not is_refused, only_if_old=is_helper)
            elif isinstance(node, Function):
                yield from _reshaped(project.index.scope_of(node), node, cls)
                if cls.role is Role.CALLBACK:
                    yield from _of_callback(project.index.scope_of(node), node, cls, project)
        if cls.role is Role.MODULE and "truncated_bptt_steps" in source.text:
            yield from _split_lengths(cls, project)
        if cls.role is Role.MODULE and "training_step" in cls.methods:
            yield from _step_parameters(cls.methods["training_step"])
        if cls.role is Role.MODULE and "configure_optimizers" in cls.methods:
            yield from _plateaus(project.index.scope_of(cls.methods["configure_optimizers"]), cls, project)


def _members(cls: Class) -> Iterator[tuple[str, ast.stmt]]:
    """Methods, and second names for them: `test_end = validation_end`."""
    yield from cls.methods.items()
    for assignment in cls.scope.nodes(ast.Assign):
        if not isinstance(assignment.value, ast.Constant):
            yield from ((target.id, assignment) for target in assignment.targets if isinstance(target, ast.Name))


def _removed(name: str, cls: Class) -> Rule | None:
    if cls.role is Role.MODULE and name in _MODULE_RULES:
        return _MODULE_RULES[name]
    owners = (base_name(cls), _OWNERS.get(cls.role or Role.LOGGER, ""))
    return codes.REMOVED_HOOK if any(name in REMOVED.get(owner, ()) for owner in owners) else None


def is_reported_as_removed(name: str, cls: Class, project: Project) -> bool:
    return _removed(name, cls) is not None and not _is_plain_method(name, cls, project)


def _is_plain_method(name: str, cls: Class, project: Project) -> bool:
    release = project.sure_release
    if not (release and project.release and project.release.uncalled_hooks_are_plain_methods):
        return False
    called = release.module_hooks if cls.role is Role.MODULE else release.callback_hooks
    return name in _CALLED_BY_SOME.get(cls.role or Role.LOGGER, ()) and name not in called


def _split_lengths(cls: Class, project: Project) -> Iterator[Sighting]:
    name = "truncated_bptt_steps"
    for scope in cls.scope, *map(project.index.scope_of, cls.methods.values()):
        for assignment in scope.nodes(ast.Assign):
            is_constant = isinstance(assignment.value, ast.Constant)
            written = name if scope is cls.scope else f"self.{name}"
            is_on = bool(getattr(assignment.value, "value", None)) if is_constant else scope is not cls.scope
            if is_on and written in map(ast.unparse, assignment.targets):
                yield Sighting(codes.HIDDENS, assignment, name, only_if_old=True)


def _calls_itself(name: str, cls: Class, project: Project) -> bool:
    reads = (node for scope in project.method_scopes(cls) for node in scope.nodes(ast.Attribute))
    return any(node.attr == name and isinstance(node.value, ast.Name) and node.value.id == "self" for node in reads)


def _loop_override(name: str, node: ast.stmt) -> Iterator[Sighting]:
    if name in modern.GONE_TRAINER_METHODS:
        message = f"Lightning 2's Trainer never calls `{name}`"
        remedy = "the same code in the module's hooks or a callback"
        yield Sighting(codes.TRAINER_ATTRIBUTE, node, name, message, remedy, silent=True, fixable=False)


def _own_parameters(method: Function) -> tuple[list[ast.arg], int]:
    """Those after `self`, and how many of them have no default."""
    is_static = any(last_name(each) == "staticmethod" for each in method.decorator_list)
    own = parameters(method)[0 if is_static else 1 :]
    return own, len(own) - len(method.args.defaults)


def _reshaped(scope: Scope, method: Function, cls: Class) -> Iterator[Sighting]:
    name = method.name
    own, required = _own_parameters(method)
    names = [each.arg for each in own]
    if name == "format_checkpoint_name" and base_name(cls) == "ModelCheckpoint" and names[:1] == ["epoch"]:
        yield Sighting(codes.HOOK_SIGNATURE, method, name, fixable=False)
    passed = modern.HOOKS.get(_OWNERS.get(cls.role or Role.LOGGER, ""), {}).get(name)
    if passed is None or name == "prepare_data":  # with parameters it is a helper: no release passed any
        return
    is_too_short = len(own) < len(passed) and method.args.vararg is None
    if name == "configure_gradient_clipping":  # the last two come by keyword
        required = len([each for each in names[:required] if each not in _CLIPPING_KEYWORDS])
    if is_too_short or required > len(passed):
        # With several loaders, Lightning 2 passes their index too.
        fits_several = name.startswith(_BATCH_EVENTS) and required == len(passed) + 1
        yield Sighting(codes.HOOK_SIGNATURE, method, name, only_if_old=fits_several)
    elif "outputs" in passed and names[passed.index("outputs") :][:1] == ["batch"]:
        message = f"Lightning 2 passes `{name}` the step's output where it expects the batch"
        yield Sighting(codes.HOOK_SIGNATURE, method, name, message, silent=True)
    elif "stage" in passed and "stage" not in names and method.args.kwarg is None:
        yield Sighting(codes.HOOK_SIGNATURE, method, name, f"Lightning 2 passes `{name}` its `stage` by keyword")
    elif name == "optimizer_step" and _drops_the_closure(scope, names):
        yield Sighting(codes.HOOK_SIGNATURE, method, name)
    elif name == "lr_scheduler_step" and len(names) > 2 and names[1].endswith(_INDEX_ENDS):
        message = f"Lightning 2 passes `{name}` the metric where it expects the optimizer's index"
        yield Sighting(codes.HOOK_SIGNATURE, method, name, message, silent=True)


def _of_callback(scope: Scope, method: Function, cls: Class, project: Project) -> Iterator[Sighting]:
    name, rule = method.name, codes.HOOK_SIGNATURE
    own, required = _own_parameters(method)
    has_own_state = bool(project.release and project.release.callbacks_load_own_state)
    if name == "on_save_checkpoint" and len(own) > 2 and any(map(_returns_own_value, scope.nodes(ast.Return))):
        message = f"Lightning 2 does not save what a callback's `{name}` returns"
        yield Sighting(rule, method, name, message, "`state_dict`", silent=True)
    elif name == "on_load_checkpoint" and len(own) > 2 and has_own_state:
        message = f"Lightning 2 passes a callback's `{name}` the whole checkpoint, not its own state"
        yield Sighting(rule, method, name, message, "`load_state_dict`", silent=True, only_if_old=True)
    elif name == "finetune_function" and required > 3 and base_name(cls).endswith("Finetuning"):
        yield Sighting(rule, method, name)
    elif name == "write_on_epoch_end" and base_name(cls) == "BasePredictionWriter" and len(own) > 2:
        for node in scope.nodes(ast.Subscript):
            if isinstance(node.value, ast.Name) and node.value.id == own[2].arg and ast.unparse(node.slice) == "0":
                message = f"With one loader, Lightning 2 passes `{name}` its batches, not a list of loaders"
                yield Sighting(rule, node, name, message, "the list itself", True, False, only_if_old=True)


def _returns_own_value(statement: ast.Return) -> bool:
    value = statement.value
    is_passed_on = isinstance(value, ast.Call) and last_name(value.func) == "on_save_checkpoint"
    return not (value is None or is_passed_on or isinstance(value, ast.Constant) or last_name(value) == "checkpoint")


def _drops_the_closure(scope: Scope, names: list[str]) -> bool:
    if len(names) > 3:
        return names[3].endswith(_INDEX_ENDS)
    steps = [call for call in scope.nodes(ast.Call) if last_name(call.func) in ("step", "optimizer_step")]
    return bool(steps) and not any(call.args or call.keywords for call in steps)


def _step_parameters(step: Function) -> Iterator[Sighting]:
    own, required = _own_parameters(step)
    for place, parameter in enumerate(own):
        if parameter.arg == "hiddens":
            yield Sighting(codes.HIDDENS, parameter, "hiddens", silent=place >= required, only_if_old=place >= required)
        elif place == 2 and place < required:
            yield Sighting(codes.OPTIMIZER_IDX, step, "training_step")
        elif parameter.arg == "optimizer_idx":
            message = "Lightning 2 refuses a `training_step` that takes `optimizer_idx`"
            yield Sighting(codes.OPTIMIZER_IDX, step, "training_step", message)


def _plateaus(scope: Scope, cls: Class, project: Project) -> Iterator[Sighting]:
    plateaus = [call for call in scope.nodes(ast.Call) if last_name(call.func) == "ReduceLROnPlateau"]
    if not plateaus or any(each(cls, "automatic_optimization") for each in (project.assigns, project.declares)):
        return
    words = {text_of(node) or getattr(node, "arg", None) for node in ast.walk(scope.node)}
    hands_over_schedulers = "lr_scheduler" in words or any(
        isinstance(statement.value, ast.Tuple) for statement in scope.nodes(ast.Return)
    )
    if hands_over_schedulers and "monitor" not in words:
        yield from (Sighting(codes.PLATEAU_MONITOR, call, "ReduceLROnPlateau") for call in plateaus)
