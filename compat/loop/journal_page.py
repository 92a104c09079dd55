"""What `self.log` was given during training, or during one evaluation."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields
from typing import Any

from torch import Tensor

from compat.core.collection import ResultCollection
from compat.core.entry import Entry, Options, each_value, holds_metric_objects
from compat.core.reducers import Reducer
from compat.core.values import step_value
from compat.releases import OutputStyle
from compat.rules import remark

_POSITIONS = {field.name: position for position, field in enumerate(fields(Options))}
_LOADER, _REDUCTION = _POSITIONS["dataloader_idx"], _POSITIONS["reduce_fx"]


@dataclass(eq=False)
class _Line(Entry):
    hook: str = ""
    asked: tuple[Any, ...] = ()  # its options as they were last given, which are quick to compare
    latest: Any = None  # the step's value as it was when logged, since a metric object moves on
    computed: Any = None  # kept, since one rank may read it more often than the others


class Page(ResultCollection):
    _entries: dict[str, _Line]  # type: ignore[assignment]

    def __init__(self, training: bool, *, covers_all_ranks: bool, reads_objects_late: bool) -> None:
        super().__init__(training)
        self._covers_all_ranks, self._reads_objects_late = covers_all_ranks, reads_objects_late
        self._weights: defaultdict[tuple[str, int | None], list[float]] = defaultdict(list)  # by hook and loader
        self._counts: Counter[tuple[str, str, int | None]] = Counter()
        self._ordered_lines = 0

    def start_batch(self, weights: Mapping[tuple[str, int | None], float]) -> None:
        """`weights` has a key for each hook and loader that logged. The others' last values stay."""
        for line in self._entries.values():
            if (line.hook, line.options.dataloader_idx) in weights:
                line.latest = None
        for source, weight in weights.items():
            self._weights[source].append(weight)

    def next_weight(self, hook: str, name: str, index: int | None) -> float:
        """A name's nth value gets the weight of its hook's nth batch, even if it skipped some. [v1_log_reductions]"""
        self._counts[hook, name, index] += 1
        return self._weights[hook, index][self._counts[hook, name, index] - 1]

    def order_by_source(self) -> None:
        """Where two hooks or optimizers log one name, the one that began to log later wins. [v1_shared_names]"""
        if self._ordered_lines == len(self._entries):
            return
        ranks = {source: rank for rank, source in enumerate(self._weights)}
        lines = sorted(self._entries.items(), key=lambda item: ranks[item[1].hook, item[1].options.dataloader_idx])
        self._entries, self._ordered_lines = dict(lines), len(lines)

    def write(self, hook: str, name: str, value: Any, weight: float, asked: tuple[Any, ...], group: Any) -> Entry:
        """`asked` holds the fields of `Options`, in order."""
        key = f"{hook}.{name}.{asked[_LOADER]}"
        line = self._entries.get(key)
        if line is None or line.options.reduce_fx != asked[_REDUCTION]:
            line = self._entries[key] = _Line(name, Options(*asked), hook=hook, asked=asked)
        elif line.asked != asked:
            line.options, line.asked = Options(*asked), asked
        line.sync_group, line.computed = group, None
        line.update(value, weight)
        line.latest = line.value if isinstance(value, Tensor) else each_value(line.value, step_value)
        return line

    def _step_value(self, entry: Any) -> Any:
        if self._reads_objects_late and entry.latest is not None and not isinstance(entry.value, Tensor):
            return entry.on_step()
        return entry.latest if entry.options.on_step else None

    def _epoch_value(self, entry: Any, style: OutputStyle) -> Any:
        if entry.computed is None and entry.options.on_epoch and entry.value is not None:
            spans_ranks = self._covers_all_ranks and not holds_metric_objects(entry.value)
            entry.computed = entry.reducer.compute(sync=entry._sync) if spans_ranks else entry.on_epoch()
        return entry.computed

    def forget_steps(self) -> None:
        for line in self._lines(None):
            line.latest = None

    def start_over(self, hook: str) -> None:
        """Drop the numbers that `hook` has logged. Its metric objects go on counting."""
        for line in self._lines(hook):
            if line.options.dataloader_idx is not None:
                remark("quirk", f"With several loaders, the mean of `{line.name}` covered all validations so far.")
            elif not holds_metric_objects(line.value):
                line.value = line.latest = line.computed = None
                line.reducer = Reducer(line.name, line.options.reduce_fx)

    def reset_metric_objects(self) -> None:
        for line in self._lines(None):
            if holds_metric_objects(line.value):
                line.reset()
                line.latest = line.computed = None

    def _lines(self, hook: str | None) -> Iterator[_Line]:
        return (line for line in self._entries.values() if hook is None or line.hook == hook)
