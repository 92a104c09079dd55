"""Trial fits, which write nothing and leave the trainer and the model as they were."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import deepcopy
from functools import partial
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from torch import Tensor

from compat.diagnostics import warn_difference, warn_user
from compat.errors import MisconfigurationException
from compat.legacy.datamodule import LightningDataModule
from compat.legacy.loggers.base import DummyLogger
from compat.loop.hooks.dispatch import defines
from compat.loop.metrics.store import MetricStore
from compat.releases import active_release

if TYPE_CHECKING:
    from compat.legacy.trainer.trainer import Trainer

_SET_ON_THE_MODEL = ("configure_optimizers", "current_epoch", "global_step")
_NOT_TRAINED = ("state_dict", "hparams", "hyper_parameters")


def is_skipped(trainer: Trainer, search: str) -> bool:
    skips = bool(trainer.fast_dev_run) and active_release().dev_run_skips_tuning
    if skips:
        warn_user(f"{search} is skipped under fast_dev_run.")
    return skips


def attach(
    trainer: Trainer, model: Any, train_dataloader: Any = None, val_dataloaders: Any = None, datamodule: Any = None
) -> Callable[[], Any]:
    """Give `model` its trainer and its data, which it keeps for the real fit. Returns what runs one fit."""
    if isinstance(train_dataloader, LightningDataModule):
        train_dataloader, datamodule = None, train_dataloader
    data = {"train_dataloader": train_dataloader, "val_dataloaders": val_dataloaders, "datamodule": datamodule}
    given = {name: value for name, value in data.items() if value is not None}
    if given or trainer._active_run is None:  # a fit that tunes has seen to the data
        trainer._data_sources.attach(model, datamodule, {"train": train_dataloader, "val": val_dataloaders})
    return partial(trainer.fit, model, **given)


@contextmanager
def trial(trainer: Trainer, model: Any, steps: int, **settings: Any) -> Iterator[None]:
    """Fits in this block have `steps` and `settings`, and no callbacks, logs or checkpoints."""
    if max(trainer.world_size, trainer._hardware.rank.world_size) > 1:  # the first may not be known yet
        raise MisconfigurationException(
            "Tuning needs a run of one process, or each process would find a different value. Tune with a Trainer on "
            "one device, and pass the result to this Trainer."
        )
    release = active_release()
    if trainer.resume_from_checkpoint is not None and release.tuning_trials_resumed:
        warn_difference(
            f"Lightning {release.version} resumed each trial from resume_from_checkpoint, which undid the trial's "
            "settings. In this run tuning starts from the model's present weights."
        )
    if release.lightning_optimizer_outlives_fit:
        trainer._tuning.differences.append(
            f"After tuning, Lightning {release.version} went on with a trial's optimizer, so the fit lost its "
            "schedulers and the learning rate that was found. In this run the fit gets a new optimizer, so the "
            "numbers differ."
        )
    parts = (
        trainer,
        trainer._counters,
        trainer._callback_setup,
        trainer._data_sources,
        trainer._checkpointing,
        trainer._tuning,
    )
    before = [dict(vars(part)) for part in parts]
    try:
        with TemporaryDirectory() as nowhere:  # a fit resumes by itself from a cluster job's file in weights_save_path
            _isolate(trainer, nowhere)
            with _hooked_state_kept(trainer, model), _model_kept(model):
                if release.tuning_trials_limit_validation:
                    settings |= {"limit_val_batches": steps, "num_sanity_val_steps": 0}
                vars(trainer).update(settings, max_steps=steps)
                yield
    finally:
        for part, state in zip(parts, before, strict=True):
            vars(part).update(state)
    trainer._checkpointing.move_restored_module()


def start_over(trainer: Trainer) -> None:
    """Make the next fit of a trial count its steps from 0, and ask for its loaders again."""
    counters = trainer._counters
    counters.move_to_step(0)
    if active_release().scaling_trials_restart_epochs:
        counters.move_to_epoch(0)
    if active_release().tuning_trials_limit_validation:
        counters.owes_validation, counters.batch_idx = True, -1
    trainer.train_dataloader = trainer.val_dataloaders = None


def _isolate(trainer: Trainer, folder: str) -> None:
    trainer._tuning.is_in_trial = True
    trainer.auto_lr_find = trainer.auto_scale_batch_size = trainer.enable_early_stop = False
    trainer.checkpoint_callback = trainer.early_stop_callback = trainer.resume_from_checkpoint = None
    trainer.callbacks, trainer.optimizers, trainer._schedulers = [], [], []
    trainer.logger, trainer.experiment, trainer.weights_save_path = DummyLogger(), None, folder
    trainer._counters.move_to_epoch(0)
    trainer._counters.total_batch_idx = 0
    trainer._metric_store = MetricStore(active_release())
    start_over(trainer)


@contextmanager
def _hooked_state_kept(trainer: Trainer, model: Any) -> Iterator[None]:
    """The releases went back by way of a checkpoint, so what the user's hooks put in one is restored too."""
    release, datamodule = active_release(), trainer.datamodule
    owners = (model, datamodule) if release.datamodule_has_checkpoint_hooks else (model,)
    data_state = deepcopy(datamodule.state_dict()) if release.has_state_dict_hooks and datamodule is not None else None
    listeners = [owner for owner in owners if defines(owner, "on_load_checkpoint")]
    checkpoint = trainer.dump_checkpoint() if listeners else {}
    checkpoint.update(deepcopy({key: value for key, value in checkpoint.items() if key not in _NOT_TRAINED}))
    try:
        yield
    finally:
        for owner in listeners:
            owner.on_load_checkpoint(checkpoint)
        if data_state:
            datamodule.load_state_dict(data_state)


@contextmanager
def _model_kept(model: Any) -> Iterator[None]:
    weights = model.state_dict()
    weights.update({name: _copied(value) for name, value in weights.items()})
    gradients = [(each, each.requires_grad, _copied(each.grad)) for each in model.parameters()]
    modes = [(layer, layer.training) for layer in model.modules()]
    attributes = {name: vars(model)[name] for name in _SET_ON_THE_MODEL if name in vars(model)}
    try:
        yield
    finally:
        for name in _SET_ON_THE_MODEL:
            vars(model).pop(name, None)
        vars(model).update(attributes)
        for layer, is_training in modes:
            layer.training = is_training
        for parameter, requires_grad, gradient in gradients:
            parameter.requires_grad = requires_grad
            parameter.grad = None if gradient is None else gradient.to(parameter)
        model.load_state_dict(weights, strict=False)  # `setup` may have added layers


def _copied(value: Any) -> Any:
    """Copy `value` to the CPU, so that the copy takes none of the memory that is being measured."""
    return value.to("cpu", copy=True) if isinstance(value, Tensor) else deepcopy(value)
