"""`ResultCollection`: the metrics of a step and of an epoch, sorted for callbacks, loggers and the bar."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterator, Mapping
from numbers import Number
from typing import Any

import torch
from torch import Tensor

from compat.core.dict_result import ALIASED, MONITORS, split_output
from compat.core.entry import Entry, Options, each_value, moved
from compat.core.gathering import INTERNAL, reduced_over_splits
from compat.core.reducers import ReduceFx, as_tensor, canonical
from compat.core.result import Result, for_reading
from compat.core.routing import Metrics, epoch_options, require_eval_result, step_metrics, unlogged_monitors
from compat.core.values import detached, is_metric_object
from compat.errors import MisconfigurationException, user_error
from compat.releases import STANDALONE, OutputStyle

STATE_FORMAT = 1


class ResultCollection(Mapping[str, Entry]):
    """Metrics under the keys "fx.name" or "fx.name.dataloader_idx", where `fx` is the hook that logged them."""

    def __init__(self, training: bool, device: torch.device | str | None = None) -> None:
        self.training = training
        self.device = device
        self._entries: dict[str, Entry] = {}
        # An old output is already sorted, and holds for one step: each (fx, dataloader_idx) keeps its last.
        self._shown: dict[tuple[str, int | None], Metrics] = {}
        self._batches = 0

    __eq__, __hash__ = object.__eq__, object.__hash__

    def __getitem__(self, key: str) -> Entry:
        return self._all_entries()[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._all_entries())

    def __len__(self) -> int:
        return len(self._all_entries())

    def __repr__(self) -> str:
        return f"ResultCollection(training={self.training}, keys={list(self)})"

    def _all_entries(self) -> dict[str, Entry]:
        entries = {}
        for (fx, index), shown in self._shown.items():
            for name, value in (shown["callback"] | shown["pbar"] | shown["log"]).items():
                options = Options(name in shown["pbar"], name in shown["log"], True, False, dataloader_idx=index)
                entries[_key(fx, name, index)] = Entry(name, options, value)
        return entries | self._entries

    def log(
        self,
        fx: str,
        name: str,
        value: Any,
        prog_bar: bool = False,
        logger: bool = True,
        on_step: bool = False,
        on_epoch: bool = True,
        reduce_fx: ReduceFx = torch.mean,
        enable_graph: bool = False,
        sync_dist: bool = False,
        sync_dist_fn: Callable[..., Any] | None = None,
        sync_dist_group: Any = None,
        dataloader_idx: int | None = None,
        batch_size: int | None = None,
        metric_attribute: str | None = None,
        rank_zero_only: bool = False,
    ) -> None:
        """Log a number, a tensor, a mapping of those, or a torchmetrics `Metric`.

        `batch_size` is the value's weight in an epoch mean. `sync_dist_fn(value, group=, reduce_op=)`
        replaces torch.distributed's all-reduce.
        """
        if not enable_graph:
            value = detached(value)
        reduce_fx = canonical(reduce_fx)
        checked = each_value(value, lambda part: part if is_metric_object(part) else as_tensor(name, part))
        if on_step or callable(reduce_fx):  # otherwise a Python float keeps its 64 bits until the epoch's end
            value = checked
        if self.device is not None:
            value = moved(checked, self.device)
        options = Options(
            prog_bar=prog_bar,
            logger=logger,
            on_step=on_step,
            on_epoch=on_epoch,
            reduce_fx=reduce_fx,
            enable_graph=enable_graph,
            sync_dist=sync_dist,
            dataloader_idx=dataloader_idx,
            metric_attribute=metric_attribute,
            rank_zero_only=rank_zero_only,
        )
        entry = self._entry(fx, name, options)
        if changed := entry.changed_options(options, sync_dist_fn, sync_dist_group):
            raise MisconfigurationException(
                f"`{name}` was already logged in {fx} with another {' and '.join(changed)}. "
                "Use the same options each time, or another name."
            )
        entry.sync_fn, entry.sync_group = sync_dist_fn, sync_dist_group
        entry.update(value, 1 if batch_size is None else batch_size)

    def log_step_output(
        self, fx: str, output: Any, batch_size: int | None = None, dataloader_idx: int | None = None
    ) -> None:
        """Log what an old validation or test step returned.

        An EvalResult's entries keep their options. A dict's are shown for the step, and its numbers are also
        averaged over the epoch under the same names. A bare tensor is `val_loss`.
        """
        if isinstance(output, Result):
            require_eval_result(fx, output)
            shown = step_metrics(output, STANDALONE)
            self.add_to_epoch(fx, output, batch_size, dataloader_idx)
            self.add_monitors(fx, unlogged_monitors(output, output), dataloader_idx)
        else:
            parts = split_output({"val_loss": output} if isinstance(output, Tensor) else output, False, 1, "add")
            shown = {"callback": parts.callback_metrics, "log": parts.log, "pbar": parts.progress_bar}
            self._average(fx, shown, 1 if batch_size is None else batch_size, dataloader_idx)
        self.show(fx, shown, dataloader_idx)

    def _average(self, fx: str, shown: Metrics, weight: int, dataloader_idx: int | None) -> None:
        for name, value in shown["callback"].items():
            in_bar, in_log = name in shown["pbar"], name in shown["log"]
            # Elsewhere, a shape of [1] is what is left of per-sample values in a last batch of one.
            is_metric = in_bar or in_log or name in (*MONITORS, *ALIASED)
            if _is_number(value) and (is_metric or not isinstance(value, Tensor) or value.dim() == 0):
                options = Options(in_bar and not in_log, in_log, dataloader_idx=dataloader_idx)
                self._entry(fx, name, options).update(self._placed(value), weight)
            if in_bar and in_log and _is_number(shown["pbar"][name]):  # the two may differ
                options = Options(True, False, dataloader_idx=dataloader_idx, callbacks=False)
                self._entry(f"{fx}.progress_bar", name, options).update(self._placed(shown["pbar"][name]), weight)

    def show(self, fx: str, metrics: Metrics, dataloader_idx: int | None = None) -> None:
        """Make `metrics` the current step's values of `fx`, in place of the previous step's."""
        self._shown[fx, dataloader_idx] = metrics if self.device is None else self._placed(metrics)

    def shown(self, fx: str) -> Metrics:
        """What `show` was last given for `fx`: the very dicts, where `metrics` merges those of all hooks."""
        return self._shown[fx, None]

    def add_to_epoch(
        self,
        fx: str,
        result: Result,
        batch_size: int | None = None,
        dataloader_idx: int | None = None,
        style: OutputStyle = STANDALONE,
    ) -> None:
        """Count one batch's `on_epoch` entries towards the epoch."""
        values = for_reading(result)
        meta = values["meta"]
        weight = (sum(meta[INTERNAL]["batch_sizes"]) or 1) if batch_size is None else batch_size
        self._count_batch(weight)
        for name, logged in meta.items():
            if not logged.get("on_epoch") or name not in values:
                continue
            value = values[name]
            entry = self._entries.get(_key(fx, name, dataloader_idx))
            if entry is None:
                entry = self._entry(fx, name, epoch_options(logged, dataloader_idx, style))
            if isinstance(value, Tensor) and value.shape == (1,) and logged["tbptt_reduce_fx"] is torch.mean:
                value = value.reshape(()) if self.training else value
            is_scalar = isinstance(value, Tensor) and value.dim() == 0 and value.is_floating_point()
            is_reduced = (is_scalar and logged["tbptt_reduce_fx"] is torch.mean) or meta[INTERNAL].get("spans_splits")
            if self.training and not is_reduced:  # a training batch is one split, if it was not cut into several
                value = reduced_over_splits(name, [value], logged["tbptt_reduce_fx"])
            entry.update(self._placed(value), logged["batch_size"] or self._weight_for(entry, weight, style))

    def _count_batch(self, weight: float) -> None:
        self._batches += 1

    def _weight_for(self, entry: Entry, batch_weight: float, style: OutputStyle) -> float:
        return batch_weight

    def add_monitors(self, fx: str, values: Mapping[str, Any], dataloader_idx: int | None = None) -> None:
        """Count `checkpoint_on` and `early_stop_on` towards their epoch means, which are never weighted."""
        for name in MONITORS:
            value = values.get(name)
            if value is not None:
                entry = self._entries.get(_key(fx, name, dataloader_idx))
                if entry is None:
                    entry = self._entry(fx, name, Options(logger=False, dataloader_idx=dataloader_idx))
                entry.update(self._placed(detached(value)), 1)

    def _entry(self, fx: str, name: str, options: Options) -> Entry:
        key = _key(fx, name, options.dataloader_idx)
        if key not in self._entries:
            self._entries[key] = self._new_entry(name, options)
        return self._entries[key]

    def _new_entry(self, name: str, options: Options) -> Entry:
        return Entry(name, options)

    def _placed(self, value: Any) -> Any:
        return value if self.device is None else moved(value, self.device)

    def metrics(self, on_step: bool, *, style: OutputStyle = STANDALONE) -> Metrics:
        """The current step's values, or the epoch's so far, as {"callback": ..., "log": ..., "pbar": ...}."""
        metrics: Metrics = {"callback": {}, "log": {}, "pbar": {}}
        if on_step:
            for (_, index), shown in self._shown.items():
                for kind, values in shown.items():
                    metrics[kind].update(values if index is None else {_label(n, index): v for n, v in values.items()})
        for entry in self._entries.values():
            options = entry.options
            value = self._step_value(entry) if on_step else self._epoch_value(entry)
            if value is None:
                continue
            value = self._placed(value)
            forks = options.on_step and options.on_epoch
            name = style.fork_names[not on_step].format(entry.name) if forks else entry.name
            label = _label(name, options.dataloader_idx)
            if options.logger:
                metrics["log"][label] = value
            if options.prog_bar:
                metrics["pbar"][label] = value
            if options.callbacks:
                metrics["callback"][label] = metrics["callback"][_label(entry.name, options.dataloader_idx)] = value
        return metrics

    def _step_value(self, entry: Entry) -> Any:
        return entry.on_step()

    def _epoch_value(self, entry: Entry) -> Any:
        return entry.on_epoch()

    def reset(self) -> None:
        """Start a new epoch. Metric objects are reset too, and each key keeps its options."""
        for entry in self._entries.values():
            entry.reset()
        self._shown.clear()
        self._batches = 0

    def to(self, device: torch.device | str) -> ResultCollection:
        """Move what is held to `device`, as well as whatever is logged from now on."""
        self.device = device
        for entry in self._entries.values():
            entry.move(device)
        self._shown = moved(self._shown, device)
        return self

    def cpu(self) -> ResultCollection:
        return self.to("cpu")

    def state_dict(self) -> dict[str, Any]:
        """A snapshot in plain containers. It holds no other object than a Metric or a reduce_fx that was logged."""
        return {
            "format": STATE_FORMAT,
            "training": self.training,
            "batches": self._batches,
            "entries": {key: entry.state_dict() for key, entry in self._entries.items()},
            "shown": copy.deepcopy(detached(self._shown)),
        }

    def load_state_dict(self, state_dict: Mapping[str, Any], metrics: Mapping[str, Any] | None = None) -> None:
        """Continue from `state_dict`. `metrics` maps a `metric_attribute` to the live Metric that takes its state."""
        found = state_dict.get("format") if isinstance(state_dict, Mapping) else None
        if found != STATE_FORMAT:
            raise user_error(
                ValueError(
                    f"This is not a ResultCollection state of format {STATE_FORMAT} (its format is {found!r}). If a "
                    "newer lightning-compat wrote the state, upgrade lightning-compat."
                )
            )
        try:
            entries = {key: Entry.from_state(saved) for key, saved in state_dict["entries"].items()}
            loaded = state_dict["training"], state_dict["batches"], copy.deepcopy(dict(state_dict["shown"]))
        except (AttributeError, KeyError, TypeError) as error:
            raise user_error(
                ValueError(f"This ResultCollection state is damaged ({error!r}), so nothing was loaded.")
            ) from error
        for entry in entries.values():
            attribute = entry.options.metric_attribute
            if metrics and attribute and attribute in metrics and is_metric_object(entry.value):
                entry.hand_state_to(metrics[attribute])
        self._entries, (self.training, self._batches, self._shown) = entries, loaded
        if self.device is not None:
            self.to(self.device)


def _key(fx: str, name: str, dataloader_idx: int | None) -> str:
    return f"{fx}.{name}" if dataloader_idx is None else f"{fx}.{name}.{dataloader_idx}"


def _label(name: str, dataloader_idx: int | None) -> str:
    return name if dataloader_idx is None else f"{name}/dataloader_idx_{dataloader_idx}"


def _is_number(value: Any) -> bool:
    return isinstance(value, Number) or (isinstance(value, Tensor) and value.numel() == 1)
