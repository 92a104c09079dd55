"""The Trainer's methods that save and restore."""

from __future__ import annotations

import os
from dataclasses import replace
from typing import Any

from compat.checkpoints.loading import load_checkpoint
from compat.diagnostics import warn_user
from compat.errors import MisconfigurationException, user_error
from compat.legacy.module import plain
from compat.legacy.module.rebuilding import load_weights, weights_of
from compat.legacy.trainer import choosing_files, resuming, saving
from compat.legacy.trainer.modern import ModernNames
from compat.legacy.utilities.cloud_io import get_filesystem
from compat.loop.hooks.dispatch import defines


class Checkpointing(ModernNames):
    datamodule: Any
    _loaded_file: Any = None

    @property
    def ckpt_path(self) -> Any:
        """From 1.1 the file that the latest call loaded. Before, the folder that files go to."""
        return self._loaded_file if self._lists_monitors else self.weights_save_path

    @ckpt_path.setter
    def ckpt_path(self, path: Any) -> None:
        setattr(self, "_loaded_file" if self._lists_monitors else "weights_save_path", path)

    def _require_model(self) -> Any:
        if self._module is None:
            raise MisconfigurationException("This Trainer has no model yet. Call fit or test first.")
        return self._module

    def dump_checkpoint(self, weights_only: bool = False) -> dict[str, Any]:
        module, release = self._require_model(), self._release
        if plain.is_plain(module):  # its own load_from_checkpoint is to read the file
            release = replace(release, hparams_style="attribute_dict", saves_version=True)
        checkpoint = saving.dump(self, release, weights_only)
        if plain.is_plain(module) and isinstance(checkpoint.get("hyper_parameters"), dict):
            checkpoint["hyper_parameters"] = dict(checkpoint["hyper_parameters"])
        self._newcomers.save(checkpoint, module, self._new_style_datamodule(), weights_only=weights_only)
        return checkpoint

    def _new_style_datamodule(self) -> Any:
        """Before 1.6, a data module with a `state_dict` is one of Lightning 2."""
        return None if self._release.has_state_dicts else self.datamodule

    def save_checkpoint(self, filepath: Any, weights_only: bool = False, storage_options: Any = None) -> None:
        if storage_options is not None:
            raise user_error(
                TypeError("storage_options is for a CheckpointIO plugin, which is not served. Leave it out.")
            )
        checkpoint = self.dump_checkpoint(weights_only) if weights_only else self.dump_checkpoint()
        if self.is_global_zero:
            saving.write(checkpoint, filepath)

    # Up to 1.3 a fit restores everything at once.

    def restore(self, checkpoint_path: Any, on_gpu: bool = False) -> None:
        if self._release.missing_file_starts_afresh and not _exists(checkpoint_path):
            warn_user(f"There is no checkpoint at {checkpoint_path}, so the fit starts from the beginning.")
            return
        checkpoint = load_checkpoint(checkpoint_path, "cpu")
        self._load_module_and_data(checkpoint)
        self.restore_training_state(checkpoint)

    def restore_training_state(self, checkpoint: dict[str, Any]) -> None:
        resuming.require_training_state(checkpoint)
        resuming.restore_callbacks(self, checkpoint, self._release)
        self._restore_fit(checkpoint)

    def _restore_fit(self, checkpoint: dict[str, Any]) -> None:
        resuming.restore_counters(self, checkpoint, self._release)
        resuming.restore_optimizers(self, checkpoint, self._release)
        self._newcomers.restore(checkpoint, self._module, self._new_style_datamodule())

    def _load_module_and_data(self, checkpoint: dict[str, Any]) -> None:
        habits, datamodule = self._release, self.datamodule
        if not habits.resume_calls_load_hook:
            self._require_model().load_state_dict(weights_of(checkpoint))
            if defines(self._module, "on_load_checkpoint"):
                warn_user(
                    f"Release {self._release.version} resumes without calling on_load_checkpoint, as does this run."
                )
        elif not habits.datamodule_loads_first:
            load_weights(self._require_model(), checkpoint, self._release)
        if habits.datamodule_has_file_hooks and hasattr(datamodule, "on_load_checkpoint"):
            datamodule.on_load_checkpoint(checkpoint)
        if habits.has_state_dicts and datamodule is not None and type(datamodule).__qualname__ in checkpoint:
            datamodule.load_state_dict(checkpoint[type(datamodule).__qualname__])
        if habits.datamodule_loads_first:
            load_weights(self._require_model(), checkpoint, self._release)

    # Later it takes two parts: before the optimizers are made, and after.

    def _restore_module(self, ckpt_path: Any) -> dict[str, Any] | None:
        """Returns the checkpoint, for `_restore_progress`."""
        habits = self._release
        self._loaded_file = choosing_files.chosen_file(self, ckpt_path, habits)
        if self._loaded_file is None:
            return None
        self.strategy.barrier()  # the first rank may still be writing it
        checkpoint = load_checkpoint(self._loaded_file, "cpu")
        if self._is_fitting:
            resuming.require_training_state(checkpoint)
            self._load_module_and_data(checkpoint)
            if habits.calls_cluster_hooks and self._loaded_file == choosing_files.cluster_file(self):
                self._module.on_hpc_load(checkpoint)
            resuming.restore_callbacks(self, checkpoint, self._release)
        elif habits.evaluation_calls_load_hooks == "all":
            self._load_module_and_data(checkpoint)
        elif habits.evaluation_calls_load_hooks == "module":
            load_weights(self._module, checkpoint, self._release)
        else:
            self._module.load_state_dict(weights_of(checkpoint))
        return checkpoint

    def _restore_progress(self, checkpoint: dict[str, Any] | None) -> None:
        habits = self._release
        if checkpoint is not None and self._is_fitting:
            self._restore_fit(checkpoint)
            if habits.resumes_once and self._loaded_file == self.resume_from_checkpoint:
                self.resume_from_checkpoint: Any = None
        elif checkpoint is not None and habits.evaluation_takes_counters:
            self.current_epoch = checkpoint.get("epoch", self.current_epoch)
            if self.automatic_optimization or habits.evaluation_takes_manual_steps:
                self.global_step = checkpoint.get("global_step", self.global_step)
            self.windows_done = self.windows_done if habits.saves_loops else self.global_step
        elif self._is_fitting and habits.saves_loops and self.max_steps in (None, -1):
            self._resumed_epoch = self.epochs_done  # a test may have set it back to that of its file

    def hpc_save(self, folderpath: Any, logger: Any = None) -> str:
        """Save the file from which a requeued cluster job goes on by itself."""
        number, _ = resuming.newest_hpc_checkpoint(folderpath) or (0, "")
        path, checkpoint = os.path.join(folderpath, f"hpc_ckpt_{number + 1}.ckpt"), self.dump_checkpoint()
        if logger is not None:
            logger.save()
        if self._release.calls_cluster_hooks:
            self._module.on_hpc_save(checkpoint)
        saving.write(checkpoint, path)
        return path

    def hpc_load(self, folderpath: Any, on_gpu: bool = False) -> None:
        newest = resuming.newest_hpc_checkpoint(folderpath)
        if newest is None:
            raise user_error(FileNotFoundError(f"There is no hpc_ckpt_N.ckpt in {folderpath}."))
        checkpoint = load_checkpoint(newest[1], "cpu")
        self._require_model().load_state_dict(weights_of(checkpoint))
        self.restore_training_state(checkpoint)
        self._module.on_hpc_load(checkpoint)


def _exists(location: Any) -> bool:
    is_local_or_stored = isinstance(location, (str, os.PathLike)) and not str(location).startswith("http")
    return not is_local_or_stored or bool(get_filesystem(location).exists(location))
