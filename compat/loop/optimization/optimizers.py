"""Reading what `configure_optimizers` returned, and stepping the schedulers."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Collection, Mapping
from typing import Any

import torch
from torch.optim.lr_scheduler import ReduceLROnPlateau

from compat.core.dict_result import monitored_value
from compat.core.helpers import active_optimizers
from compat.diagnostics import warn_user
from compat.errors import MisconfigurationException, user_error
from compat.loop.context import RunContext
from compat.loop.hooks.dispatch import errors_located_at, positional_range
from compat.releases import Release

Configured = tuple[list[Any], list[Any], list[int]]  # optimizers, schedulers, frequencies


class NoOptimizer(torch.optim.Optimizer):
    """Stands in where `configure_optimizers` returned None, so that the steps still run."""

    def __init__(self) -> None:
        super().__init__([torch.zeros(1)], {})

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        return None if closure is None else closure()


def configure(module: Any, release: Release) -> Configured:
    given = module.configure_optimizers()
    with errors_located_at(module.configure_optimizers):
        optimizers, schedulers, frequencies = _parts(given)
        strays = [type(each).__name__ for each in optimizers if not _is_optimizer(each)]
        if strays or not optimizers:
            raise user_error(
                ValueError(
                    f"configure_optimizers returned {', '.join(strays) or 'nothing'} where an optimizer belongs. "
                    "Return an optimizer, a list of them, [optimizers], [schedulers], or dicts with an `optimizer` key."
                )
            )
        lost = () if getattr(module, "automatic_optimization", True) else release.manual_schedulers_lose
        entries = [scheduler_entry(_without(each, lost), release) for each in schedulers]
        if release.schedulers_take_turns:
            is_listed = isinstance(given, (list, tuple)) and isinstance(given[0], Mapping)
            for entry in entries:
                entry["opt_idx"] = optimizer_index(entry, optimizers) if is_listed else None
    return optimizers, schedulers if release.schedulers_listed_bare else entries, frequencies


def _without(given: Any, options: Collection[str]) -> Any:
    return {key: value for key, value in given.items() if key not in options} if isinstance(given, Mapping) else given


def optimizer_index(entry: Mapping[str, Any], optimizers: list[Any]) -> int:
    own = getattr(entry["scheduler"], "optimizer", None)
    return next((index for index, optimizer in enumerate(optimizers) if optimizer is own), 0)


def _is_optimizer(value: Any) -> bool:
    return hasattr(value, "step") and hasattr(value, "zero_grad")


def _parts(given: Any) -> Configured:
    if given is None:
        warn_user("configure_optimizers returned None, so this fit changes no weights.")
        return [NoOptimizer()], [], []
    items = list(given) if isinstance(given, (list, tuple)) else [given]
    if len(items) == 2 and isinstance(items[0], (list, tuple)):
        schedulers = items[1] if isinstance(items[1], (list, tuple)) else [items[1]]
        return list(items[0]), [each for each in schedulers if each is not None], []
    if not all(isinstance(item, Mapping) and "optimizer" in item for item in items):
        return items, [], []

    frequencies = [item["frequency"] for item in items if item.get("frequency") is not None]
    if frequencies and len(frequencies) != len(items):
        raise user_error(ValueError("Some of the optimizers have a `frequency` and some do not. Give one to each."))
    active_optimizers(items, frequencies, 0)  # which refuses a cycle that has no turns
    schedulers = []
    for item in items:
        for key in sorted(item.keys() - {"optimizer", "lr_scheduler", "frequency", "monitor"}):
            warn_user(
                f"The key `{key}` from configure_optimizers has no effect, as in the original Lightning. Schedulers "
                "go under `lr_scheduler`."
            )
        scheduler = item.get("lr_scheduler")
        if scheduler:
            entry = scheduler if isinstance(scheduler, Mapping) else {"scheduler": scheduler}
            schedulers.append({"monitor_beside": item["monitor"], **entry} if "monitor" in item else scheduler)
    return [item["optimizer"] for item in items], schedulers, frequencies


def scheduler_entry(given: Any, release: Release) -> dict[str, Any]:
    """A scheduler as a dict with each of its options."""
    entry = dict(given) if isinstance(given, Mapping) else {"scheduler": given}
    if not hasattr(entry.get("scheduler"), "step"):
        raise user_error(
            ValueError(
                f"configure_optimizers returned {given!r}, which is no scheduler. Return a scheduler, or a dict that "
                "has one under the key `scheduler`."
            )
        )
    beside = entry.pop("monitor_beside", None)
    if beside is not None and release.plateau_monitor not in (None, beside) and "monitor" not in entry:
        warn_user(
            f"Lightning {release.version} ignores a `monitor` beside `lr_scheduler`, and follows "
            f"`{release.plateau_monitor}`. So does this run. To follow `{beside}`, put it in a dict with the "
            f"scheduler: {{'scheduler': ..., 'monitor': '{beside}'}}."
        )
    entry = {"interval": "epoch", "frequency": 1, "monitor": release.plateau_monitor or beside, **entry}
    if not (release.plateau_may_be_declared and "reduce_on_plateau" in entry):
        entry["reduce_on_plateau"] = isinstance(entry["scheduler"], ReduceLROnPlateau)
    if release.scheduler_entries_are_complete:
        entry = {"name": None, "strict": True, **entry}
    if entry["interval"] not in ("step", "epoch"):
        warn_user(f"A scheduler with the interval {entry['interval']!r} is never stepped. Use 'step' or 'epoch'.")
    return entry


def step_schedulers(
    run: RunContext,
    interval: str,
    latest: Mapping[str, Any],
    *,
    on_plateau: bool | None = None,
    turns: Collection[int] | None = None,
) -> None:
    """Step the schedulers that are due. `latest` holds metrics that a plateau may follow, beside the Trainer's.

    `on_plateau` picks one kind of scheduler, and `turns` the optimizers whose schedulers step.
    """
    trainer, release = run.trainer, run.release
    count = (trainer.batch_idx if interval == "step" else trainer.current_epoch) + 1
    own_step = run.hooks.module_override("lr_scheduler_step")
    for entry in trainer._schedulers if run.steps_schedulers else ():
        if not isinstance(entry, dict) or release.schedulers_listed_bare:
            entry = scheduler_entry(entry, release)
        if entry["interval"] != interval or count % entry["frequency"]:
            continue
        is_idle = turns is not None and entry.get("opt_idx") not in (None, *turns)
        if is_idle or on_plateau not in (None, entry["reduce_on_plateau"]):
            continue
        arguments = []
        if entry["reduce_on_plateau"]:
            arguments.append(_plateau_metric(entry, run.metrics.current() | dict(latest)))
            if arguments[0] is None:
                continue
        if own_step is not None:
            index = [optimizer_index(entry, trainer.optimizers)] if _takes_index(run, own_step) else []
            own_step(entry["scheduler"], *index, arguments[0] if arguments else None)
        elif release.schedulers_get_epoch and interval == "epoch":
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "The epoch parameter")  # the release passed it, not the user
                entry["scheduler"].step(*arguments, trainer.current_epoch)
        else:
            entry["scheduler"].step(*arguments)


def _takes_index(run: RunContext, own_step: Callable[..., Any]) -> bool:
    fewest, most = positional_range(own_step)
    return fewest > 2 or (most > 2 and "lr_scheduler_step" in run.release.module_hooks)


def _plateau_metric(entry: Mapping[str, Any], metrics: Mapping[str, Any]) -> Any:
    monitor = entry.get("monitor")
    if monitor is None:
        raise MisconfigurationException(
            "ReduceLROnPlateau needs a metric to follow. Return it as {'scheduler': ..., 'monitor': 'val_loss'}."
        )
    value = monitored_value(metrics, monitor)
    if value is None:
        message = f"ReduceLROnPlateau follows `{monitor}`, which no step or epoch end has returned or logged"
        if entry.get("strict", True):
            raise MisconfigurationException(f"{message}. Set its `monitor` to one of {sorted(metrics)}.")
        warn_user(f"{message}, so it was not stepped.", RuntimeWarning)
    return value
