"""A trainer's state as a checkpoint, in the layout of its release. [checkpoint_contents]"""

from __future__ import annotations

import pickle
from argparse import Namespace
from collections.abc import Mapping
from typing import Any

from compat.checkpoints.writing import write_checkpoint
from compat.legacy.callbacks.early_stopping import EarlyStopping
from compat.legacy.callbacks.model_checkpoint import ModelCheckpoint
from compat.legacy.module.hparams import is_config
from compat.legacy.utilities.parsing import clean_namespace, is_picklable
from compat.loop.hooks import defines
from compat.releases import Release
from compat.rules import notify


def dump(trainer: Any, release: Release, weights_only: bool) -> dict[str, Any]:
    module, lead = trainer._module, release.saved_counters_lead
    is_cut = release.saves_epoch_cut_by_max_steps and 0 < (trainer.max_steps or 0) <= trainer.global_step
    epoch = trainer.current_epoch - release.first_epoch + (0 if is_cut else lead)
    checkpoint = {"epoch": epoch, "global_step": trainer.global_step + lead}
    if release.saves_version:
        checkpoint["pytorch-lightning_version"] = release.version
    if not weights_only:
        checkpoint |= _callback_state(trainer, release)
        checkpoint["optimizer_states"] = [optimizer.state_dict() for optimizer in trainer.optimizers]
        checkpoint["lr_schedulers"] = [scheduler.state_dict() for scheduler in schedulers_of(trainer)]
        if trainer.scaler is not None:
            checkpoint["native_amp_scaling_state"] = trainer.scaler.state_dict()
    checkpoint["state_dict"] = module.state_dict()
    checkpoint |= _hparams(module, release)
    module.on_save_checkpoint(checkpoint)
    if hasattr(trainer.datamodule, "on_save_checkpoint") and release.saved_callback_state == "by_class":
        trainer.datamodule.on_save_checkpoint(checkpoint)
    return checkpoint


def write(checkpoint: dict[str, Any], filepath: Any) -> None:
    """Hyperparameters that cannot be pickled are left out, so that the weights are not lost with them."""
    try:
        write_checkpoint(checkpoint, filepath)
    except (AttributeError, TypeError, pickle.PicklingError):
        keys = [key for key in ("hparams", "hyper_parameters") if not is_picklable(checkpoint.get(key))]
        if not keys:
            raise
        for key in keys:
            lost = [name for name, value in checkpoint[key].items() if not is_picklable(value)]
            checkpoint[key] = {name: value for name, value in checkpoint[key].items() if name not in lost}
            notify(f"The hyperparameters {lost} cannot be pickled, so the checkpoint goes without them.")
        write_checkpoint(checkpoint, filepath)


def schedulers_of(trainer: Any) -> list[Any]:
    return [entry["scheduler"] if isinstance(entry, Mapping) else entry for entry in trainer.lr_schedulers]


def monitors_of(trainer: Any) -> tuple[Any, Any]:
    """The checkpoint and the early-stopping callback whose state goes into a file. Either may be None."""
    listed = trainer.callbacks[::-1] if trainer._release.monitor_calls == "listed" else []
    return (
        trainer.checkpoint_callback or next((each for each in listed if isinstance(each, ModelCheckpoint)), None),
        trainer.early_stop_callback or next((each for each in listed if isinstance(each, EarlyStopping)), None),
    )


def _callback_state(trainer: Any, release: Release) -> dict[str, Any]:
    if release.saved_callback_state == "by_class":
        saving = [callback for callback in trainer.callbacks if defines(callback, "on_save_checkpoint")]
        states = {type(callback): callback.on_save_checkpoint(trainer, trainer._module) for callback in saving}
        return {"callbacks": {kind: state for kind, state in states.items() if state}}

    saver, stopper = monitors_of(trainer)
    state = {}
    if release.saved_callback_state == "named_keys":
        if isinstance(saver, ModelCheckpoint):
            state[saver.CHECKPOINT_STATE_BEST_SCORE] = saver.best_model_score
            state[saver.CHECKPOINT_STATE_BEST_PATH] = saver.best_model_path
        if isinstance(stopper, EarlyStopping):
            state["early_stop_callback_state_dict"] = stopper.state_dict()
        return state
    if hasattr(saver, "best"):
        state["checkpoint_callback_best"] = saver.best
    if hasattr(stopper, "wait"):
        state |= {"early_stop_callback_wait": stopper.wait, "early_stop_callback_patience": stopper.patience}
    return state


def _hparams(module: Any, release: Release) -> dict[str, Any]:
    hparams = getattr(module, "hparams", None)
    if release.hparams_style == "attribute_dict":
        if not hparams:
            return {}
        saved = {"hyper_parameters": hparams}
        if hasattr(module, "_hparams_name"):
            saved["hparams_name"] = module._hparams_name
        return saved | ({"hparams_type": type(hparams)} if is_config(hparams) else {})

    if hparams is None:
        return {}
    if release.strips_unpicklable_hparams:
        clean_namespace(hparams)
    is_mapping = isinstance(hparams, Mapping) and not isinstance(hparams, Namespace)
    values = dict(hparams if is_mapping else getattr(hparams, "__dict__", {}))
    if release.hparams_style == "namespace":
        return {"hparams": values}
    # A dict that also reads by attribute comes back as a Namespace, which is how the module will read it.
    kind = "dict" if type(hparams) is dict else "Namespace" if release.strips_unpicklable_hparams else "namespace"
    return {"hparams": values, "hparams_type": kind}
