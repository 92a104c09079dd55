"""Saving a Trainer's state, and restoring it at the moments at which its release did."""

from __future__ import annotations

import os
from contextlib import nullcontext
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from compat.diagnostics import warn_difference, warn_user
from compat.errors import MisconfigurationException, user_error
from compat.legacy.checkpoint_io import TorchCheckpointIO
from compat.legacy.module import plain
from compat.legacy.module.rebuilding import load_weights, weights_of
from compat.legacy.strategies import Strategy, storage_arguments
from compat.legacy.trainer.checkpoints import choosing_files, resuming, saving
from compat.legacy.utilities.cloud_io import get_filesystem
from compat.loop.hooks.dispatch import defines

if TYPE_CHECKING:
    from compat.legacy.trainer.trainer import Trainer


class Checkpoints:
    def __init__(self, trainer: Trainer) -> None:
        self._trainer, self._release = trainer, trainer._release
        self.loaded_file: Any = None  # by the latest call
        self.batches_before_fit = 0

    def dump(self, weights_only: bool) -> dict[str, Any]:
        trainer = self._trainer
        module, release = trainer._require_model(), self._release
        if plain.is_plain(module):  # its own load_from_checkpoint is to read the file
            release = replace(release, hparams_style="attribute_dict", saves_version=True)
        checkpoint = saving.dump(trainer, release, weights_only)
        if plain.is_plain(module) and isinstance(checkpoint.get("hyper_parameters"), dict):
            checkpoint["hyper_parameters"] = dict(checkpoint["hyper_parameters"])
        trainer._callback_setup.modern.save(checkpoint, module, self._new_style_datamodule(), weights_only=weights_only)
        return checkpoint

    def save(self, filepath: Any, weights_only: bool, storage_options: Any) -> None:
        trainer = self._trainer  # a subclass's `dump_checkpoint` may take no argument
        sharded = getattr(getattr(trainer._active_run, "runtime", None), "sharded", None)
        has_stock_save = getattr(type(trainer.strategy), "save_checkpoint", None) is Strategy.save_checkpoint
        with sharded.discarding_state() if sharded and has_stock_save and not trainer.is_global_zero else nullcontext():
            checkpoint = trainer.dump_checkpoint(weights_only) if weights_only else trainer.dump_checkpoint()
        self._write(checkpoint, filepath, storage_options)

    def _write(self, checkpoint: dict[str, Any], filepath: Any, storage_options: Any = None) -> None:
        if (strategy := self._trainer._hardware.strategy) is not None:
            strategy.save_checkpoint(checkpoint, filepath, **storage_arguments(storage_options))
        elif self._trainer.is_global_zero:
            TorchCheckpointIO().save_checkpoint(checkpoint, filepath, storage_options)

    def _read(self, filepath: Any) -> dict[str, Any]:
        strategy = self._trainer._hardware.strategy
        checkpoint: dict[str, Any] | None = (strategy or TorchCheckpointIO()).load_checkpoint(filepath)
        if checkpoint is None:
            raise MisconfigurationException(
                f"load_checkpoint returned None for {filepath}. A CheckpointIO must return the checkpoint's dict."
            )
        return checkpoint

    def tear_plugin_down(self) -> None:
        if self._release.tears_checkpoint_io_down and (strategy := self._trainer._hardware.strategy) is not None:
            strategy.checkpoint_io.teardown()

    def _new_style_datamodule(self) -> Any:
        """Before 1.6, a data module with a `state_dict` is one of Lightning 2."""
        return None if self._release.has_state_dict_hooks else self._trainer.datamodule

    # Up to 1.3 a fit restores everything at once.

    def restore(self, checkpoint_path: Any, on_gpu: bool) -> None:
        if self._release.missing_checkpoint_starts_afresh and not _exists(checkpoint_path):
            warn_user(f"There is no checkpoint at {checkpoint_path}, so the fit starts from the beginning.")
            return
        checkpoint = self._read(checkpoint_path)
        self._load_module_and_data(checkpoint)
        if on_gpu:
            self.move_restored_module()
        self._trainer.restore_training_state(checkpoint)

    def move_restored_module(self) -> None:
        if self._trainer.on_gpu and self._release.restoring_moves_module:
            self._trainer._module.cuda(self._trainer.root_gpu)

    def restore_training_state(self, checkpoint: dict[str, Any]) -> None:
        resuming.require_training_state(checkpoint)
        resuming.restore_callbacks(self._trainer, checkpoint, self._release)
        self._restore_fit(checkpoint)

    def _restore_fit(self, checkpoint: dict[str, Any]) -> None:
        trainer = self._trainer
        resuming.restore_counters(trainer, checkpoint, self._release)
        resuming.restore_optimizers(trainer, checkpoint, self._release)
        resuming.restore_loss_scale(trainer, checkpoint)
        strategy = trainer._hardware.strategy
        if strategy is not None and strategy.ddp_options.is_sharded and trainer._schedulers:
            warn_difference(
                f"After a resume under a sharded strategy, the schedulers of Lightning {self._release.version} no "
                "longer reached the optimizers, so the learning rates stayed as they were saved. In this run the "
                "schedulers go on changing the rates, as under DDP, so the numbers differ."
            )
        trainer._callback_setup.modern.restore(checkpoint, trainer._module, self._new_style_datamodule())

    def _load_module_and_data(self, checkpoint: dict[str, Any]) -> None:
        trainer, release, datamodule = self._trainer, self._release, self._trainer.datamodule
        if not release.resume_calls_load_hook:
            trainer._require_model().load_state_dict(weights_of(checkpoint))
            if defines(trainer._module, "on_load_checkpoint"):
                warn_user(
                    f"Lightning {release.version} resumes without calling on_load_checkpoint, as does this run. "
                    "Whatever your hook would restore is not restored."
                )
        elif not release.datamodule_loads_first:
            load_weights(trainer._require_model(), checkpoint, release)
        if release.datamodule_has_checkpoint_hooks and hasattr(datamodule, "on_load_checkpoint"):
            datamodule.on_load_checkpoint(checkpoint)
        if release.has_state_dict_hooks and datamodule is not None and type(datamodule).__qualname__ in checkpoint:
            datamodule.load_state_dict(checkpoint[type(datamodule).__qualname__])
        if release.datamodule_loads_first:
            load_weights(trainer._require_model(), checkpoint, release)

    # From 1.4 it takes two parts: before the optimizers are made, and after.

    def restore_module(self, ckpt_path: Any) -> dict[str, Any] | None:
        """Returns the checkpoint, for `restore_progress`."""
        trainer, release = self._trainer, self._release
        self.loaded_file = choosing_files.chosen_file(trainer, ckpt_path, release)
        if self.loaded_file is None:
            return None
        trainer.strategy.barrier()  # the first rank may still be writing it
        checkpoint = self._read(self.loaded_file)
        if trainer._is_fitting:
            resuming.require_training_state(checkpoint)
            self._load_module_and_data(checkpoint)
            if release.calls_hpc_hooks and self.loaded_file == choosing_files.cluster_file(trainer):
                trainer._module.on_hpc_load(checkpoint)
            resuming.restore_callbacks(trainer, checkpoint, release)
        elif release.evaluation_calls_load_hooks == "all":
            self._load_module_and_data(checkpoint)
        elif release.evaluation_calls_load_hooks == "module":
            load_weights(trainer._module, checkpoint, release)
        else:
            trainer._module.load_state_dict(weights_of(checkpoint))
        return checkpoint

    def restore_progress(self, checkpoint: dict[str, Any] | None) -> None:
        trainer, release, counters = self._trainer, self._release, self._trainer._counters
        if checkpoint is not None and not trainer._is_fitting:
            resuming.restore_loss_scale(trainer, checkpoint)
        if checkpoint is not None and trainer._is_fitting:
            self._restore_fit(checkpoint)
            if release.resumes_once and self.loaded_file == trainer.resume_from_checkpoint:
                trainer.resume_from_checkpoint = None
        elif checkpoint is not None and release.evaluation_takes_counters:
            counters.current_epoch = checkpoint.get("epoch", counters.current_epoch)
            if trainer.automatic_optimization or release.evaluation_takes_manual_steps:
                counters.move_to_step(checkpoint.get("global_step", counters.global_step), counters.accumulated_steps)
        elif trainer._is_fitting and release.saves_loops and trainer.max_steps in (None, -1):
            counters.resumed_epoch = counters.epochs_done  # a test may have set it back to that of its file

    # The files of a cluster job

    def hpc_save(self, folderpath: Any, logger: Any) -> str:
        """Save the file from which a requeued cluster job goes on by itself."""
        trainer = self._trainer
        number, _ = resuming.newest_hpc_checkpoint(folderpath) or (0, "")
        path, checkpoint = os.path.join(folderpath, f"hpc_ckpt_{number + 1}.ckpt"), trainer.dump_checkpoint()
        if logger is not None:
            logger.save()
        if self._release.calls_hpc_hooks:
            trainer._module.on_hpc_save(checkpoint)
        self._write(checkpoint, path)
        self.tear_plugin_down()  # the job is about to be killed
        return path

    def hpc_load(self, folderpath: Any, on_gpu: bool) -> None:
        trainer = self._trainer
        newest = resuming.newest_hpc_checkpoint(folderpath)
        if newest is None:
            raise user_error(FileNotFoundError(f"There is no hpc_ckpt_N.ckpt in {folderpath}."))
        checkpoint = self._read(newest[1])
        trainer._require_model().load_state_dict(weights_of(checkpoint))
        if on_gpu:
            self.move_restored_module()
        trainer.restore_training_state(checkpoint)
        trainer._module.on_hpc_load(checkpoint)


def _exists(location: Any) -> bool:
    is_local_or_stored = isinstance(location, (str, os.PathLike)) and not str(location).startswith("http")
    return not is_local_or_stored or bool(get_filesystem(location).exists(location))
