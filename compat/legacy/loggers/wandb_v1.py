"""Weights & Biases from 1.2 on, which Lightning 2's logger still follows but for its defaults."""

from __future__ import annotations

import os
from typing import Any

from lightning.pytorch import loggers as modern
from lightning.pytorch.utilities import rank_zero_only

from compat.legacy.loggers.base import LightningLoggerBase
from compat.legacy.loggers.clients import naming_local_loggers, require_client
from compat.legacy.loggers.params import as_dict
from compat.legacy.signatures import named_arguments
from compat.releases import active_release


class WandbLogger(modern.WandbLogger, LightningLoggerBase):
    """Logs to the W&B run that is in progress, or to a new one. Further keywords go to `wandb.init`."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        require_client("WandbLogger", "wandb", "wandb")
        self._release = release = active_release()
        given = named_arguments("WandbLogger", release.wandb_parameters, args, kwargs)
        given.pop("sync_step", None)  # which 1.2.10 took and ignored
        self.update_agg_funcs(given.pop("agg_key_funcs", None), given.pop("agg_default_func", None))
        if not release.wandb_has_default_project:
            given.setdefault("save_dir", given.get("dir"))
        super().__init__(**given)
        if not release.wandb_has_default_project and given.get("project") is None:
            self._wandb_init["project"] = None
        if not given.get("anonymous"):
            self._wandb_init.pop("anonymous", None)  # Today's W&B warns about this argument even when it is None.
        if self._save_dir is not None:
            os.makedirs(self._save_dir, exist_ok=True)  # or W&B would fall back on a temporary folder
        if release.wandb_starts_at_once:  # so scripts use `wandb.run` straight after
            _ = self.experiment

    @property
    def save_dir(self) -> str | None:
        run = self._experiment
        if self._save_dir is None and run is not None and self._release.wandb_saves_in_run_folder:
            return str(run.dir)
        return super().save_dir

    @property
    def experiment(self) -> Any:
        with naming_local_loggers():
            return super().experiment

    @property
    def name(self) -> str | None:
        """The project. Up to 1.6 it is the run's name until the run has started."""
        if self._release.wandb_has_default_project:
            return super().name
        return self._name if self._experiment is None else self._experiment.project

    @rank_zero_only
    def log_hyperparams(self, params: Any) -> None:
        super().log_hyperparams(self._flatten_dict(as_dict(params)))

    def save(self) -> None:
        LightningLoggerBase.save(self)

    @rank_zero_only
    def finalize(self, status: str = "success") -> None:
        LightningLoggerBase.finalize(self, status)
        super().finalize(status)
