"""Learning rates as they were before the schedulers stepped."""

import typing

import lightning.pytorch as pl


def note_rates(trainer: pl.Trainer) -> None:
    """Lightning 2 steps schedulers ahead of the hooks that end a batch or an epoch. Before 1.4 it did so afterwards."""
    for optimizer in trainer.optimizers:
        vars(optimizer)["noted_groups"] = [dict(group) for group in optimizer.param_groups]


def noted_groups(optimizer: typing.Any) -> list[dict[str, typing.Any]]:
    """The optimizer's `param_groups` as `note_rates` last saw them."""
    return getattr(optimizer, "noted_groups", None) or list(optimizer.param_groups)


def noted_rates(scheduler: typing.Any) -> list[float]:
    """What the scheduler's `get_last_lr` gave when `note_rates` last ran."""
    return [group["lr"] for group in noted_groups(scheduler.optimizer)]
