"""`Result`, `TrainResult` and `EvalResult`: the dict subclasses that steps returned in 0.9 and 0.10."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import lru_cache
from numbers import Number
from typing import Any, ClassVar, TypeVar

import torch
from torch import Tensor

from compat.core import gathering
from compat.core.dict_result import MONITORS
from compat.core.distributed import floating, reduce_over_processes
from compat.core.gathering import INTERNAL
from compat.core.values import batch_rows, detached, is_metric_object, step_value
from compat.diagnostics import codes, user_place, warn_deprecated, warn_user
from compat.errors import user_error
from compat.releases import OutputStyle, active_release, installed_release

_Result = TypeVar("_Result", bound="Result")

_OPTIONS: dict[str, Any] = {
    "prog_bar": False,
    "logger": True,
    "on_step": False,
    "on_epoch": True,
    "reduce_fx": torch.mean,
    "tbptt_reduce_fx": torch.mean,
    "tbptt_pad_token": 0,
    "enable_graph": False,
    "sync_dist": False,
    "sync_dist_op": "mean",
    "sync_dist_group": None,
    "batch_size": None,  # Lightning 2's, so that a step which was rewritten for it still runs here
}
_RESERVED = frozenset({"meta", INTERNAL})
_VIEWS = ("callback_metrics", "batch_log_metrics", "batch_pbar_metrics", "epoch_log_metrics", "epoch_pbar_metrics")


def logging_options(defaults: Mapping[str, Any], positional: Sequence[Any], named: Mapping[str, Any]) -> dict[str, Any]:
    """The options of one `log` call. They follow the name and the value, in the order of `_OPTIONS`."""
    options = _OPTIONS.copy()
    options.update(defaults)
    if not (positional or named):
        return options
    options.update(named)
    if len(options) > len(_OPTIONS) or len(positional) > len(_OPTIONS):
        unknown = sorted(set(named) - set(_OPTIONS)) or positional[len(_OPTIONS) :]
        raise user_error(TypeError(f"log does not take {unknown}. Its options are {', '.join(_OPTIONS)}."))
    if positional and (twice := [name for name in list(_OPTIONS)[: len(positional)] if name in named]):
        raise user_error(TypeError(f"log got {twice} both by position and by name."))
    options.update(zip(_OPTIONS, positional, strict=False))
    return options


@lru_cache(maxsize=4096, typed=True)
def _forked(name: str, patterns: tuple[str, str]) -> tuple[str, str]:
    return patterns[0].format(name), patterns[1].format(name)


def _is_dropped(checkpoint_on: Any, may_read: bool) -> bool:
    """The releases tested the argument's truth, so a zero was left out of the epoch's mean and chose no checkpoint.

    A training step must not wait for the device, so there a tensor always counts.
    """
    if not isinstance(checkpoint_on, Tensor):
        return checkpoint_on is False or (isinstance(checkpoint_on, Number) and not checkpoint_on)
    release = installed_release()
    if release is None or not may_read or checkpoint_on.numel() != 1 or checkpoint_on:
        return False
    warn_user(
        f"A checkpoint_on of exactly 0 is ignored, as it was in Lightning {release.version}. To count it, set "
        "`result.checkpoint_on = value` after building the result."
    )
    return True


class Result(dict[str, Any]):
    """A step's loss and metrics. Keys are attributes too, and an attribute that was never set is None.

    Values are detached, except `minimize` and those logged with `enable_graph=True`. The key "meta" holds
    each logged name's options.
    """

    _log_defaults: ClassVar[dict[str, Any]] = _OPTIONS
    _rule: ClassVar[codes.Rule] = codes.TRAIN_RESULT

    def __init__(
        self,
        minimize: Tensor | None = None,
        early_stop_on: Tensor | None = None,
        checkpoint_on: Tensor | bool | None = None,
        hiddens: Any = None,
    ) -> None:
        kind = type(self)
        warn_deprecated(kind._rule, kind.__name__, user_place())  # asked from here, it has fewer frames to pass
        if early_stop_on is not None:
            self.early_stop_on = early_stop_on
        if checkpoint_on is not None and not _is_dropped(checkpoint_on, minimize is None):
            self.checkpoint_on = checkpoint_on
        if hiddens is not None:
            self["hiddens"] = detached(hiddens)
        if minimize is not None:
            if not isinstance(minimize, Tensor) or minimize.is_leaf:
                raise user_error(
                    AssertionError(
                        "`minimize` must be a tensor with an autograd graph. Pass the loss itself, not its .item() or "
                        ".detach(); a validation or test step returns an EvalResult, which has no loss."
                    )
                )
            self["minimize"] = minimize
            if checkpoint_on is None:
                self["checkpoint_on"] = minimize.detach()
        self["meta"] = {INTERNAL: {"_reduce_on_epoch": False, "batch_sizes": []}}

    @classmethod
    def _of(cls: type[_Result], items: Mapping[str, Any] | None = None, meta: Any = None) -> _Result:
        """A Result of our own making, about which the user gets no warning."""
        result = cls.__new__(cls)
        result.update(items or {})
        result["meta"] = meta or {INTERNAL: {"_reduce_on_epoch": False, "batch_sizes": []}}
        return result

    def __missing__(self, key: str) -> Any:
        step_name = active_release().fork_names[0].format(key)
        if step_name in self:
            return self[step_name]
        raise KeyError(key)

    def __getattr__(self, key: str) -> Any:
        if key.startswith("__"):  # copy, pickle and NumPy probe for such methods
            raise AttributeError(key)
        if key in _VIEWS:
            return getattr(self, f"get_{key}")()
        try:
            return self[key]
        except KeyError:
            return None

    def __setattr__(self, key: str, value: Any) -> None:
        if key in MONITORS and not isinstance(value, (Tensor, bool, type(None))):
            raise user_error(AssertionError(f"`{key}` must be a tensor, not {type(value).__name__}."))
        self[key] = value if key == "minimize" else detached(value)

    def __repr__(self) -> str:
        return repr({key: value for key, value in self.items() if key != "meta"})

    def __copy__(self: _Result) -> _Result:
        """A copy without the loss's graph, as in the releases."""
        result = self._shallow_copy()
        result.detach()
        return result

    def _shallow_copy(self: _Result) -> _Result:
        return self._of(self, {name: dict(options) for name, options in self["meta"].items()})

    def log(self, name: str, value: Any, *positional: Any, **named: Any) -> None:
        """Log `value` as `name`.

        The options, in positional order: prog_bar, logger, on_step, on_epoch, reduce_fx, tbptt_reduce_fx,
        tbptt_pad_token, enable_graph, sync_dist, sync_dist_op, sync_dist_group. `batch_size` sets this one
        value's weight in the epoch's mean.
        """
        kind = type(self)  # quicker than `self`, which has a `__getattr__`
        options = kind._log_defaults | named
        if positional or len(options) > len(_OPTIONS):  # most calls have nothing to sort out, and run on each step
            options = logging_options(kind._log_defaults, positional, named)
        kind._record(self, name, value, options)

    def log_dict(self, dictionary: Mapping[str, Any], *positional: Any, **named: Any) -> None:
        """Log each entry. By default it is reduced over the epoch only, in a TrainResult too."""
        options = logging_options({}, positional, named)
        for name, value in dictionary.items():
            self.log(name, value, **options)

    def _record(self, name: str, value: Any, options: dict[str, Any], style: OutputStyle | None = None) -> None:
        if name in _RESERVED:
            raise user_error(
                ValueError(
                    f"The name `{name}` is reserved, because a Result keeps its options there. Log under another name."
                )
            )
        if not options["enable_graph"]:
            if not isinstance(value, Tensor):
                value = detached(value)
            elif value.requires_grad:
                value = value.detach()
        if options["sync_dist"] and isinstance(value, (Tensor, Number)):
            value = reduce_over_processes(value, options["sync_dist_group"], options["sync_dist_op"])
        meta = self["meta"]
        if options["on_epoch"]:
            meta[INTERNAL]["_reduce_on_epoch"] = True
            if options["on_step"]:
                style = style or active_release()
                for_step, for_epoch = _forked(name, style.fork_names)
                self[for_step] = self[for_epoch] = value
                meta[for_step] = options | {"on_step": True, "on_epoch": False}
                meta[for_epoch] = options | {"on_step": False, "on_epoch": True}
                if style.forked_name_holds == "nothing":
                    return
                hidden = {} if style.shows_bare_forked_name else {"logger": False, "prog_bar": False}
                options = options | hidden | {"forked": options}
        self[name] = value
        meta[name] = options

    def _entries(self, when: str, where: str, include_forked_originals: bool = False) -> dict[str, Any]:
        """The logged values with the options `when` and `where` set."""
        entries = {}
        for name, options in self["meta"].items():
            if include_forked_originals:
                options = options.get("forked", options)
            if name != INTERNAL and options[when] and options[where] and name in self:
                value = self[name]
                if not isinstance(value, Tensor) and is_metric_object(value):
                    value = step_value(value) if when == "on_step" else detached(value.compute())
                entries[name] = value
        return entries

    def get_batch_log_metrics(self, include_forked_originals: bool = False) -> dict[str, Any]:
        return self._entries("on_step", "logger", include_forked_originals)

    def get_batch_pbar_metrics(self, include_forked_originals: bool = False) -> dict[str, Any]:
        return self._entries("on_step", "prog_bar", include_forked_originals)

    def get_epoch_log_metrics(self) -> dict[str, Any]:
        return self._entries("on_epoch", "logger")

    def get_epoch_pbar_metrics(self) -> dict[str, Any]:
        return self._entries("on_epoch", "prog_bar")

    def get_callback_metrics(self) -> dict[str, Any]:
        return {key: self.get(key) for key in MONITORS}

    @property
    def should_reduce_on_epoch_end(self) -> bool:
        return bool(self["meta"][INTERNAL]["_reduce_on_epoch"])

    def track_batch_size(self, batch: Any) -> None:
        """Note how much this step counts in an epoch mean: a number, or a batch whose rows are counted."""
        internal = self["meta"][INTERNAL]  # a new list, because a copy shares the old one
        internal["batch_sizes"] = [*internal["batch_sizes"], batch if isinstance(batch, int) else batch_rows(batch)]

    def get_batch_sizes(self) -> Tensor:
        return torch.tensor(self["meta"][INTERNAL]["batch_sizes"])

    @staticmethod
    def unpack_batch_size(sample: Any) -> int:
        return batch_rows(sample)

    def detach(self) -> None:
        self.update({key: detached(value) for key, value in self.items() if key != "meta"})

    def drop_hiddens(self) -> None:
        self.pop("hiddens", None)

    def rename_keys(self, map_dict: Mapping[str, str]) -> None:
        for old, new in map_dict.items():
            self[new] = self.pop(old)
            if old in self["meta"]:
                self["meta"][new] = self["meta"].pop(old)

    def dp_reduce(self) -> None:
        """Average each entry over its last dimension, along which `dp` gathered the replicas."""
        for key, value in self.items():
            if isinstance(value, list) and value and all(isinstance(part, Number) for part in value):
                value = torch.tensor(value)
            if isinstance(value, Tensor) and key != "hiddens":
                self[key] = floating(value).mean(dim=-1)

    @classmethod
    def gather(cls: type[_Result], outputs: Sequence[Result]) -> _Result:
        """One Result of all `outputs`: scalars stacked, tensors concatenated, the rest in lists."""
        return cls._of(gathering.gathered(outputs), gathering.merged_meta(outputs))

    @classmethod
    def padded_gather(cls: type[_Result], outputs: Sequence[Result]) -> _Result:
        """One Result of shape [batches, splits], from each batch's gathered splits."""
        meta = gathering.merged_meta(outputs)
        return cls._of(gathering.padded(outputs, meta), meta)

    @classmethod
    def reduce_across_time(cls: type[_Result], time_outputs: Sequence[Result]) -> _Result:
        """One Result for a batch, from those of its splits, by each entry's `tbptt_reduce_fx`."""
        meta = gathering.merged_meta(time_outputs)
        del meta[INTERNAL]["batch_sizes"][1:]
        meta[INTERNAL]["spans_splits"] = True
        return cls._of(gathering.reduced_over_time(time_outputs, meta), meta)

    @classmethod
    def reduce_on_epoch_end(cls: type[_Result], outputs: Sequence[Result]) -> _Result:
        """One Result for an epoch, by each `on_epoch` entry's `reduce_fx`. A mean is weighted by batch size."""
        meta = gathering.merged_meta(outputs)
        return cls._of(gathering.reduced_over_epoch(outputs, meta), meta)


