"""Reading the facts of a fit off its Trainer, once it has ended."""

from __future__ import annotations

import math
import os
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import torch
from torch.utils.data import ConcatDataset, DataLoader, Subset, TensorDataset, default_collate

from compat.core.values import is_metric_object
from compat.detection.aspects import Facts, Loaders, Monitor
from compat.diagnostics import summary
from compat.launch.install import Settings
from compat.legacy.callbacks.checkpoint.ranking import RankingCheckpoint
from compat.legacy.callbacks.early_stopping.base import BaseEarlyStopping
from compat.legacy.guessing.project_code import describe
from compat.loop import limits
from compat.loop.batch import split_size
from compat.loop.context import RunContext
from compat.loop.data import loading
from compat.loop.data.combined import CombinedLoader, each_loader, length_of
from compat.loop.optimization.optimizers import scheduler_entry

if TYPE_CHECKING:
    from compat.legacy.trainer.trainer import Trainer

_SCHEDULES = frozenset({
    *("period", "every_n_epochs", "every_n_val_epochs", "every_n_train_steps", "train_time_interval"),
    *("save_on_train_epoch_end", "check_on_train_epoch_end", "stopping_threshold", "divergence_threshold"),
})  # fmt: skip
_OF_DEFAULT_STOPPER = frozenset({"monitor", "patience", "verbose", "mode"})


def loaders_of(run: RunContext[Trainer]) -> tuple[list[Any], list[Any]]:
    """The training loaders and the validation loaders."""
    return list(_flat(run.trainer.train_dataloader)), list(_flat(run.trainer.val_dataloaders if run.validates else []))


def gather(run: RunContext[Trainer], settings: Settings, **watched: Any) -> Facts:
    """Gather the facts of a fit. `watched` holds those that cannot be read off afterwards."""
    trainer = run.trainer
    training, validation = loaders_of(run)
    entries = [scheduler_entry(each, run.release) for each in trainer._schedulers]
    plateaus = [entry for entry in entries if entry["reduce_on_plateau"]]
    kinds = {entry["interval"] for entry in entries} | {"periodic" for entry in entries if entry["frequency"] != 1}
    callbacks = trainer._callback_setup.named_or_listed()
    datasets = [each for loader in (*training, *validation) for each in _datasets(getattr(loader, "dataset", loader))]
    parts = [*datasets, *trainer.optimizers, *(entry["scheduler"] for entry in entries)]
    optimized = {id(each) for optimizer in trainer.optimizers for each in _parameters(optimizer)}
    arguments = _written(trainer)
    counts = loading.evaluation_limits(trainer, "val")
    is_once_an_epoch = trainer.val_check_interval == 1.0 and isinstance(trainer.val_check_interval, float)
    code = describe(run.module, trainer.datamodule, callbacks, parts)
    # The states of these generators were not watched.
    if code.mentions("default_rng RandomState Generator Random") or run.runtime.device.type not in ("cpu", "cuda"):
        watched |= {"draws": True, "validation_may_draw": True}
    return Facts(
        release=trainer._release,  # not the run's, which is altered where it has parts of Lightning 2
        code=code,
        imitates_torch=settings.drift,
        torch=settings.torch or settings.pinned_torch,
        divided_integers=summary.has_happened("integer division"),
        arguments=arguments,
        has_trainer_variables=any(name.startswith("PL_TRAINER_") for name in os.environ),
        callbacks=frozenset(kind.__name__ for each in callbacks for kind in type(each).__mro__),
        has_modern_parts=run.is_mixed,
        is_built_by_cli="_built_by_cli" in vars(trainer),
        is_tuned=bool(trainer.auto_lr_find or trainer.auto_scale_batch_size),
        is_parallel=trainer._hardware.plan.is_distributed or run.runtime.replicas > 1,
        asks_for_ranks="dp" in str(trainer._hardware.plan.backend),
        asks_for_gpu=bool(trainer.data_parallel_device_ids),
        gives_gpus_as_digits=isinstance(trainer.gpus, str)
        and trainer.gpus.strip().isdigit()
        and int(trainer.gpus) != 1,
        leaves_devices_to_auto=vars(trainer).get("accelerator") == "auto" and arguments.isdisjoint({"devices", "gpus"}),
        is_full_precision=str(trainer.precision) == "32",
        is_dev_run=bool(trainer.fast_dev_run),
        overfits=trainer.overfit_batches > 0,
        has_example_input=getattr(run.module, "example_input_array", None) is not None,
        has_data_module=trainer.datamodule is not None,
        optimizers=len(trainer.optimizers),
        is_manual=not trainer.automatic_optimization,
        reruns_closure=any(isinstance(each, torch.optim.LBFGS) for each in trainer.optimizers),
        has_own_optimizer=any(not type(each).__module__.startswith("torch.") for each in trainer.optimizers),
        optimizes_all=all(id(each) in optimized for each in run.module.parameters() if each.grad is not None),
        clips=bool(trainer.gradient_clip_val),
        truncates=split_size(run) is not None,
        windows=_accumulation_counts(trainer, callbacks),
        schedulers=frozenset(kinds),
        plateau_keys=tuple(entry["monitor"] for entry in plateaus),
        training=_described(training, [trainer.num_training_batches], trainer.limit_train_batches),
        validation=_described(validation, counts, trainer.limit_val_batches, is_wanted=run.has_validation_step),
        batches=trainer.num_training_batches,
        epochs=trainer._counters.epochs_started,
        reloads=bool(trainer.reload_dataloaders_every_epoch),
        checks_sanity=bool(validation) and trainer.num_sanity_val_steps > 0,
        validates_oddly=not (is_once_an_epoch and trainer.check_val_every_n_epoch == 1),
        has_step_limit=limits.most_steps(run) < math.inf,
        has_minimum=bool(trainer.min_steps) or (trainer.min_epochs or 0) > 1,
        has_limit_of_minus_one=any(getattr(trainer, name) == -1 for name in arguments & {"max_epochs", "max_steps"}),
        is_seeded_by_lightning="PL_GLOBAL_SEED" in os.environ,
        savers=tuple(_monitor(trainer, each) for each in callbacks if isinstance(each, RankingCheckpoint)),
        stoppers=tuple(_monitor(trainer, each) for each in callbacks if isinstance(each, BaseEarlyStopping)),
        metric_names=frozenset(run.metrics.callback),
        has_metric_objects=any(map(is_metric_object, run.module.modules())),
        **watched,
    )


