"""What an old `*_epoch_end` hook was given, and what its answer meant."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field
from typing import Any

from torch import Tensor

from compat.core.closure_result import is_plain
from compat.core.collection import ResultCollection
from compat.core.dict_result import MONITORS, apply_aliases, split_output
from compat.core.distributed import floating
from compat.core.result import EvalResult, Result
from compat.core.values import detached, detached_items, flattened
from compat.diagnostics import Place
from compat.releases import OutputStyle


def training_item(output: Any, callback_metrics: dict[str, Any], style: OutputStyle) -> Any:
    """One training step's output as `training_epoch_end` sees it, without its graph."""
    if isinstance(output, Result):
        item = copy(output)
        item.drop_hiddens()
        return item
    if style.has_self_log and is_plain(output):
        items = {"loss": output} if isinstance(output, Tensor) else output
        return {key: value for key, value in detached_items(items).items() if key != "hiddens"}
    if isinstance(output, Mapping):
        return callback_metrics if style.epoch_end_items == "flat" else detached_items(output)
    return detached(output)


def training_items(batches: Sequence[Sequence[Any]]) -> Any:
    """One optimizer's items of an epoch, given as [batch][split]: Results padded into one, lone splits unwrapped."""
    if batches and isinstance(batches[0][0], Result):
        kind = type(batches[0][0])
        return kind.padded_gather([kind.gather(splits) for splits in batches])
    return [splits[0] if len(splits) == 1 else splits for splits in batches]


def evaluation_items(outputs: list[Any]) -> Any:
    """One loader's outputs as the epoch end sees them. Of gathered Results, only the monitors are reduced."""
    if not outputs or not isinstance(outputs[0], Result):
        return outputs
    gathered = type(outputs[0]).gather(outputs)
    for name in MONITORS:
        if isinstance(gathered.get(name), Tensor):
            gathered[name] = floating(gathered[name]).mean()
    return gathered


@dataclass
class EpochMetrics:
    """The metrics of one result of an epoch. A Result's `monitors` are kept apart, as a test leaves them out."""

    log: dict[str, Any] = field(default_factory=dict)
    bar: dict[str, Any] = field(default_factory=dict)
    callback: dict[str, Any] = field(default_factory=dict)
    monitors: dict[str, Any] | None = None
    flat: dict[str, Any] = field(default_factory=dict)  # every value under its innermost name

    @classmethod
    def of(cls, output: Any, style: OutputStyle, origin: Place | None) -> EpochMetrics:
        """Read the metrics that an epoch end returned, or that a step returned if there is no epoch end."""
        if isinstance(output, Result):
            log, bar = output.get_epoch_log_metrics(), output.get_epoch_pbar_metrics()
            shown = {} if style.callbacks_see == "monitors" else log | bar
            if style.callbacks_see == "all":
                shown = output._entries("on_epoch", "on_epoch")
            flat = {name: value for name, value in output.items() if name != "meta"}
            return cls(log, bar, shown, _named_monitors(output, style), flattened(flat))
        if isinstance(output, Tensor):
            return cls(flat={"val_loss": output.detach()})
        parts = split_output(output, False, 1, style.aliases, style.bar_key, origin)
        flat = flattened(detached_items(output or {}))
        if style.aliases == "replace":
            apply_aliases(flat, style.aliases)
        return cls(parts.log, parts.progress_bar, parts.callback_metrics, None, flat)

    @classmethod
    def of_epoch(
        cls, results: ResultCollection, style: OutputStyle, monitors: ResultCollection | None = None
    ) -> EpochMetrics:
        """Read the metrics that were counted towards the epoch."""
        metrics = results.metrics(False, style=style)
        outcome = cls(metrics["log"], metrics["pbar"], metrics["callback"])
        if monitors is not None:
            outcome.monitors = _named_monitors(EvalResult._of(monitors.metrics(False)["callback"]), style)
        return outcome


def _named_monitors(result: Result, style: OutputStyle) -> dict[str, Any]:
    prefix = style.evaluation_monitor_prefix if isinstance(result, EvalResult) else ""
    return {prefix + name: result.get(name) for name in MONITORS if prefix or result.get(name) is not None}
