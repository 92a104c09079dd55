"""Which file a `ckpt_path` stands for, from 1.1 on."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

from compat.diagnostics import add_to_summary, warn_user
from compat.errors import MisconfigurationException, user_error
from compat.legacy.trainer.checkpoints.resuming import newest_hpc_checkpoint
from compat.legacy.utilities.cloud_io import get_filesystem
from compat.releases import Release
from compat.runtime.environments import SLURMEnvironment, is_batch_job

if TYPE_CHECKING:
    from compat.legacy.trainer.trainer import Trainer


def chosen_file(trainer: Trainer, ckpt_path: Any, release: Release) -> Any:
    """The checkpoint that this call loads, or None if there is nothing to load."""
    if requeued := unasked_file(trainer, ckpt_path, is_fit=trainer._is_fitting):
        if trainer._is_fitting:
            add_to_summary(
                "quirk", f"The fit resumed unasked from {requeued}, the checkpoint of a requeued cluster job."
            )
        else:
            warn_user(
                f"{trainer._function}() runs on the weights in {requeued}, as in Lightning {release.version}. That is "
                "the file of a requeued cluster job: delete it once the fit has ended."
            )
        return requeued
    if ckpt_path == "best":
        return _best_file(trainer, release)
    if ckpt_path == "last" and release.finds_last_checkpoint != "nowhere":
        return _last_file(trainer, release)
    if ckpt_path == "hpc" and release.hpc_checkpoint_needs_slurm:
        if (found := cluster_file(trainer)) is None:
            raise user_error(
                ValueError(f'ckpt_path is "hpc", but {trainer.weights_save_path} holds no hpc_ckpt_N.ckpt.')
            )
        return found
    return ckpt_path or None


def unasked_file(trainer: Trainer, ckpt_path: Any, *, is_fit: bool) -> str | None:
    """The file of a requeued cluster job, if it takes the place of `ckpt_path`."""
    release = trainer._release
    is_slurm = SLURMEnvironment.detect() or ("SLURM_RESTART_COUNT" in os.environ and is_batch_job())
    is_wanted = not release.hpc_checkpoint_needs_slurm or (ckpt_path is None and is_slurm)
    return cluster_file(trainer) if is_wanted and (is_fit or release.evaluation_loads_hpc_checkpoint) else None


def cluster_file(trainer: Trainer) -> str | None:
    newest = newest_hpc_checkpoint(trainer.weights_save_path)
    return None if newest is None else newest[1]


def _best_file(trainer: Trainer, release: Release) -> str:
    path = getattr(trainer.checkpoint_callback, "best_model_path", "")
    if not path:
        cause = "fast_dev_run saves none" if trainer.fast_dev_run else "this Trainer has saved none"
        message = f"{trainer._function}() is to load the best checkpoint, but {cause}. Pass the model, or a path."
        if release.no_best_file_is_a_value_error:
            raise user_error(ValueError(message))
        raise MisconfigurationException(message)
    if len(trainer.checkpoint_callbacks) > 1:
        warn_user(f"Of several ModelCheckpoints, the first decides which is the best checkpoint: {path}")
    return path


def _last_file(trainer: Trainer, release: Release) -> str | None:
    paths = {getattr(saver, "last_model_path", "") for saver in trainer.checkpoint_callbacks}
    for saver in trainer.checkpoint_callbacks if release.finds_last_checkpoint == "folders" else ():
        paths |= getattr(saver, "_find_last_checkpoints", lambda _: set())(trainer)
    existing = sorted(path for path in paths if path and get_filesystem(path).exists(path))
    if not existing:
        warn_user('ckpt_path is "last", but there is no last checkpoint, so none is loaded. Set save_last=True.')
    return max(existing, key=lambda path: get_filesystem(path).modified(path), default=None)
