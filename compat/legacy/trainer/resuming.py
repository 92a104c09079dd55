"""Going on from a checkpoint of any release. [checkpoint_resume, oldfile_resume]"""

from __future__ import annotations

import copy
import os
import re
from collections.abc import Mapping
from typing import Any

from compat.checkpoints.upgrade.schedulers import for_todays_torch
from compat.errors import MisconfigurationException, refusal
from compat.legacy.callbacks.early_stopping import EarlyStopping
from compat.legacy.callbacks.model_checkpoint import ModelCheckpoint
from compat.legacy.trainer.saving import monitors_of, schedulers_of
from compat.loop.hooks import defines
from compat.releases import Release
from compat.rules import notify


def newest_numbered(folder: Any, pattern: str) -> tuple[int, str] | None:
    """The number and the path of the file in `folder` for which `pattern` captures the highest number."""
    if not folder or not os.path.isdir(folder):
        return None
    matches = filter(None, (re.fullmatch(pattern, name) for name in os.listdir(folder)))
    return max(((int(match[1]), os.path.join(folder, match[0])) for match in matches), default=None)


def newest_hpc_checkpoint(folder: Any) -> tuple[int, str] | None:
    return newest_numbered(folder, r"hpc_ckpt_(\d+)\.ckpt")


def newest_epoch_checkpoint(folder: Any) -> tuple[int, str] | None:
    return newest_numbered(folder, r"(?!.*hpc_).*epoch_(\d+)(?:_v\d+)?\.ckpt")


def restore_training_state(trainer: Any, checkpoint: Mapping[str, Any], release: Release) -> None:
    if "optimizer_states" not in checkpoint or "lr_schedulers" not in checkpoint:
        raise refusal(
            KeyError(
                "This checkpoint holds the weights alone, as save_weights_only writes it, so a fit cannot resume "
                "from it. Use load_from_checkpoint, and start a new fit."
            )
        )
    lead = _missing_lead(checkpoint, release)
    epoch = checkpoint["epoch"] + lead
    if epoch > trainer.max_epochs and release.resume_refuses_later_epoch and not trainer.testing:
        raise MisconfigurationException(
            f"The checkpoint is at epoch {epoch}, past max_epochs={trainer.max_epochs}. Raise that."
        )
    if epoch >= trainer.max_epochs and not trainer.testing:
        notify(f"The checkpoint is at epoch {epoch} of max_epochs={trainer.max_epochs}, so nothing is left to train.")
    _restore_callbacks(trainer, checkpoint)
    trainer.current_epoch, trainer.global_step = epoch, checkpoint["global_step"]

    for owners, key in ((trainer.optimizers, "optimizer_states"), (schedulers_of(trainer), "lr_schedulers")):
        if len(owners) != len(checkpoint[key]) and not trainer.testing:
            notify(f"The checkpoint has {len(checkpoint[key])} `{key}` where the module has {len(owners)}.")
        for owner, state in zip(owners, checkpoint[key], strict=False):
            owner.load_state_dict(for_todays_torch(state) if key == "lr_schedulers" else state)
    if trainer.scaler is not None and "native_amp_scaling_state" in checkpoint:
        trainer.scaler.load_state_dict(checkpoint["native_amp_scaling_state"])


def _missing_lead(checkpoint: Mapping[str, Any], release: Release) -> int:
    """Lightning 2 saves the epoch that has ended, where the old releases saved the next."""
    return release.saved_counters_lead if "loops" in checkpoint else 0


def _restore_callbacks(trainer: Any, checkpoint: Mapping[str, Any]) -> None:
    by_class = checkpoint.get("callbacks") or {}
    saver, stopper = monitors_of(trainer)
    for callback in {id(each): each for each in (*trainer.callbacks, saver, stopper) if each is not None}.values():
        state = by_class.get(type(callback)) or by_class.get(
            f"{type(callback).__module__}.{type(callback).__qualname__}"
        )
        if state and defines(callback, "on_load_checkpoint"):
            callback.on_load_checkpoint(copy.deepcopy(state))

    score = checkpoint.get(ModelCheckpoint.CHECKPOINT_STATE_BEST_SCORE, checkpoint.get("checkpoint_callback_best"))
    if isinstance(saver, ModelCheckpoint) and score is not None:
        saver.best_model_score = score
        saver.best_model_path = checkpoint.get(saver.CHECKPOINT_STATE_BEST_PATH, saver.best_model_path)
    if isinstance(stopper, EarlyStopping):
        stopper.load_state_dict(copy.deepcopy(checkpoint.get("early_stop_callback_state_dict", {})))
        stopper.wait_count = checkpoint.get("early_stop_callback_wait", stopper.wait_count)
        stopper.patience = checkpoint.get("early_stop_callback_patience", stopper.patience)
