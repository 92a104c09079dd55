"""Looking over the user's classes before a run: what is missing, what is old, and what would never be called."""

from __future__ import annotations

import inspect
from collections.abc import Iterator
from types import CodeType
from typing import Any

import lightning.pytorch

from compat.errors import MisconfigurationException, blame
from compat.loop.data import loader_method
from compat.loop.hooks import defines, positional_range
from compat.loop.run import Run
from compat.releases import RECORDS, Release, names
from compat.rules import Place, definition_of, is_library_file, notify, table, warn

# The Trainer's methods that our own code calls through `self`, or that only scripts call.
_OVERRIDABLE = frozenset(
    """fit test tune save_checkpoint dump_checkpoint restore restore_training_state hpc_save hpc_load log_metrics
    metrics_to_scalars configure_logger configure_accumulated_gradients add_argparse_args from_argparse_args
    parse_argparser default_attributes get_init_arguments_and_types get_deprecated_arg_names lr_find
    scale_batch_size get_model""".split()  # noqa: SIM905
)
_HOOKS_OF_ANY_RELEASE = frozenset(
    name for record in RECORDS.values() for name in (*record.module_hooks, *record.callback_hooks)
)
_CALLED_BY_NAME = frozenset({"on_save_checkpoint", "on_load_checkpoint", "on_hpc_save", "on_hpc_load", "on_gpu"})
_READ_BY_THE_TRAINER = ("get_progress_bar_dict", "get_tqdm_dict", "transfer_batch_to_device")
_RESHAPED = ("optimizer_step", "optimizer_zero_grad", "backward")


def refuse_loop_overrides(cls: type, base: type, release: Release) -> None:
    """A subclass that replaces a part of the old loop would train here without it, to other numbers."""
    for holder in cls.__mro__:
        for name, value in vars(holder).items() if holder not in base.__mro__ else ():
            if callable(value) and name not in _OVERRIDABLE and names.has_name(release, names.TRAINER_METHODS, name):
                error = MisconfigurationException(
                    f"{holder.__name__} overrides `{name}`, a part of the old loop that is never called here, so the "
                    "fit would give other numbers. Move that code into the module's hooks or a callback."
                )
                blame(error, definition_of(value))
                raise error


def require_parts(run: Run, *, testing: bool) -> None:
    module, kind = run.module, type(run.module).__name__
    if not testing:
        for name in ("training_step", "configure_optimizers"):
            if not defines(module, name):
                raise MisconfigurationException(f"{kind} has no {name}, and a fit needs it.")
        if loader_method(run, "train") is None:
            raise MisconfigurationException(f"{kind} has no train_dataloader. Define it, or pass a loader to fit.")
    step, split = ("test_step", "test") if testing else ("validation_step", "val")
    has_step, has_loader = defines(module, step), loader_method(run, split) is not None
    if has_step != has_loader or (testing and not has_step):
        missing = f"{split}_dataloader" if has_step else step
        if testing and not run.release.test_loads_best_checkpoint:
            raise MisconfigurationException(f"{kind} has no {missing}, and a test needs it.")
        notify(f"{kind} has no {missing}, so nothing is {'tested' if testing else 'validated'}.")


def warn_of_old_hooks(run: Run) -> None:
    release = run.release
    for name, place in _users_methods(run.module):
        if name not in release.module_hooks and name not in _READ_BY_THE_TRAINER:
            continue
        if name.endswith("_step_end") or name == "training_end":
            warn(table.STEP_END, name, place)
        elif name.endswith("_end") and not name.startswith("on_"):
            warn(table.EPOCH_END, name, place)
        else:
            _warn_if_changed(run.module, lightning.pytorch.LightningModule, name, place)
        if name == "training_step" and "optimizer_idx" in inspect.signature(run.module.training_step).parameters:
            warn(table.OPTIMIZER_IDX, name, place)
    for callback in run.trainer.callbacks:
        for name, place in _users_methods(callback):
            if name in release.callback_hooks:
                _warn_if_changed(callback, lightning.pytorch.Callback, name, place)


def _warn_if_changed(owner: Any, modern: type, name: str, place: Place) -> None:
    if not hasattr(modern, name):
        warn(table.REMOVED_HOOK, name, place)
    elif name in _RESHAPED:
        warn(table.HOOK_SIGNATURE, name, place)
    elif not name.endswith("_step"):
        passed = positional_range(getattr(modern, name))[0] - 1
        fewest, most = positional_range(getattr(owner, name))
        lacks_outputs = name.endswith("_batch_end") and "outputs" not in inspect.signature(getattr(owner, name)).parameters
        if not fewest <= passed <= most or (lacks_outputs and fewest > 0):
            warn(table.HOOK_SIGNATURE, name, place)


def uncalled_hooks(run: Run) -> Iterator[tuple[str, Place]]:
    """The methods that look like hooks, but that neither this release nor the user's own code calls."""
    release = run.release
    owners = [(run.module, release.module_hooks), *((each, release.callback_hooks) for each in run.trainer.callbacks)]
    for owner, known in owners:
        methods = dict(_users_methods(owner))
        called = {name for name in methods if name in known} - _shadowed(run, owner)
        functions = {name: inspect.unwrap(inspect.getattr_static(owner, name)) for name in methods}
        used = {word for name, each in functions.items() for word in _words(each.__code__) if word != name}
        for name, place in methods.items():
            is_alias = any(functions[name] is functions[other] for other in called)
            if _looks_like_hook(name) and not (is_alias or name in used or name in _CALLED_BY_NAME):
                yield f"{type(owner).__name__}.{name}: {_why_uncalled(run, name, name in known)}", place


def _shadowed(run: Run, owner: Any) -> set[str]:
    if owner is not run.module:
        return set()
    return {f"{mode}_epoch_end" for mode in ("validation", "test") if run.hooks.own(f"{mode}_end")}


def _why_uncalled(run: Run, name: str, is_known: bool) -> str:
    if is_known:
        return f"{name.replace('_epoch', '')} takes its place in Lightning {run.release.version}"
    return f"Lightning {run.release.version} has no such hook"


def _looks_like_hook(name: str) -> bool:
    is_epoch_end = name.endswith(("_epoch_end", "_step_end")) and name.startswith(("train", "val", "test"))
    return name in _HOOKS_OF_ANY_RELEASE or is_epoch_end or name.startswith("on_")


def _users_methods(owner: Any) -> Iterator[tuple[str, Place]]:
    for name in dict.fromkeys(name for cls in type(owner).__mro__[:-1] for name in vars(cls)):
        function = inspect.getattr_static(owner, name, None)
        if inspect.isfunction(function) and defines(owner, name):
            place = definition_of(function)
            if place is not None and not is_library_file(place[0]):
                yield name, place


def _words(code: CodeType) -> set[str]:
    inner = (_words(each) for each in code.co_consts if isinstance(each, CodeType))
    return set(code.co_names).union(*inner)
