"""The changed copies that the releases made of a loader, to overfit or to predict."""

from __future__ import annotations

from copy import copy, deepcopy
from typing import Any

from torch.utils.data import BatchSampler, DataLoader, IterableDataset, RandomSampler, SequentialSampler

from compat.diagnostics import add_to_summary, warn_user
from compat.loop.context import RunContext
from compat.loop.data.combined import each_loader


def copied(run: RunContext, loader: Any) -> Any:
    """Copy `loader`, so that evaluating changes no state of the training set or its sampler. [data_overfit_state]"""
    try:
        return deepcopy(loader, {id(run.trainer): run.trainer})  # a loader may reach the Trainer through the module
    except Exception as error:  # whatever the user's objects raise
        warn_user(
            f"Overfitting evaluates on the training loader itself, since copying it failed: {error!r:.200}. If its "
            "data set or sampler keeps a state, evaluation changes that state too."
        )
        return loader


def unshuffled(run: RunContext, loader: Any, use: str) -> Any:
    replaces_any = run.release.overfit_replaces_any_sampler
    if replaces_any and isinstance(loader, (dict, list, tuple)):
        return each_loader(loader, lambda each: unshuffled(run, each, use))
    sampler = getattr(loader, "sampler", None)
    is_custom = isinstance(loader, DataLoader) and not isinstance(loader.dataset, IterableDataset)
    if not (isinstance(sampler, RandomSampler) or (replaces_any and is_custom)) or type(sampler) is SequentialSampler:
        return loader
    warn_user(f"Overfitting {use} loader, with its shuffling turned off.")
    kept = "batch_size num_workers collate_fn pin_memory drop_last timeout worker_init_fn multiprocessing_context"
    return type(loader)(loader.dataset, generator=loader.generator, **{k: getattr(loader, k) for k in kept.split()})


def for_prediction(run: RunContext, loader: Any) -> Any:
    """`loader`, with its last batch kept and its batches drawn from its own `sampler`."""
    rule = run.release.rebuilds_prediction_loader
    is_rebuilt = rule == "always" or (rule == "across_ranks" and run.trainer.use_ddp)
    if not is_rebuilt or not isinstance(loader, DataLoader) or not hasattr(loader.batch_sampler, "drop_last"):
        return loader
    rebuilt = copy(loader)
    if not isinstance(loader.dataset, IterableDataset):
        batches = copy(loader.batch_sampler)
        vars(batches).update(sampler=loader.sampler, drop_last=False)
        vars(rebuilt).update(batch_sampler=batches, drop_last=False)
    elif run.release.predicts_streams_item_by_item:
        vars(rebuilt).update(batch_sampler=BatchSampler(loader.sampler, 1, False), batch_size=1, drop_last=False)
        add_to_summary("quirk", "Predictions on an iterable data set were made one item at a time.")
    return rebuilt
