"""A trainer's state as a checkpoint, in the layout of its release. [checkpoint_contents]"""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from torch.optim.lr_scheduler import ReduceLROnPlateau

from compat.diagnostics import add_to_summary, warn_user
from compat.legacy.callbacks.checkpoint.v0 import ModelCheckpoint
from compat.legacy.callbacks.early_stopping.v0 import EarlyStopping
from compat.legacy.module.hparams import is_config
from compat.legacy.trainer.checkpoints import callback_states, loop_progress
from compat.legacy.utilities.parsing import clean_namespace
from compat.releases import Release
from compat.runtime.state_exchange import LostShareError

if TYPE_CHECKING:
    from compat.legacy.trainer.trainer import Trainer


def dump(trainer: Trainer, release: Release, weights_only: bool) -> dict[str, Any]:
    module, datamodule = trainer._module, trainer.datamodule
    checkpoint = _counters(trainer, release)
    if release.saves_version:
        checkpoint["pytorch-lightning_version"] = release.version
    checkpoint["state_dict"] = module.state_dict()
    if release.saves_loops:
        checkpoint["loops"] = loop_progress.dump(trainer)
    if not weights_only:
        checkpoint |= _callback_state(trainer, checkpoint, release)
        try:
            checkpoint["optimizer_states"] = [optimizer.state_dict() for optimizer in trainer.optimizers]
        except LostShareError as error:
            warn_user(f"{error} This checkpoint holds the weights, but a fit cannot resume from it.")
        checkpoint["lr_schedulers"] = [scheduler.state_dict() for scheduler in schedulers_of(trainer)]
        if trainer.scaler is not None and release.saves_loss_scale:
            checkpoint[release.scaler_key] = trainer.scaler.state_dict()
    checkpoint |= _hparams(module, release)
    if release.saves_datamodule_hparams:
        checkpoint |= {f"datamodule_{key}": value for key, value in _hparams(datamodule, release).items()}
    if release.has_state_dict_hooks and datamodule is not None and (state := datamodule.state_dict()):
        checkpoint[type(datamodule).__qualname__] = state
    if release.has_state_dict_hooks and not weights_only:
        returned = callback_states.returned_states(trainer, checkpoint, release)
        checkpoint.get("callbacks", {}).update(returned)
    module.on_save_checkpoint(checkpoint)
    if release.datamodule_has_checkpoint_hooks and hasattr(datamodule, "on_save_checkpoint"):
        datamodule.on_save_checkpoint(checkpoint)
    return checkpoint


def _counters(trainer: Trainer, release: Release) -> dict[str, Any]:
    lead = 0 if release.saves_loops else release.saved_counters_lead
    is_cut = release.saves_epoch_cut_by_max_steps and 0 < (trainer.max_steps or 0) <= trainer.global_step
    if release.saved_epoch_waits_for_second_batch:
        is_cut |= (
            trainer.num_training_batches < 2 or trainer.total_batch_idx == trainer._checkpointing.batches_before_fit
        )
    epoch = trainer.current_epoch - release.first_epoch + (0 if is_cut else lead)
    return {"epoch": epoch, "global_step": trainer.global_step + lead}


def schedulers_of(trainer: Trainer, saved: int | None = None) -> list[Any]:
    """The schedulers that a checkpoint holds. That is all of them if it has as many `saved` states."""
    schedulers = [entry["scheduler"] if isinstance(entry, Mapping) else entry for entry in trainer._schedulers]
    if trainer._release.saves_plateau_scheduler or saved == len(schedulers):
        return schedulers
    plateau = next((each for each in schedulers if isinstance(each, ReduceLROnPlateau)), None)
    if plateau is not None and saved is not None:
        add_to_summary("quirk", "ReduceLROnPlateau was not in the checkpoint, so it began afresh after the resume.")
    return [each for each in schedulers if each is not plateau]


def monitors_of(trainer: Trainer) -> tuple[Any, Any]:
    """The checkpoint and the early-stopping callback whose state goes into a file. Either may be None."""
    listed = trainer.callbacks[::-1] if trainer._release.monitor_calls == "listed" else []
    return (
        trainer.checkpoint_callback or next((each for each in listed if isinstance(each, ModelCheckpoint)), None),
        trainer.early_stop_callback or next((each for each in listed if isinstance(each, EarlyStopping)), None),
    )


def _callback_state(trainer: Trainer, checkpoint: dict[str, Any], release: Release) -> dict[str, Any]:
    if release.has_state_dict_hooks:
        return {"callbacks": callback_states.state_dicts(trainer, release)}
    if release.saved_callback_state == "by_class":
        return {"callbacks": callback_states.returned_states(trainer, checkpoint, release)}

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
        is_copied = release.hparams_are_plain_dict and isinstance(hparams, dict)
        saved = {"hyper_parameters": dict(hparams) if is_copied else hparams}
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
