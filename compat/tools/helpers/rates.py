"""Learning rates as they were before the schedulers stepped."""

import contextlib
import typing
import warnings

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


def note_get_lr(trainer: pl.Trainer) -> None:
    """Like `note_rates`, for the schedulers' `get_lr`, which need not give the optimizer's rates."""
    for config in trainer.lr_scheduler_configs:
        with warnings.catch_warnings(), contextlib.suppress(NotImplementedError):
            warnings.simplefilter("ignore")  # torch warns of each call from outside `step`
            noted = vars(config.scheduler.optimizer).setdefault("noted_get_lr", {})
            noted[id(config.scheduler)] = config.scheduler.get_lr()


def noted_get_lr(scheduler: typing.Any) -> typing.Any:
    """What the scheduler's `get_lr` gave when `note_get_lr` last ran."""
    return vars(scheduler.optimizer).get("noted_get_lr", {}).get(id(scheduler)) or scheduler.get_lr()
