"""`self.log` from 1.1, which filed each value under the hook that logged it: reading a call's arguments."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from functools import partial
from numbers import Number
from typing import Any, NamedTuple

from torch import Tensor

from compat.core.entry import each_value
from compat.core.reducers import ReduceFx, canonical
from compat.core.values import is_metric_object
from compat.errors import MisconfigurationException, user_error
from compat.loop.metrics.self_log import SelfLog
from compat.releases.behaviour.self_log import LoaderResults

_FIRST_OPTIONS = ("prog_bar", "logger", "on_step", "on_epoch", "reduce_fx")
_WITH_TBPTT = ("tbptt_reduce_fx", "tbptt_pad_token", "enable_graph", "sync_dist", "sync_dist_op", "sync_dist_group")
_WITHOUT_TBPTT = ("enable_graph", "sync_dist", "sync_dist_group")
_LAST_OPTIONS = ("add_dataloader_idx", "batch_size", "metric_attribute", "rank_zero_only")
# No row follows these hooks, so the releases refused what was logged there.
_TOO_LATE_OR_EARLY = ("setup", "teardown", "on_fit_", "on_predict_", "predict", "on_pretrain_", "on_sanity_")
_TOO_LATE = ("on_train_end", "on_validation_end", "on_test_end")

# The first fields of `Options`: prog_bar, logger, on_step, on_epoch, reduce_fx and enable_graph.
Routes = tuple[bool, bool, bool, bool, ReduceFx, bool]


class LogArguments(NamedTuple):
    """The arguments that follow the value in `self.log`, in any release."""

    prog_bar: bool = False
    logger: bool | None = True
    on_step: bool | None = None
    on_epoch: bool | None = None
    reduce_fx: Any = "default"
    enable_graph: bool = False
    sync_dist: bool = False
    sync_dist_op: Any = None
    sync_dist_group: Any = None
    add_dataloader_idx: bool = True
    batch_size: float | None = None
    metric_attribute: str | None = None
    rank_zero_only: bool | None = False
    tbptt_reduce_fx: Any = None
    tbptt_pad_token: Any = None


_DEFAULTS = LogArguments()


class HookLog(SelfLog):
    def log(self, name: str, value: Any, positional: Sequence[Any], named: dict[str, Any]) -> None:
        if positional:
            middle = _WITH_TBPTT if self._release.log_takes_tbptt_options else _WITHOUT_TBPTT
            named = dict(zip((*_FIRST_OPTIONS, *middle, *_LAST_OPTIONS), positional, strict=False), **named)
        if self._from_replicas is None:
            self._record(name, value, named)
        else:
            self._from_replicas.setdefault(name, ([], dict(named)))[0].append(value)

    def _checked(self, name: str, value: Any, named: dict[str, Any]) -> tuple[Any, LogArguments, Routes]:
        """The value as numbers, the call's arguments, and where they send the value from the current hook."""
        try:
            given = LogArguments(**named) if named else _DEFAULTS
        except TypeError:
            unknown = min(named.keys() - LogArguments._fields)
            raise user_error(TypeError(f"self.log() got an unexpected keyword argument {unknown!r}")) from None
        prog_bar, logger, on_step, on_epoch, reduce_fx, enable_graph = given[:6]
        if self.scope == "epoch":
            _check_outside_batch(name, self.hook, on_step, on_epoch)
        step_hooks = self._release.hooks_that_log_steps
        is_for_step = self.scope == "training" and (step_hooks is None or self.hook in step_hooks)
        if not isinstance(value, Tensor) or value.dim() or not value.is_floating_point():
            value = each_value(value, partial(self._as_number, name))
        if not enable_graph and isinstance(value, Tensor) and value.requires_grad:
            value = value.detach()
        if reduce_fx == "default":
            reduce_fx = "mean" if given.sync_dist_op is None else self._reduction_implied_by(given.sync_dist_op)
        routes = (
            prog_bar,
            logger is None or logger,
            is_for_step if on_step is None else on_step,
            not is_for_step if on_epoch is None else on_epoch,
            reduce_fx if reduce_fx == "mean" else canonical(reduce_fx),
            enable_graph,
        )
        return value, given, routes

    def _as_number(self, name: str, value: Any) -> Any:
        if is_metric_object(value):
            return value
        if not isinstance(value, (Tensor, Number)) and not hasattr(value, "__array__"):
            raise user_error(
                ValueError(f"`{name}` must be a number, a tensor or a metric object, not {type(value).__name__}.")
            )
        return self._as_tensor(name, value)

    @abstractmethod
    def _as_tensor(self, name: str, value: Any) -> Tensor: ...

    def _reduction_implied_by(self, sync_dist_op: Any) -> str:
        return "mean"


def of_loader(metrics: Mapping[str, Any], index: int | None, rule: LoaderResults) -> dict[str, Any]:
    """`metrics` without the names of other loaders."""
    mark = f"dataloader_idx_{index or 0}"
    return {
        name: value
        for name, value in metrics.items()
        if "dataloader_idx" not in name or (name.endswith(mark) if rule == "name_ends" else mark in name)
    }


def _check_outside_batch(name: str, hook: str, on_step: bool | None, on_epoch: bool | None) -> None:
    if hook in _TOO_LATE or hook.startswith(_TOO_LATE_OR_EARLY):
        raise MisconfigurationException(
            f"self.log({name!r}) cannot be called in {hook}, since nothing is sent to the logger after that hook. Use "
            "self.logger.log_metrics."
        )
    if hook.endswith("epoch_end") and (on_step or on_epoch is False):
        raise MisconfigurationException(
            f"self.log({name!r}) was called in {hook}, where there is only the epoch's value. "
            "Leave out on_step and on_epoch."
        )
