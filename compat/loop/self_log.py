"""Where `self.log` puts its values until the loop takes them."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal

from torch import Tensor

from compat.core.distributed import floating
from compat.core.reducers import as_tensor
from compat.core.result import Result, logging_options
from compat.core.values import is_metric_object
from compat.errors import MisconfigurationException
from compat.loop.in_place import InPlaceWatch
from compat.releases import STANDALONE, OutputStyle, Release
from compat.rules import notify

Scope = Literal["training", "evaluation", "epoch"]
_ByName = dict[str, tuple[list[Any], dict[str, Any]]]  # each replica's value, and the options
_NEWER_OPTIONS = frozenset({"add_dataloader_idx", "metric_attribute", "rank_zero_only"})


class SelfLog:
    def __init__(self, release: Release) -> None:
        # A release that had no self.log has no rules for it either.
        self.style: OutputStyle = release if release.plain_outputs_use_self_log else STANDALONE
        self.scope: Scope = "epoch"
        self.hook = ""  # the one that is running
        self.turn: int | None = None  # the optimizer whose step ran last
        self.steps_run = 0  # each split counts, and each call of a closure
        self.pending: Result | None = None
        self.in_place = InPlaceWatch()
        self._from_replicas: _ByName | None = None

    def log(self, name: str, value: Any, positional: Sequence[Any], named: Mapping[str, Any]) -> None:
        if not _NEWER_OPTIONS.isdisjoint(named):
            named = _without_newer_options(name, named)
        options = logging_options({"on_step": None, "on_epoch": None}, positional, named)
        if options["logger"] is None:
            options["logger"] = True
        if self.scope == "epoch" and (options["on_step"] or options["on_epoch"] is False):
            raise MisconfigurationException(
                f"self.log({name!r}) was called outside a step, where there is only the epoch's value. "
                "Leave out on_step and on_epoch."
            )
        if options["on_step"] is None:
            options["on_step"] = self.scope == "training"
        if options["on_epoch"] is None:
            options["on_epoch"] = self.scope != "training"
        if options["on_epoch"] and isinstance(value, Tensor) and self.style is not STANDALONE:
            self._watch(name, value)
        if self._from_replicas is None:
            self._record(name, value, options)
        else:
            self._from_replicas.setdefault(name, ([], options))[0].append(value)

    def _watch(self, name: str, value: Tensor) -> None:
        if self.scope != "epoch":
            self.in_place.note(name, value)

    def averaging(self, step: Callable[..., Any]) -> Callable[..., Any]:
        """`step`, whose replicas' values are averaged. In the old releases their threads raced, and the last won."""

        def averaged(*arguments: Any) -> Any:
            logged: _ByName = {}
            self._from_replicas = logged
            try:
                output = step(*arguments)
            finally:
                self._from_replicas = None
            for name, (values, options) in logged.items():
                self._record(name, _mean(name, values), options)
            return output

        return averaged

    def _record(self, name: str, value: Any, options: dict[str, Any]) -> None:
        if self.pending is None:
            self.pending = Result._of()
        self.pending._record(name, value, options, self.style)

    def take(self) -> Result | None:
        pending, self.pending = self.pending, None
        return pending


def _without_newer_options(name: str, named: Mapping[str, Any]) -> dict[str, Any]:
    options = {key: value for key, value in named.items() if key not in _NEWER_OPTIONS}
    if named.get("rank_zero_only"):  # the other ranks would never join a reduction
        options["sync_dist"] = False
    if not named.get("add_dataloader_idx", True):
        notify(f"add_dataloader_idx=False has no effect here: with several loaders, `{name}` still gets their index.")
    return options


def _mean(name: str, values: list[Any]) -> Any:
    if is_metric_object(values[0]):
        raise MisconfigurationException(
            f"`{name}` is a metric object, whose state a replica loses. Log it in *_step_end."
        )
    if isinstance(values[0], Mapping):
        return {key: _mean(name, [value[key] for value in values]) for key in values[0]}
    tensors = [floating(as_tensor(name, value)).mean() for value in values]
    return sum(tensor.to(tensors[0].device) for tensor in tensors) / len(tensors)
