"""Weights & Biases up to 1.1, with the old arguments, runs and steps, on top of Lightning 2's logger."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from lightning.pytorch import loggers as modern
from lightning.pytorch.utilities import rank_zero_only
from torch.nn import Module

from compat.diagnostics import warn_difference
from compat.io.files import PathLike
from compat.legacy.loggers.base import LightningLoggerBase, Metrics, rank_zero_experiment
from compat.legacy.loggers.clients import naming_local_loggers, require_client
from compat.legacy.loggers.params import as_dict
from compat.legacy.signatures import named_arguments
from compat.loop.descriptors import forwarded
from compat.releases import active_release

_NAMED_HERE = 7  # the parameters up to `project`


class WandbLogger(LightningLoggerBase):
    """Logs to a W&B run.

    After `project` come `log_model`, `experiment`, `tags`, `entity` and `group`, in the release's order.
    Further keywords go to `wandb.init`.
    """

    save_dir = forwarded("_save_dir")

    def __init__(
        self,
        name: str | None = None,
        save_dir: PathLike | None = None,
        offline: bool = False,
        id: str | None = None,
        anonymous: bool = False,
        version: str | None = None,
        project: str | None = None,
        *args: Any,
        **kwargs: Any,
    ) -> None:
        require_client("WandbLogger", "wandb", "wandb")
        super().__init__()
        self._release = active_release()
        further = self._release.wandb_parameters[_NAMED_HERE:]
        self._kwargs = named_arguments("After `project`, WandbLogger", further, args, kwargs)
        self._prefix = self._kwargs.pop("prefix", "")
        self._log_model = self._kwargs.pop("log_model", False)
        self._experiment = self._kwargs.pop("experiment", None)
        self._name = name
        self._save_dir = save_dir
        self._offline = offline
        self._id = version or id
        self._anonymous = "allow" if anonymous else None
        self._project = project
        self._step_offset = 0
        self._open_step: int | None = None

    @property
    @rank_zero_experiment
    def experiment(self) -> Any:
        """The W&B run, started on first use."""
        if self._experiment is None:
            self._experiment = self._start_run()
            if self._log_model or (self._save_dir is None and self._release.wandb_saves_in_run_folder):
                self._save_dir = self._experiment.dir  # the default checkpoints go to `save_dir`
        return self._experiment

    @property
    def name(self) -> str | None:
        """The project, once the run has started."""
        return self._name if self._experiment is None else self._experiment.project

    @property
    def version(self) -> str | None:
        return self._id if self._experiment is None else self._experiment.id

    @rank_zero_only
    def watch(self, model: Module, log: str | None = "gradients", log_freq: int = 100) -> None:
        self._modern().watch(model, log=log, log_freq=log_freq, log_graph=False)

    @rank_zero_only
    def log_hyperparams(self, params: Any) -> None:
        params = as_dict(self._convert_params(params))
        self._modern().log_hyperparams(self._flatten_dict(params) if self._release.wandb_flattens_hparams else params)

    @rank_zero_only
    def log_metrics(self, metrics: Metrics, step: int | None = None, step_num: int | None = None) -> None:
        step = step if step_num is None else step_num
        run, metrics = self.experiment, self._add_prefix(metrics)
        if step is None:
            run.log(dict(metrics))
        elif self._release.wandb_step == "entry":
            run.log({"global_step": step, **metrics})
        elif step + self._step_offset >= run.step:
            self._open_step = step + self._step_offset
            run.log(dict(metrics), step=self._open_step)
        else:
            warn_difference(
                f"W&B drops metrics for a step that it has passed, so Lightning {self._release.version} lost some of "
                "these. This run logs them at a later W&B step, with their own step in `global_step`. Use "
                "`global_step` as the x-axis of your charts."
            )
            if run.step == self._open_step:
                run.log({}, commit=True)  # or this row would overwrite that step's values
            run.log({"global_step": step, **metrics})

    @rank_zero_only
    def finalize(self, status: str = "success") -> None:
        super().finalize(status)
        run = self._experiment
        if run is None:
            return
        if self._log_model and self.save_dir is not None:
            for checkpoint in Path(self.save_dir).rglob("*.ckpt"):
                run.save(str(checkpoint), base_path=os.fspath(self.save_dir), policy="end")
        if self._release.wandb_step == "continued":
            self._step_offset = run.step
        if self._release.wandb_ends_run:
            self._id, self._experiment = run.id, None  # a later row resumes the run
            run.finish(exit_code=0 if status == "success" else 1)

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_id": self.version, "_experiment": None}

    def _modern(self) -> modern.WandbLogger:
        return modern.WandbLogger(experiment=self.experiment)

    def _start_run(self) -> Any:
        # Lightning 2 would merge every logger of a process into one run, in a project of its own naming.
        import wandb

        if wandb.run is not None:  # by hand, because clients disagree on what `reinit` takes
            if self._release.wandb_joins_run:
                return wandb.run
            wandb.run.finish()
        options = {
            "name": self._name,
            "dir": self._save_dir,
            "project": self._project,
            "id": self._id,
            "resume": "allow",
        }
        if self._anonymous:
            options["anonymous"] = self._anonymous
        if self._offline:
            options["mode"] = os.environ["WANDB_MODE"] = "offline"  # the script's own calls stay offline too
        if self._save_dir is not None:
            os.makedirs(self._save_dir, exist_ok=True)  # or W&B would fall back on a temporary folder
        with naming_local_loggers():
            return wandb.init(**{**options, **self._kwargs})
