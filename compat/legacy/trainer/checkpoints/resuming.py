"""Going on from a checkpoint of any release. [checkpoint_resume, oldfile_resume]"""

from __future__ import annotations

import copy
import math
import os
import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from compat.checkpoints.upgrade.schedulers import for_todays_torch
from compat.diagnostics import warn_user
from compat.errors import MisconfigurationException, user_error
from compat.legacy.callbacks.checkpoint.v0 import ModelCheckpoint
from compat.legacy.callbacks.early_stopping.v0 import EarlyStopping
from compat.legacy.trainer.checkpoints import callback_states, loop_progress
from compat.legacy.trainer.checkpoints.saving import monitors_of, schedulers_of
from compat.releases import Release

if TYPE_CHECKING:
    from compat.legacy.trainer.trainer import Trainer

_SCALER_KEYS = ("native_amp_scaling_state", "NativeMixedPrecisionPlugin", "MixedPrecisionPlugin")


def _newest_numbered(folder: Any, pattern: str) -> tuple[int, str] | None:
    """The number and the path of the file in `folder` for which the groups of `pattern` spell the highest number."""
    if not folder or not os.path.isdir(folder):
        return None
    matches = filter(None, (re.fullmatch(pattern, name) for name in os.listdir(folder)))
    return max(((int("".join(match.groups(""))), os.path.join(folder, match[0])) for match in matches), default=None)


def newest_hpc_checkpoint(folder: Any) -> tuple[int, str] | None:
    return _newest_numbered(folder, r"hpc_ckpt_(\d+)\.ckpt")


def newest_epoch_checkpoint(folder: Any) -> tuple[int, str] | None:
    """The releases read a version's digits into the epoch, so `epoch_2_v0` passes for epoch 20."""
    return _newest_numbered(folder, r"(?!.*hpc_).*epoch_(\d+)(?:_v(\d+))?\.ckpt")


def require_training_state(checkpoint: Mapping[str, Any]) -> None:
    if "optimizer_states" not in checkpoint or "lr_schedulers" not in checkpoint:
        raise user_error(
            KeyError(
                "This checkpoint holds the weights alone, as save_weights_only writes it, so a fit cannot resume "
                "from it. Use load_from_checkpoint, and start a new fit."
            )
        )


def restore_counters(trainer: Trainer, checkpoint: Mapping[str, Any], release: Release) -> None:
    goes_by_loops = "loops" in checkpoint and release.saves_loops
    # From 1.6 a file holds the epoch that has ended, where earlier releases saved the next.
    epoch = checkpoint["epoch"] + (release.saved_counters_lead if "loops" in checkpoint and not goes_by_loops else 0)
    limit = math.inf if trainer.testing or trainer.max_epochs in (None, -1) else trainer.max_epochs
    if epoch > limit and release.resume_refuses_later_epoch:
        raise MisconfigurationException(
            f"The checkpoint is at epoch {epoch}, past max_epochs={limit}. Raise max_epochs to go on training."
        )
    trainer._counters.move_to_epoch(epoch)
    trainer._counters.move_to_step(checkpoint["global_step"])
    if goes_by_loops:
        loop_progress.restore(trainer, checkpoint["loops"]["fit_loop"])
    if (epoch := trainer.current_epoch) >= limit:
        warn_user(f"The checkpoint is at epoch {epoch} of max_epochs={limit}, so nothing is left to train.")


def restore_optimizers(trainer: Trainer, checkpoint: Mapping[str, Any], release: Release) -> None:
    is_swallowed = release.lightning_optimizer_swallows_resume and trainer.enable_pl_optimizer
    if is_swallowed and not trainer.testing:
        warn_user(
            f"With enable_pl_optimizer, Lightning {release.version} resumed with fresh optimizers, at their first "
            "rates and without momentum, and so does this run. To restore them, pass enable_pl_optimizer=False."
        )
    schedulers = schedulers_of(trainer, len(checkpoint["lr_schedulers"]))
    for owners, key in ((trainer.optimizers, "optimizer_states"), (schedulers, "lr_schedulers")):
        if len(owners) != len(checkpoint[key]) and not trainer.testing:
            warn_user(
                f"The checkpoint has {len(checkpoint[key])} `{key}` where the module has {len(owners)}. They are "
                "matched in order, and the rest are not restored. Check that configure_optimizers has not changed."
            )
        for owner, state in zip(owners, checkpoint[key], strict=False):
            if key == "lr_schedulers":
                owner.load_state_dict(for_todays_torch(state))
            elif not is_swallowed:
                owner.load_state_dict(state)


def restore_loss_scale(trainer: Trainer, checkpoint: Mapping[str, Any]) -> None:
    scale = next((checkpoint[key] for key in _SCALER_KEYS if key in checkpoint), None)
    if trainer.scaler is not None and scale is not None:
        trainer.scaler.load_state_dict(scale)


def restore_callbacks(trainer: Trainer, checkpoint: Mapping[str, Any], release: Release) -> None:
    saver, stopper = monitors_of(trainer)
    distinct = {id(each): each for each in (*trainer.callbacks, saver, stopper) if each is not None}
    if saver in trainer._callback_setup.modern.callbacks:
        del distinct[id(saver)]
    callback_states.restore(trainer, list(distinct.values()), checkpoint, release)

    score = checkpoint.get(ModelCheckpoint.CHECKPOINT_STATE_BEST_SCORE, checkpoint.get("checkpoint_callback_best"))
    if isinstance(saver, ModelCheckpoint) and score is not None:
        saver.best_model_score = score
        saver.best_model_path = checkpoint.get(saver.CHECKPOINT_STATE_BEST_PATH, saver.best_model_path)
    if isinstance(stopper, EarlyStopping):
        stopper.load_state_dict(copy.deepcopy(checkpoint.get("early_stop_callback_state_dict", {})))
        stopper.wait_count = checkpoint.get("early_stop_callback_wait", stopper.wait_count)
        stopper.patience = checkpoint.get("early_stop_callback_patience", stopper.patience)