class TrainResult(Result):
    """What `training_step` returns. `log` is for the step only unless told otherwise."""

    _log_defaults = _OPTIONS | {"on_step": True, "on_epoch": False}


class EvalResult(Result):
    """What `validation_step` and `test_step` return. `log` is for the epoch only unless told otherwise."""

    _rule = codes.EVAL_RESULT

    def __init__(
        self, early_stop_on: Tensor | None = None, checkpoint_on: Tensor | None = None, hiddens: Any = None
    ) -> None:
        super().__init__(None, early_stop_on, checkpoint_on, hiddens)

    def get_callback_metrics(self) -> dict[str, Any]:
        prefix = active_release().evaluation_monitor_prefix
        # Only 0.9, the release with a prefix, listed a monitor that was not set.
        return {prefix + key: self.get(key) for key in MONITORS if prefix or self.get(key) is not None}

    def write(self, name: str, values: Tensor | list[Any], filename: str = "predictions.pt") -> None:
        """Add a column of predictions. A test writes `filename` as a list with a dict for each row."""
        if not isinstance(name, str) or not isinstance(filename, str):
            raise user_error(
                ValueError(f"Result.write needs `name` and `filename` as strings, not {name!r} and {filename!r}.")
            )
        columns = self.setdefault("predictions", {}).setdefault(filename, {})
        earlier, values = columns.get(name), detached(values)
        if earlier is None:
            columns[name] = values
        elif isinstance(earlier, Tensor) and isinstance(values, Tensor):
            columns[name] = torch.cat((earlier, values))
        else:
            columns[name] = [*earlier, *values]

    def write_dict(self, predictions_dict: Mapping[str, Any], filename: str = "predictions.pt") -> None:
        for name, values in predictions_dict.items():
            self.write(name, values, filename)


def for_reading(result: Result) -> Mapping[str, Any]:
    """A plain dict is several times quicker to read. A user's subclass may have its own way, and stays as it is."""
    return {**result} if type(result) in (TrainResult, Result, EvalResult) else result
