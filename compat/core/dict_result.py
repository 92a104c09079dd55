"""Taking an old step's dict apart."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from torch import Tensor

from compat.core.distributed import reduce_distributed_output
from compat.core.values import detached_items
from compat.errors import refusal
from compat.releases.behaviours import Aliases
from compat.rules import Place, table, warn

MONITORS = ("checkpoint_on", "early_stop_on")
ALIASED = ("val_loss", "loss")


class ProcessedOutput(NamedTuple):
    loss: Any
    progress_bar: dict[str, Any]
    log: dict[str, Any]
    callback_metrics: dict[str, Any]
    hiddens: Any


def process_dict_result(
    output: Any,
    train: bool = False,
    *,
    distributed: str | None = None,
    num_devices: int = 1,
    aliases: Aliases = "add",
) -> ProcessedOutput:
    """Split what an old step or epoch end returned into its loss, its three kinds of metrics and its hidden state.

    `callback_metrics` holds the other top-level keys, then `progress_bar`'s entries, then `log`'s. With `train`,
    the loss is required, and `distributed` ("dp" or "ddp2") averages everything over `num_devices` replicas.
    `aliases` says how `val_loss`, else `loss`, becomes `checkpoint_on` and `early_stop_on`: "add", "replace" or None.
    """
    return split_output(output, train, replicas(distributed, num_devices) if train else 1, aliases)


def split_output(
    output: Any,
    train: bool,
    replicas: int,
    aliases: Aliases,
    bar_key: str = "progress_bar",
    origin: Place | None = None,
) -> ProcessedOutput:
    """`process_dict_result`, for a caller that knows the release and which function returned `output`."""
    if isinstance(output, Tensor):
        return ProcessedOutput(reduce_distributed_output(output, replicas), {}, {}, {}, None)
    if output is None and not train:
        return ProcessedOutput(None, {}, {}, {}, None)
    if not isinstance(output, (dict, Mapping)):
        raise refusal(
            (RuntimeError if output is None else TypeError)(
                f"{'training_step' if train else 'A step or an epoch end'} must return a tensor or a dict"
                f"{' with a `loss` key' if train else ''}, not {type(output).__name__}."
            )
        )

    rest = dict(output)
    hiddens, bar, log = rest.pop("hiddens", None), rest.pop(bar_key, None), rest.pop("log", None)
    loss = rest.get("loss") if train else None
    if train and loss is None:
        raise refusal(
            RuntimeError(
                f"training_step returned a dict with no `loss`; its keys are {list(output)}. "
                "Put the tensor to minimise under `loss`."
            )
        )
    for key, value, rule in (("log", log, table.LOG_DICT), (bar_key, bar, table.BAR_DICT)):
        if value is not None:
            if not isinstance(value, (dict, Mapping)):
                raise refusal(TypeError(f"`{key}` must be a dict of names and values, not {type(value).__name__}."))
            warn(rule, key, origin)
    if hiddens is not None:
        warn(table.HIDDENS, "hiddens", origin)
    for key in MONITORS:
        if key in rest:
            warn(table.MONITOR_KEY, key, origin)

    metrics = detached_items(rest)
    bar, log = detached_items(bar) if bar else {}, detached_items(log) if log else {}
    if replicas > 1:
        loss, metrics, bar, log = (reduce_distributed_output(part, replicas) for part in (loss, metrics, bar, log))
    metrics.update(bar)
    metrics.update(log)
    if aliases is not None:
        apply_aliases(metrics, aliases)
    return ProcessedOutput(loss, bar, log, metrics, hiddens)


def replicas(distributed: str | None, num_devices: int) -> int:
    """How many replicas' values a training output holds."""
    if distributed in ("dp", "ddp2"):
        return num_devices
    if distributed in (None, "ddp", "ddp_spawn", "ddp_cpu", "horovod"):  # each process has an output of its own
        return 1
    raise refusal(ValueError(f'distributed must be "dp", "ddp2" or None, not {distributed!r}.'))


def apply_aliases(metrics: dict[str, Any], aliases: Aliases) -> None:
    if aliases not in ("add", "replace"):
        raise refusal(ValueError(f'aliases must be "add", "replace" or None, not {aliases!r}.'))
    value = _aliased_value(metrics)
    if value is None:
        return
    for key in MONITORS:
        if aliases == "replace" or metrics.get(key) is None:
            metrics[key] = value
    if aliases == "replace":
        for key in ALIASED:
            metrics.pop(key, None)


def monitored_value(metrics: Mapping[str, Any], monitor: str) -> Any:
    """What a callback that watches `monitor` sees: the two monitor names fall back on their alias."""
    value = metrics.get(monitor)
    return _aliased_value(metrics) if value is None and monitor in MONITORS else value


def _aliased_value(metrics: Mapping[str, Any]) -> Any:
    return next((metrics[key] for key in ALIASED if metrics.get(key) is not None), None)