def _written(owner: Any) -> frozenset[str]:
    return vars(owner).get("_written_arguments", frozenset())


def _flat(loaders: Any) -> Iterator[Any]:
    found: list[Any] = []
    if isinstance(loaders, CombinedLoader):
        loaders = loaders.loaders
    each_loader([] if loaders is None else loaders, found.append)
    for each in found:
        yield from _flat(each) if isinstance(each, CombinedLoader) else [each]


def _datasets(dataset: Any) -> Iterator[Any]:
    if type(dataset) is Subset:
        yield from _datasets(dataset.dataset)
    elif type(dataset) is ConcatDataset:
        yield from (each for part in dataset.datasets for each in _datasets(part))
    else:
        yield dataset


def _parameters(optimizer: Any) -> list[Any]:
    return [each for group in getattr(optimizer, "param_groups", ()) for each in group["params"]]


def _described(loaders: list[Any], counts: list[float], limit: float, *, is_wanted: bool = True) -> Loaders:
    samplers = [getattr(loader, name, None) for loader in loaders for name in ("sampler", "batch_sampler")]
    return Loaders(
        count=len(loaders),
        is_stream=any(length_of(loader) == math.inf for loader in loaders),
        is_limited=is_wanted and not (limit == 1.0 and isinstance(limit, float)),
        is_empty=is_wanted and not (loaders and sum(counts)),
        has_workers=any(getattr(loader, "num_workers", 0) for loader in loaders),
        fetching_may_draw=any(map(_fetching_may_draw, loaders)),
        takes_epoch=any(hasattr(sampler, "set_epoch") for sampler in samplers),
        may_give_none=any(getattr(loader, "collate_fn", None) is not default_collate for loader in loaders),
    )


def _fetching_may_draw(loader: Any) -> bool:
    if type(loader) is not DataLoader:
        return True
    samplers = (each for each in (loader.sampler, loader.batch_sampler) if each is not None)
    if any(not type(each).__module__.startswith("torch.") for each in samplers):
        return True
    is_stored = all(type(each) in (TensorDataset, torch.Tensor, list) for each in _datasets(loader.dataset))
    return not (loader.num_workers or (is_stored and loader.collate_fn is default_collate))


def _accumulation_counts(trainer: Trainer, callbacks: list[Any]) -> tuple[int, ...]:
    """The counts that were asked for. A plain one is kept as a schedule that starts with it, or after a delay."""
    schedules = [getattr(each, "scheduling", None) for each in (trainer.accumulation_scheduler, *callbacks)]
    counts = {count for each in schedules if isinstance(each, dict) for count in each.values()}
    return tuple(sorted({*counts, trainer.accumulate_grad_batches}))


def _monitor(trainer: Trainer, callback: Any) -> Monitor:
    is_saver = isinstance(callback, RankingCheckpoint)
    if is_saver:
        is_default = callback is trainer.checkpoint_callback and trainer._callback_setup.has_default_checkpoint
    else:
        is_default = callback is trainer.early_stop_callback and _written(callback) == _OF_DEFAULT_STOPPER
    written = frozenset() if is_default and is_saver else _written(callback)
    is_ours = type(callback).__module__.startswith("pytorch_lightning.")
    keeps_one_best = not is_saver or (
        callback.save_top_k not in (0, -1) and (callback.monitor or "save_last" not in written)
    )
    return Monitor(
        key=callback.monitor,
        written=written,
        is_default=is_default,
        is_listed=("checkpoint_callback" if is_saver else "early_stop_callback") not in _written(trainer)
        or "callbacks" in _written(trainer),
        is_subclass=not is_ours,
        has_usual_options=written.isdisjoint(_SCHEDULES) and bool(keeps_one_best),
    )
