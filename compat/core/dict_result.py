"""Taking an old step's dict apart."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import repeat
from typing import Any, NamedTuple

from torch import Tensor

from compat.core.distributed import reduce_distributed_output
from compat.core.values import detached_items
from compat.diagnostics import Place, codes, warn_deprecated
from compat.errors import user_error
from compat.releases.behaviour.outputs import Aliases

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
    if output is None and not train:
        return ProcessedOutput(None, {}, {}, {}, None)
    if not isinstance(output, (Tensor, Mapping)):
        raise user_error(
            (RuntimeError if output is None else TypeError)(
                f"{'training_step' if train else 'A step or an epoch end'} must return a tensor or a dict"
                f"{' with a `loss` key' if train else ''}, not {type(output).__name__}."
            )
        )
    loss, bar, log, metrics, hiddens, _ = take_apart(output, train, replicas, aliases, bar_key, origin)
    return ProcessedOutput(loss, bar, log, metrics, hiddens)


def take_apart(
    output: Tensor | Mapping[str, Any], train: bool, replicas: int, aliases: Aliases, bar_key: str, origin: Place | None
) -> tuple[Any, dict[str, Any], dict[str, Any], dict[str, Any], Any, dict[str, Any]]:
    """The fields of a `ProcessedOutput`, and then the keys that have no meaning of their own."""
    if type(output) is not dict and isinstance(output, Tensor):
        return reduce_distributed_output(output, replicas), {}, {}, {}, None, {}
    rest = dict(output)
    hiddens, bar, log = rest.pop("hiddens", None), rest.pop(bar_key, None), rest.pop("log", None)
    loss = rest.get("loss") if train else None
    if train and loss is None:
        raise user_error(
            RuntimeError(
                f"training_step returned a dict with no `loss`; its keys are {list(output)}. "
                "Put the tensor to minimise under `loss`."
            )
        )
    log = {} if log is None else _section("log", log, codes.LOG_DICT, origin)
    bar = {} if bar is None else _section(bar_key, bar, codes.BAR_DICT, origin)
    if hiddens is not None:
        warn_deprecated(codes.HIDDENS, "hiddens", origin)
    for key in MONITORS:
        if key in rest:
            warn_deprecated(codes.MONITOR_KEY, key, origin)

    rest = detached_items(rest)
    if replicas > 1:
        loss, rest, bar, log = map(reduce_distributed_output, (loss, rest, bar, log), repeat(replicas))
    metrics = {**rest, **bar, **log}
    if aliases is not None:
        apply_aliases(metrics, aliases)
    rest.pop("loss", None)
    return loss, bar, log, metrics, hiddens, rest


def _section(key: str, value: Any, rule: codes.Rule, origin: Place | None) -> dict[str, Any]:
    if not isinstance(value, (dict, Mapping)):
        raise user_error(TypeError(f"`{key}` must be a dict of names and values, not {type(value).__name__}."))
    warn_deprecated(rule, key, origin)
    return detached_items(value)


def replicas(distributed: str | None, num_devices: int) -> int:
    """How many replicas' values a training output holds."""
    if distributed in ("dp", "ddp2"):
        return num_devices
    if distributed in (None, "ddp", "ddp_spawn", "ddp_cpu", "horovod"):  # each process has an output of its own
        return 1
    raise user_error(ValueError(f'distributed must be "dp", "ddp2" or None, not {distributed!r}.'))


def apply_aliases(metrics: dict[str, Any], aliases: Aliases) -> None:
    if aliases not in ("add", "replace"):
        raise user_error(ValueError(f'aliases must be "add", "replace" or None, not {aliases!r}.'))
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
