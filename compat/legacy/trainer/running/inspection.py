"""Looking over the user's classes before a run: what is missing, and what is old."""

from __future__ import annotations

import inspect
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import lightning.pytorch

from compat.diagnostics import Place, codes, definition_of, is_library_file, warn_deprecated, warn_difference, warn_user
from compat.errors import MisconfigurationException
from compat.loop.context import RunContext
from compat.loop.data.loading import has_loader
from compat.loop.hooks.dispatch import Function, defines, errors_located_at, positional_range
from compat.loop.hooks.users_code import users_methods
from compat.releases import Release, names

if TYPE_CHECKING:
    from compat.legacy.trainer.trainer import Trainer

# The Trainer's methods that our own code calls through `self`, or that only scripts call.
_OVERRIDABLE = frozenset(
    """fit test validate predict tune save_checkpoint dump_checkpoint restore restore_training_state hpc_save hpc_load
    log_metrics metrics_to_scalars configure_logger configure_accumulated_gradients add_argparse_args
    from_argparse_args parse_argparser default_attributes get_init_arguments_and_types get_deprecated_arg_names
    lr_find scale_batch_size get_model""".split()  # noqa: SIM905
)
_READ_BY_THE_TRAINER = ("get_progress_bar_dict", "get_tqdm_dict", "transfer_batch_to_device")
_STEPS = ("training_step", "validation_step", "test_step", "predict_step")
_PAIRS = (
    ("val_dataloader", "validation_step"),
    ("validation_step", "val_dataloader"),
    ("test_dataloader", "test_step"),
)
_RESHAPED = ("optimizer_step", "optimizer_zero_grad", "backward")


def refuse_loop_overrides(cls: type, base: type, release: Release) -> None:
    """Refuse a subclass that overrides a part of the old loop. It would train without that part, to other numbers."""
    for holder in (each for each in cls.__mro__ if each not in base.__mro__):
        for name, function in _loop_parts(holder, release):
            with errors_located_at(function):
                raise MisconfigurationException(
                    f"{holder.__name__} overrides `{name}`, a part of the old loop that is never called here, so the "
                    "fit would give other numbers. Move that code into the module's hooks or a callback."
                )


def warn_of_patched_loop(trainer: Trainer) -> None:
    """Warn of a loop method that was assigned to a Trainer or its class. That often only switches something off."""
    for holder in (trainer, *type(trainer).__mro__):
        for name, function in _loop_parts(holder, trainer._release):
            place = definition_of(function)
            if place is None or not is_library_file(place[0]):
                warn_difference(
                    f"The script replaced `Trainer.{name}`, a part of the old loop that is never called here, so "
                    "this run may give other numbers. Move that code into the module's hooks or a callback.",
                    place=place,
                )


def _loop_parts(holder: object, release: Release) -> Iterator[tuple[str, Function]]:
    for name, value in vars(holder).items():
        if callable(value) and name not in _OVERRIDABLE and names.has_name(release, names.TRAINER_METHODS, name):
            yield name, value


def require_parts(run: RunContext, function: str) -> None:
    module, kind, testing = run.module, type(run.module).__name__, function == "test"
    if function == "predict":
        if not has_loader(run, "predict"):
            raise MisconfigurationException(
                f"{kind} has no predict_dataloader. Define it, or pass a loader to predict."
            )
        return
    if function == "fit":
        for name in ("training_step",) if run.release.trains_with_adam else ("training_step", "configure_optimizers"):
            if not defines(module, name):
                raise MisconfigurationException(f"{kind} has no {name}, and a fit needs it.")
        if not has_loader(run, "train"):
            raise MisconfigurationException(f"{kind} has no train_dataloader. Define it, or pass a loader to fit.")
        if run.release.refuses_unpaired_loaders:
            _refuse_unpaired_loaders(run)
    step, split = ("test_step", "test") if testing else ("validation_step", "val")
    has_step = defines(module, step)
    if has_step != has_loader(run, split) or (function != "fit" and not has_step):
        missing = f"{split}_dataloader" if has_step else step
        if testing and not run.release.test_loads_best_checkpoint:
            raise MisconfigurationException(f"{kind} has no {missing}, and a test needs it.")
        warn_user(f"{kind} has no {missing}, so nothing is {'tested' if testing else 'validated'}.")


def _refuse_unpaired_loaders(run: RunContext) -> None:
    has = {name: defines(run.module, name) for name in ("validation_step", "test_step")}
    has |= {f"{split}_dataloader": has_loader(run, split) for split in ("val", "test")}
    for present, missing in _PAIRS:
        if has[present] and not has[missing]:
            raise MisconfigurationException(
                f"{type(run.module).__name__} has a {present} and no {missing}, which Lightning {run.release.version} "
                "refuses. Define both or neither. If the code was written for another release, name that with "
                "--release."
            )


def warn_of_old_hooks(run: RunContext) -> None:
    release = run.release
    for name, place in users_methods(run.module):
        if name not in release.module_hooks and name not in _READ_BY_THE_TRAINER:
            continue
        if name.endswith("_step_end") or name == "training_end":
            warn_deprecated(codes.STEP_END, name, place)
        elif name.endswith("_end") and not name.startswith("on_"):
            warn_deprecated(codes.EPOCH_END, name, place)
        else:
            _warn_if_changed(run.module, lightning.pytorch.LightningModule, name, place)
        if name == "training_step" and "optimizer_idx" in inspect.signature(run.module.training_step).parameters:
            warn_deprecated(codes.OPTIMIZER_IDX, name, place)
    for callback in run.trainer.callbacks:
        for name, place in users_methods(callback):
            if name in release.callback_hooks:
                _warn_if_changed(callback, lightning.pytorch.Callback, name, place)


def _warn_if_changed(owner: Any, modern: type, name: str, place: Place) -> None:
    if not hasattr(modern, name):
        warn_deprecated(codes.REMOVED_HOOK, name, place)
    elif name in _RESHAPED:
        warn_deprecated(codes.HOOK_SIGNATURE, name, place)
    elif name not in _STEPS:
        passed = positional_range(getattr(modern, name))[0] - 1
        fewest, most = positional_range(getattr(owner, name))
        declared = [*inspect.signature(getattr(owner, name)).parameters]
        place_of_outputs = 0 if modern is lightning.pytorch.LightningModule else 2
        lacks_outputs = name.endswith("_batch_end") and declared[place_of_outputs : place_of_outputs + 1] == ["batch"]
        if not fewest <= passed <= most or lacks_outputs:
            warn_deprecated(codes.HOOK_SIGNATURE, name, place)
