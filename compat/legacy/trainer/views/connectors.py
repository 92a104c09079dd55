"""The Trainer's connectors for data, checkpoints, loggers and optimizers. [v1_connectors]"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from lightning.pytorch import LightningDataModule, LightningModule

from compat.errors import MisconfigurationException
from compat.legacy.trainer.checkpoints.choosing_files import cluster_file
from compat.legacy.trainer.views import methods
from compat.legacy.trainer.views.view import View, of_trainer
from compat.loop.hooks.dispatch import defines


@dataclass
class DataLoaderSource:
    """`instance` is a loader, or else a module or a data module whose method `name` gives one."""

    instance: Any
    name: str

    def is_module(self) -> bool:
        return isinstance(self.instance, (LightningModule, LightningDataModule))

    def is_defined(self) -> bool:
        return not self.is_module() or defines(self.instance, self.name)

    def dataloader(self) -> Any:
        return getattr(self.instance, self.name)() if self.is_module() else self.instance

    __call__ = dataloader  # as the loop asks its sources


class _HeldSource(DataLoaderSource):
    """A source that the connector gave out. Changing it changes the loop's loader."""

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        if "_store" in vars(self):
            vars(self)["_store"](self)


def _source(split: str) -> Any:
    def read(view: View) -> DataLoaderSource:
        held = view._trainer._loader_sources.get(split)
        if isinstance(held, DataLoaderSource):
            return held
        owner = view._trainer._module if held is None else getattr(held, "__self__", None)
        if owner is None and held is not None:
            owner = getattr(held, "dataloader", view._trainer.datamodule)
        source = _HeldSource(owner, f"{split}_dataloader" if owner is not None else "")
        vars(source)["_store"] = lambda changed: write(view, DataLoaderSource(changed.instance, changed.name))
        return source

    def write(view: View, source: DataLoaderSource) -> None:
        if view._trainer._module is None:
            raise MisconfigurationException(
                f"The Trainer has no module yet, so it cannot take a {split} loader. Pass the loader to fit, "
                "validate, test or predict."
            )
        view._trainer._loader_sources[split] = source

    return property(read, write)


class DataConnector(View):
    _train_dataloader_source, _val_dataloader_source = _source("train"), _source("val")
    _test_dataloader_source, _predict_dataloader_source = _source("test"), _source("predict")
    multiple_trainloader_mode = of_trainer("multiple_trainloader_mode", writable=True)

    def prepare_data(self, model: Any = None) -> None:
        self._trainer._prepare_data()

    def _request_dataloader(self, stage: Any, model: Any = None) -> Any:
        return methods.request_dataloader(self._trainer, stage, model)


class CheckpointConnector(View):
    resume_from_checkpoint_fit_path = of_trainer("resume_from_checkpoint", writable=True)

    @property
    def resume_checkpoint_path(self) -> Any:
        trainer = self._trainer
        if trainer._release.connector_keeps_resume_path:
            return trainer.resume_from_checkpoint
        return None if trainer._active_run is None else trainer._active_run.file_being_restored

    @property
    def hpc_resume_path(self) -> str | None:
        return cluster_file(self._trainer)

    _hpc_resume_path = hpc_resume_path

    @property
    def has_trained(self) -> bool:
        return self._trainer.total_batch_idx > 0

    def dump_checkpoint(self, weights_only: bool = False) -> dict[str, Any]:
        return self._trainer._checkpointing.dump(weights_only)

    def save_checkpoint(self, filepath: Any, *args: Any, **kwargs: Any) -> None:
        """A subclass's `save_checkpoint` may be what calls this."""
        from compat.legacy.trainer.trainer import Trainer

        Trainer.save_checkpoint(self._trainer, filepath, *args, **kwargs)

    def hpc_save(self, folderpath: Any, logger: Any = None) -> str:
        return self._trainer._checkpointing.hpc_save(folderpath, logger)

    def restore(self, checkpoint_path: Any = None, on_gpu: bool = False) -> None:
        trainer, checkpoints = self._trainer, self._trainer._checkpointing
        if "restore_module" not in trainer._release.fit_stages:
            checkpoints.restore(checkpoint_path, on_gpu)
            return
        trainer._require_model()
        loaded_file = checkpoints.loaded_file
        checkpoints.restore_progress(checkpoints.restore_module(checkpoint_path))
        checkpoints.loaded_file = loaded_file


class LoggerConnector(View):
    callback_metrics = _callback_metrics = of_trainer("callback_metrics", writable=True)
    logged_metrics = _logged_metrics = of_trainer("logged_metrics")
    progress_bar_metrics = _progress_bar_metrics = of_trainer("progress_bar_metrics", writable=True)

    def __setattr__(self, name: str, value: Any) -> None:
        """Scripts put two flags back after a validation of their own. Here that leaves nothing to undo."""
        if name not in ("_epoch_end_reached", "_first_loop_iter"):
            super().__setattr__(name, value)

    @property
    def should_update_logs(self) -> bool:
        trainer, interval = self._trainer, self._trainer.row_log_interval
        return bool(interval) and ((trainer._counters.accumulated_steps + 1) % interval == 0 or trainer.should_stop)

    def log_metrics(self, metrics: Mapping[str, Any], *more: Any, **named: Any) -> None:
        """Up to 1.3 the gradients' norms came ahead of `step`."""
        norms, *steps = more if more and isinstance(more[0], Mapping) else (named.get("grad_norm_dic", {}), *more)
        if metrics or norms:
            self._trainer.log_metrics(dict(metrics), dict(norms), steps[0] if steps else named.get("step"))

    def add_progress_bar_metrics(self, metrics: Mapping[str, Any]) -> None:
        self._trainer.add_progress_bar_metrics(metrics)

    def configure_logger(self, logger: Any) -> None:
        self._trainer._logging.configure(logger)

    def reset_metrics(self) -> None:
        self._trainer._metric_store.clear()


class OptimizerConnector(View):
    def update_learning_rates(self, *args: Any, **kwargs: Any) -> None:
        methods.update_learning_rates(self._trainer, *args, **kwargs)


class Debugger(View):
    """`trainer.dev_debugger`, which copies of Lightning's callbacks report to. Only its own tests turned it on."""

    enabled = False

    def __getattr__(self, name: str) -> Callable[..., None]:
        return (lambda *_, **__: None) if name.startswith("track_") else super().__getattr__(name)
