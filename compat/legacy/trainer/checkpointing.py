"""The Trainer's methods that save and restore."""

from __future__ import annotations

import os
from dataclasses import replace
from typing import Any

from compat.checkpoints.loading import load_checkpoint
from compat.errors import MisconfigurationException, refusal
from compat.legacy.module import plain
from compat.legacy.module.rebuilding import load_weights, weights_of
from compat.legacy.trainer import resuming, saving
from compat.legacy.trainer.modern import ModernNames


class Checkpointing(ModernNames):
    datamodule: Any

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
        self._newcomers.save(checkpoint, module, self.datamodule, weights_only=weights_only)
        return checkpoint

    def save_checkpoint(self, filepath: Any, weights_only: bool = False) -> None:
        checkpoint = self.dump_checkpoint(weights_only) if weights_only else self.dump_checkpoint()
        if self.is_global_zero:
            saving.write(checkpoint, filepath)

    def restore(self, checkpoint_path: Any, on_gpu: bool = False) -> None:
        checkpoint = load_checkpoint(checkpoint_path, "cpu")
        load_weights(self._require_model(), checkpoint, self._release)
        if hasattr(self.datamodule, "on_load_checkpoint") and self._release.saved_callback_state == "by_class":
            self.datamodule.on_load_checkpoint(checkpoint)
        self.restore_training_state(checkpoint)

    def restore_training_state(self, checkpoint: dict[str, Any]) -> None:
        resuming.restore_training_state(self, checkpoint, self._release)
        self._newcomers.restore(checkpoint, self._module, self.datamodule)

    def hpc_save(self, folderpath: Any, logger: Any = None) -> str:
        """Save the file from which a requeued cluster job goes on by itself."""
        number, _ = resuming.newest_hpc_checkpoint(folderpath) or (0, "")
        path, checkpoint = os.path.join(folderpath, f"hpc_ckpt_{number + 1}.ckpt"), self.dump_checkpoint()
        if logger is not None:
            logger.save()
        self._module.on_hpc_save(checkpoint)
        saving.write(checkpoint, path)
        return path

    def hpc_load(self, folderpath: Any, on_gpu: bool = False) -> None:
        newest = resuming.newest_hpc_checkpoint(folderpath)
        if newest is None:
            raise refusal(FileNotFoundError(f"There is no hpc_ckpt_N.ckpt in {folderpath}."))
        checkpoint = load_checkpoint(newest[1], "cpu")
        self._require_model().load_state_dict(weights_of(checkpoint))
        self.restore_training_state(checkpoint)
        self._module.on_hpc_load(checkpoint)
